package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/store"
)

// maxReportBytes bounds what is read as a control report.
const maxReportBytes = 1 << 30

// ReadReport reads the control report of the last good run in a folder, or a
// report's JSON file. A nil storage is LocalStorage, here as in Verify and Compare.
func ReadReport(ctx context.Context, storage Storage, path string) (*Report, error) {
	storage = cmp.Or(storage, LocalStorage())
	file := path
	if !isReportFile(path) {
		file = within(path, store.ReportName+".json")
		if err := storage.Settle(ctx, path); err != nil {
			return nil, failed(err)
		}
	}
	input, err := storage.Open(ctx, file)
	if errors.Is(err, fs.ErrNotExist) && file != path {
		err = fmt.Errorf("%s has no %s.json, so no run has been published there", path, store.ReportName)
	}
	if err != nil {
		return nil, failed(err)
	}
	content, err := io.ReadAll(io.LimitReader(input, maxReportBytes))
	if err = cmp.Or(err, input.Close()); err != nil {
		return nil, failed(err)
	}
	report, err := control.Parse(content)
	if err != nil {
		return nil, failed(fmt.Errorf("%s: %w", file, err))
	}
	return report, nil
}

func isReportFile(path string) bool { return strings.HasSuffix(path, ".json") }

// within joins without cleaning, because a folder may be a URL.
func within(folder, name string) string { return strings.TrimSuffix(folder, "/") + "/" + name }

// Verify checks that the outputs in a folder are still those that its control
// report describes, and returns that report. Its error names every file that is not.
// The folder may be named by a report's JSON file that lies in it.
func Verify(ctx context.Context, storage Storage, folder string) (*Report, error) {
	storage = cmp.Or(storage, LocalStorage())
	report, err := ReadReport(ctx, storage, folder)
	if err != nil {
		return nil, err
	}
	if !report.InBalance {
		return nil, failed(fmt.Errorf("%s is the report of a run that failed, and published nothing", folder))
	}
	if isReportFile(folder) {
		dir, _ := filepath.Split(folder)
		folder = cmp.Or(dir, ".")
	}
	faults := make([]error, len(report.Outputs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, output := range report.Outputs {
		if output.Stream {
			continue
		}
		if !filepath.IsAbs(output.Path) {
			output.Path = within(folder, output.Path)
		}
		group.Go(func() error {
			faults[i] = verifyOutput(ctx, storage, output)
			return nil
		})
	}
	_ = group.Wait()
	return report, failed(errors.Join(faults...))
}

func verifyOutput(ctx context.Context, storage Storage, output control.Output) error {
	size, err := storage.Size(ctx, output.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s is missing", output.Path)
	case err != nil:
		return err
	case size != output.Bytes || size < 0:
		return fmt.Errorf("%s has changed: it has %s, and the report says %s", output.Path, control.Plural(max(size, 0), "byte"), control.Count(output.Bytes))
	}
	sum, err := checksum(ctx, storage, output.Path, allBytes)
	if err == nil && sum != output.Checksum {
		err = fmt.Errorf("%s has changed: its checksum is %s, and the report says %s", output.Path, sum, output.Checksum)
	}
	return err
}

// Compare lists what changed in definitions, counts and totals between two runs, each named as for ReadReport.
func Compare(ctx context.Context, storage Storage, before, after string) (Changes, error) {
	a, err := ReadReport(ctx, storage, before)
	if err != nil {
		return nil, err
	}
	b, err := ReadReport(ctx, storage, after)
	if err != nil {
		return nil, err
	}
	return control.Compare(a, b), nil
}
