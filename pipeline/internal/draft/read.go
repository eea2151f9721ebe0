package draft

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/store"
)

// Report reads the control report in a folder, or that of its failure if it has no other.
func Report(ctx context.Context, storage store.Storage, folder string) (*control.Report, error) {
	report, err := control.Read(ctx, storage, store.Join(folder, store.ReportName+".json"))
	if errors.Is(err, fs.ErrNotExist) {
		return control.Read(ctx, storage, store.Join(folder, store.FailedReportName+".json"))
	}
	return report, err
}

// Draft is what a good run left.
type Draft struct {
	// Planned are the targets that the run expected, and Files those that it wrote, with their paths in the draft.
	Planned []store.Target
	Files   []store.File

	storage store.Storage
	folder  string
}

// Open reads a draft's index.
func Open(ctx context.Context, storage store.Storage, folder string) (*Draft, error) {
	path := store.Join(folder, indexName)
	input, err := storage.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	d := &Draft{storage: storage, folder: folder}
	if err := cmp.Or(json.NewDecoder(input).Decode(d), input.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

// CopyTo stages the files under their targets, and checks their checksums. Whoever can write to a
// draft must not gain the choice of where files go, so a target's Path must be that of an allowed one.
func (d *Draft) CopyTo(ctx context.Context, stage store.Stage, allowed []store.Target) error {
	for _, file := range d.Files {
		if path := file.Target.Path; path != "" && !slices.ContainsFunc(allowed, func(t store.Target) bool { return t.Path == path }) {
			return fmt.Errorf("%s sends a file to %s, which the pass does not", d.folder, path)
		}
		if err := d.copy(ctx, stage, file); err != nil {
			return err
		}
	}
	return nil
}

func (d *Draft) copy(ctx context.Context, stage store.Stage, file store.File) error {
	path := store.Join(d.folder, file.Path)
	input, err := d.storage.Open(ctx, path)
	if err != nil {
		return err
	}
	defer input.Close()
	output, err := stage.Create(file.Target)
	if err != nil {
		return err
	}
	sum, err := store.Sum(ctx, io.TeeReader(input, output))
	if err == nil && sum != file.Checksum {
		err = fmt.Errorf("the work file %s is damaged: its checksum is %s, and was %s", path, sum, file.Checksum)
	}
	return cmp.Or(err, output.Finish(file.Records))
}
