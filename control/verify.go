package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/store"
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
	folder := FolderOf(path)
	faults := checkEach(report.Outputs, func(o Output) error {
		if o.Stream {
			return nil
		}
		return o.Verify(ctx, storage, folder)
	})
	if onlyRejectsAtFault(report.Outputs, faults) {
		faults = append(faults, errors.New("only the rejects differ, as they do once they are corrected or moved; the views' outputs are as the report describes them"))
	}
	return report, errors.Join(faults...)
}

// FolderOf returns the output folder of a run that is named as for Read.
func FolderOf(path string) string {
	if isJSON(path) {
		path, _ = filepath.Split(path)
	}
	return path
}

// VerifyInputs checks that the report's event and reference files still have their checksums, and returns
// how many it checked. The error names every file that differs, or that the report has no checksum for.
// A relative path is looked for from the current folder, and then from the one that the run had.
func (r *Report) VerifyInputs(ctx context.Context, storage store.Storage) (checked int, err error) {
	type input struct{ path, checksum string }
	var inputs []input
	seen := map[input]bool{}
	for _, source := range slices.Concat(r.Sources, r.References) {
		if in := (input{source.Path, source.Checksum}); source.Path != "" && !source.Stream && !store.IsMounted(source.Path) && !seen[in] {
			seen[in] = true
			inputs = append(inputs, in)
		}
	}
	return len(inputs), errors.Join(checkEach(inputs, func(in input) error {
		if in.checksum == "" {
			return fmt.Errorf("%s cannot be verified: the report has no checksum of it, as the run read only a part or was of an earlier release", in.path)
		}
		file := recordedFile{in.path, -1, in.checksum, store.SumBlocks}
		err := file.verify(ctx, storage)
		if errors.Is(err, errMissing) && r.WorkingFolder != "" && !filepath.IsAbs(in.path) && !store.IsURL(in.path) {
			file.path = filepath.Join(r.WorkingFolder, in.path)
			return file.verify(ctx, storage)
		}
		return err
	})...)
}

// NoteWorkingFolder records the folder that the report's relative paths start from.
func (r *Report) NoteWorkingFolder() {
	r.WorkingFolder, _ = os.Getwd() // Without it, VerifyInputs looks only from the current folder.
}

// checkEach checks some items on all cores, and returns the fault of each.
func checkEach[T any](items []T, check func(T) error) []error {
	faults := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, item := range items {
		group.Go(func() error {
			faults[i] = check(item)
			return nil
		})
	}
	_ = group.Wait() // The faults are kept apart, so that all are named, in order.
	return faults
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

// recordedFile is a file as a report describes it.
type recordedFile struct {
	path string
	// size is -1 if it is not known.
	size     int64
	checksum string
	sum      func(context.Context, io.Reader) (string, error)
}

var errMissing = errors.New("is missing")

// AsJSON returns a path as a report's JSON holds it, with U+FFFD for each byte that is not UTF-8.
func AsJSON(path string) string { return string([]rune(path)) }

// verify accepts any file whose path JSON would spell as this one's.
func (f recordedFile) verify(ctx context.Context, storage store.Storage) error {
	fault := f.verifyAt(ctx, storage, f.path)
	if fault == nil || !strings.ContainsRune(f.path, utf8.RuneError) {
		return fault
	}
	pattern := strings.NewReplacer("\uFFFD", "?", "*", "?", "[", "?").Replace(f.path)
	paths, err := storage.Glob(ctx, pattern)
	for _, path := range paths {
		if fault != nil && AsJSON(filepath.Clean(path)) == AsJSON(filepath.Clean(f.path)) {
			fault = f.verifyAt(ctx, storage, path)
		}
	}
	return cmp.Or(err, fault)
}

func (f recordedFile) verifyAt(ctx context.Context, storage store.Storage, path string) error {
	size, err := storage.Size(ctx, path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s %w", path, errMissing)
	case err != nil:
		return err
	case size < 0:
		return fmt.Errorf("%s has changed: it is no longer a plain file", path)
	case size != f.size && f.size >= 0:
		return fmt.Errorf("%s has changed: it has %s, and the report says %s", path, Plural(size, "byte"), Count(f.size))
	}
	input, err := storage.Open(ctx, path)
	if err != nil {
		return err
	}
	sum, err := f.sum(ctx, input)
	if err == nil && sum != f.checksum {
		err = fmt.Errorf("%s has changed: its checksum is %s, and the report says %s", path, sum, f.checksum)
	}
	return cmp.Or(err, input.Close())
}
