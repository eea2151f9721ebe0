// Package inputs finds the files that a program reads, before any is read, and
// opens them so that a run sees each as it was then. It keeps a checksum of each as it is read,
// and refuses a file that is reached twice, or that an earlier run wrote and is no longer sound.
package inputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/views"
)

// Events lists the event files of a program, in the order that it reads them, and as often.
func Events(program *logictable.Program) (files []*views.File) {
	for _, set := range program.Sets {
		if set.File.View == nil {
			files = append(files, set.File)
		}
	}
	return files
}

// References lists its reference files, each once.
func References(program *logictable.Program) (files []*views.File) {
	for _, table := range program.Tables {
		if table.Set.File.View == nil && !slices.Contains(files, table.Set.File) {
			files = append(files, table.Set.File)
		}
	}
	return files
}

// Partitions lists the partitions of some files, in order.
func Partitions(files []*views.File) (partitions []records.Partition) {
	for _, file := range files {
		partitions = append(partitions, file.Partitions...)
	}
	return partitions
}

// Found is the inputs of one run. It is a store.Inputs, and safe from several threads at once.
type Found struct {
	// Events and References are the partitions of those files. DUMMY has no Path.
	Events, References []records.Partition

	storage store.Storage
	// sizes has every path's length, or -1 for a stream.
	sizes map[string]int64
	// held reads, at its first call, a stream into one of the temps.
	held map[string]func(context.Context) (*io.SectionReader, error)

	program *logictable.Program
	// shared is set if the run reads one share of several. It then hashes only the owned part of some paths.
	shared bool
	owned  map[string]byteRange
	// producers has the paths that an earlier run wrote.
	producers map[string]control.Producer

	mu    sync.Mutex
	sums  map[string]*fileSum
	temps []store.Temp
}

// Find turns the globs of a program's files into partitions, in place, and fails
// if a file is missing. A pass that cannot be read as it is bound gives views.Diagnostics.
// The scratch takes any stream that is read twice.
func Find(ctx context.Context, storage store.Storage, program *logictable.Program, scratch store.Scratch) (*Found, error) {
	f := &Found{
		storage: exitStorage{storage, program.Pass.Exits}, program: program, sizes: map[string]int64{}, held: map[string]func(context.Context) (*io.SectionReader, error){},
		owned: map[string]byteRange{}, producers: map[string]control.Producer{}, sums: map[string]*fileSum{},
	}
	expanded := map[*views.File]bool{}
	for _, file := range slices.Concat(Events(program), References(program)) {
		if expanded[file] {
			continue
		}
		expanded[file] = true
		if err := f.expand(ctx, file); err != nil {
			return nil, err
		}
	}
	f.Events, f.References = Partitions(Events(program)), Partitions(References(program))
	if err := f.checkStandardInput(); err != nil {
		return nil, err
	}
	f.holdStreams(program, scratch)
	return f, nil
}

func (f *Found) expand(ctx context.Context, file *views.File) error {
	var partitions []records.Partition
	// A file that several patterns match is read once. One that is named twice is read twice.
	globbed := slices.ContainsFunc(file.Partitions, func(p records.Partition) bool { return store.IsPattern(p.Path) })
	taken := map[[2]string]bool{}
	for _, partition := range file.Partitions {
		paths, err := f.match(ctx, partition.Path)
		if err != nil {
			return fmt.Errorf("input %s: %w", partition.Name, err)
		}
		if file.Merge != nil && len(paths) > 1 && partition.Concatenation == 0 {
			return views.Diagnostics{{Message: fmt.Sprintf("input %s: a common-key merge takes one file for each DD, and %s matches %d",
				partition.Name, partition.Path, len(paths)), Hint: "to concatenate them, write " + partition.Name + "+=PATH"}}
		}
		for _, path := range paths {
			if key := [2]string{partition.Name, path}; !globbed || !taken[key] {
				taken[key] = true
				partition.Path = path
				partitions = append(partitions, partition)
			}
		}
	}
	file.Partitions = partitions
	return nil
}

const pathAdvice = "a path that a file gives is relative to that file, and --dd NAME=PATH binds another (DUMMY for an empty one)"

// match returns the paths that a path or a pattern stands for, and notes their sizes.
func (f *Found) match(ctx context.Context, pattern string) (paths []string, err error) {
	paths = []string{pattern}
	if pattern == "" {
		return paths, nil
	}
	if store.IsPattern(pattern) {
		if paths, err = f.storage.Glob(ctx, pattern); err != nil {
			return nil, err
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s; %s", pattern, pathAdvice)
	}
	for _, path := range paths {
		f.sizes[path], err = f.storage.Size(ctx, path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("there is no file %s; %s", path, f.advise(ctx, path))
		}
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// advise names the file that a missing one is most like, or else says how paths are read.
func (f *Found) advise(ctx context.Context, missing string) string {
	folder, name := filepath.Split(missing)
	neighbours, _ := f.storage.Glob(ctx, folder+"*") // The folder may be missing too.
	for i, path := range neighbours {
		neighbours[i] = filepath.Base(path)
	}
	neighbours = slices.DeleteFunc(neighbours, func(other string) bool { return other == name }) // a broken link
	return cmp.Or(views.DidYouMean(name, neighbours), pathAdvice)
}

func (f *Found) checkStandardInput() error {
	names := map[string]bool{}
	for _, partition := range slices.Concat(f.Events, f.References) {
		if partition.Path == store.StandardStream {
			names[partition.Name] = true
		}
	}
	if len(names) > 1 {
		return views.Diagnostics{{Message: "only one file can be standard input"}}
	}
	return nil
}

// Sources lists the partitions that views read as sources. Events has those too that they read for their unmatched records.
func (f *Found) Sources() (partitions []records.Partition) {
	for _, set := range f.program.Sets {
		if set.File.View == nil && !set.Unmatched {
			partitions = append(partitions, set.File.Partitions...)
		}
	}
	return partitions
}

// Paths lists the files that were found, in no order.
func (f *Found) Paths() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(f.sizes)), f.isExit)
}

// Size is the length that a file had when it was found, or -1 for a stream.
func (f *Found) Size(path string) int64 { return f.sizes[path] }

// SizeOf is the length of all of a file's partitions, or -1 if one is a stream or the file is the rows of a view.
func (f *Found) SizeOf(file *views.File) int64 {
	if file.View != nil {
		return -1
	}
	return f.totalSize(file.Partitions)
}

// EventBytes is the length of all the event files, or -1 if one is a stream.
func (f *Found) EventBytes() int64 { return f.totalSize(f.Events) }

func (f *Found) totalSize(partitions []records.Partition) (total int64) {
	for _, partition := range partitions {
		if f.sizes[partition.Path] < 0 {
			return -1
		}
		total += f.sizes[partition.Path]
	}
	return total
}

// Glob is the storage's.
func (f *Found) Glob(ctx context.Context, pattern string) ([]string, error) {
	return f.storage.Glob(ctx, pattern)
}

// Open refuses a file that has shrunk between the start of the run and its own turn.
func (f *Found) Open(ctx context.Context, path string) (store.Input, error) {
	if read := f.held[path]; read != nil {
		content, err := read(ctx)
		if err != nil {
			return nil, err
		}
		return f.hashing(path, heldStream{io.NewSectionReader(content, 0, content.Size())}), nil
	}
	input, err := f.storage.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	if input.Size() < f.sizes[path] {
		return nil, errors.Join(store.Shrank(path, f.sizes[path], input.Size()), input.Close())
	}
	return f.hashing(path, input), nil
}
