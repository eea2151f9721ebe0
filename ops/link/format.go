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
				return "to be formatted with that of " + other.String(), err
			}
		}
		extracts.Sites = append(extracts.Sites, []string{last.Folder})
		if date := runDateIn(ctx, last.Folder); date != "" && !other.AnyDate {
			dates, sites = append(dates, date), append(sites, fmt.Sprintf("%s has %s", other.Name, date))
		}
	}
	if len(slices.Compact(dates)) > 1 {
		return fmt.Sprintf("%sthe run dates differ: %s. Export the right day with --run %d, or add the link with --any-date",
			notFormatted, strings.Join(sites, ", "), b.Run), nil
	}
	out := filepath.Join(link.Format, runFolder(b.Run))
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
