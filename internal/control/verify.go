package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/internal/store"
)

// Verify reads a report as Read does, and checks that the outputs beside it are
// still those that it describes. The error names every file that is not.
func Verify(ctx context.Context, storage store.Storage, path string) (*Report, error) {
	report, err := Read(ctx, storage, path)
	if err != nil {
		return nil, err
	}
	if !report.InBalance {
		return nil, fmt.Errorf("%s is the report of a run that failed, and published nothing", path)
	}
	folder := path
	if isJSON(path) {
		folder, _ = filepath.Split(path)
	}
	faults := make([]error, len(report.Outputs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, output := range report.Outputs {
		if !output.Stream {
			group.Go(func() error {
				faults[i] = output.verify(ctx, storage, output.PathFrom(folder))
				return nil
			})
		}
	}
	_ = group.Wait() // The faults are kept apart, so that all are named, in order.
	if onlyRejectsAtFault(report.Outputs, faults) {
		faults = append(faults, errors.New("only the rejects differ, as they do once they are corrected or moved; the views' outputs are as the report describes them"))
	}
	return report, errors.Join(faults...)
}

// onlyRejectsAtFault reports whether some outputs have a fault, and all of those are rejects.
func onlyRejectsAtFault(outputs []Output, faults []error) (some bool) {
	for i, output := range outputs {
		if faults[i] == nil {
			continue
		}
		if !strings.HasPrefix(output.Path, RejectsFolder+"/") {
			return false
		}
		some = true
	}
	return some
}

func (o Output) verify(ctx context.Context, storage store.Storage, path string) error {
	size, err := storage.Size(ctx, path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s is missing", path)
	case err != nil:
		return err
	case size != o.Bytes || size < 0:
		return fmt.Errorf("%s has changed: it has %s, and the report says %s", path, Plural(max(size, 0), "byte"), Count(o.Bytes))
	}
	input, err := storage.Open(ctx, path)
	if err != nil {
		return err
	}
	sum, err := store.Sum(ctx, input)
	if err == nil && sum != o.Checksum {
		err = fmt.Errorf("%s has changed: its checksum is %s, and the report says %s", path, sum, o.Checksum)
	}
	return cmp.Or(err, input.Close())
}
