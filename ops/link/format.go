package link

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/extractfile"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/pipeline"
)

// These start the note of the batch that made a run whole.
const formatted, notFormatted = "formatted in ", "not formatted: "

// waitingFor starts the note of any other batch of the run.
const waitingFor = "to be formatted with that of "

// format formats a run once every link that shares the folder has imported it, and says what came of it.
// Extracts that cannot be formatted hold nothing up: the cure is a later try, which has to get past them.
func (m *importer) format(ctx context.Context, b Batch, link End) (note string, err error) {
	if link.Format == "" {
		return "", nil
	}
	links, err := m.Ends(ctx, Link)
	if err != nil {
		return "", err
	}
	var extracts pipeline.Extracts
	var dates, sites []string
	for _, other := range links {
		if other.Format != link.Format {
			continue
		}
		last := &b
		if other.Name != b.Name {
			last, err = m.lastImported(ctx, other.Name, b.Run)
			if last == nil {
				return waitingFor + other.String(), err
			}
		}
		extracts.Sites = append(extracts.Sites, []string{last.Folder})
		if date := runDateIn(ctx, last.Folder); date != "" && !other.AnyDate {
			dates, sites = append(dates, date), append(sites, fmt.Sprintf("%s has %s", other.Name, date))
		}
	}
	out := filepath.Join(link.Format, runFolder(b.Run))
	if len(slices.Compact(dates)) > 1 {
		cause := fmt.Errorf("the run dates differ: %s. Export the right day with --run %d, or add the link with --any-date", strings.Join(sites, ", "), b.Run)
		if earlier, unread := control.Read(ctx, pipeline.LocalStorage(), out); unread == nil && earlier.InBalance { // It rests on a try that has been replaced.
			err = earlier.Outdate(ctx, pipeline.LocalStorage(), out, cause, pipeline.ExitRefused)
		}
		return notFormatted + cause.Error(), err
	}
	switch _, err := pipeline.Format(ctx, extracts, pipeline.Options{Out: out}); {
	case err == nil:
		return formatted + out, nil
	case ctx.Err() != nil || errors.Is(err, pipeline.ErrBusy) || ops.IsTransient(err):
		return "", err
	default:
		return notFormatted + control.Printable(err.Error()), nil
	}
}

// runDateIn returns the run date of the extracts in a folder. If it cannot be read, it is empty, and Format says why.
func runDateIn(ctx context.Context, folder string) string {
	if report, err := pipeline.ReadReport(ctx, nil, folder); err == nil {
		return report.RunDate
	}
	manifests, _ := fs.Glob(os.DirFS(folder), "*"+extractfile.ManifestSuffix)
	for _, name := range manifests {
		if extract, err := extractfile.Open(ctx, pipeline.LocalStorage(), filepath.Join(folder, strings.TrimSuffix(name, extractfile.ManifestSuffix))); err == nil {
			defer extract.Close()
			return extract.Manifest.RunDate.Format(time.DateOnly)
		}
	}
	return ""
}
