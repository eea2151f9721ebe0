// Package rejects gives a run's rejects files their names in the output folder.
//
// An earlier run's file may hold the only copy of a correction, or of last month's
// bad records, so it is never replaced by one with other content. The content is
// known only at the end of a run, so until then the files wait in temporary space.
package rejects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/store"
)

// Folder is an output folder that holds back the rejects files created in it, until Place.
type Folder struct {
	store.Folder
	storage store.Storage
	scratch store.Scratch
	path    string

	mutex sync.Mutex
	held  map[string]*file
}

// Hold wraps the output folder that a storage has opened at a path.
func Hold(folder store.Folder, storage store.Storage, path string, scratch store.Scratch) *Folder {
	return &Folder{Folder: folder, storage: storage, scratch: scratch, path: path, held: map[string]*file{}}
}

// Create is that of store.Stage. The rejects files are those that a failed run keeps.
func (f *Folder) Create(target store.Target) (store.Output, error) {
	if !target.KeptOnFailure {
		return f.Folder.Create(target)
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.held[target.Name] != nil {
		return nil, store.Refuse(target.Name, "two rejects files go there")
	}
	const inMemory = 64 << 10
	spec := output.Spec{Scratch: f.scratch}
	f.held[target.Name] = &file{target: target, spool: spec.NewSpool(inMemory)}
	return f.held[target.Name], nil
}

// Place stages each finished file of records, with its reasons. If the folder has
// another file of its name, journal.dat becomes 2-journal.dat, or 3-journal.dat, and so on.
func (f *Folder) Place(ctx context.Context) error {
	taken := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(f.held)) {
		records, reasons := f.held[name], f.held[name+control.ReasonsSuffix]
		if reasons == nil || !records.finished || !reasons.finished {
			continue
		}
		free := name
		for n := 2; taken[strings.ToLower(free)] || free != name && f.held[free] != nil || f.wouldLose(ctx, free, records); n++ {
			free = fmt.Sprintf("%s/%d-%s", path.Dir(name), n, path.Base(name))
		}
		taken[strings.ToLower(free)] = true
		if err := cmp.Or(f.stage(records, free), f.stage(reasons, free+control.ReasonsSuffix)); err != nil {
			return err
		}
	}
	return nil
}

// wouldLose reports whether the folder has a file of that name with other content, or one that cannot be read.
func (f *Folder) wouldLose(ctx context.Context, name string, records *file) bool {
	place := store.Join(f.path, name)
	size, err := f.storage.Size(ctx, place)
	if err != nil {
		return false // There is none, or else staging will say what is wrong.
	}
	if size != records.spool.Len() {
		return true
	}
	input, err := f.storage.Open(ctx, place)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer input.Close()
	sum, err := store.Sum(ctx, input)
	return err != nil || sum != records.checksum.String()
}

func (f *Folder) stage(held *file, name string) error {
	target := held.target
	target.Name = name
	out, err := f.Folder.Create(target)
	if err != nil {
		return err
	}
	if _, err := io.Copy(out, held.spool.Reader()); err != nil {
		return err
	}
	return out.Finish(held.records)
}

// Close is that of store.Folder.
func (f *Folder) Close() {
	for _, held := range f.held {
		_ = held.spool.Close() // Its bytes are staged already, or unwanted.
	}
	f.Folder.Close()
}

// file is a rejects file that waits for its name.
type file struct {
	target   store.Target
	spool    *output.Spool
	checksum store.Checksum
	records  int64
	// err is the first failure to hold the bytes, after which the file is never finished.
	err      error
	finished bool
}

func (f *file) Write(p []byte) (int, error) { return store.WriteReserved(f, p) }

func (f *file) Reserve(p []byte) func() error {
	_, _ = f.checksum.Write(p)
	f.err = cmp.Or(f.err, f.spool.Append(p))
	return func() error { return f.err }
}

func (f *file) Finish(records int64) error {
	f.records, f.finished = records, f.err == nil
	return f.err
}
