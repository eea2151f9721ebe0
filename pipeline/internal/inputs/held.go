package inputs

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/store"
)

// holdStreams arranges to keep in a temporary file each stream that the pass reads more than
// once, as when a lookup's file is also a source. A second read would otherwise find nothing.
func (f *Found) holdStreams(program *logictable.Program, scratch store.Scratch) {
	reads := map[string]int{}
	for _, partition := range f.Events {
		reads[partition.Path]++
	}
	for _, table := range program.Tables {
		times := 1
		if table.Source.Merged {
			times = len(f.Events) // It is read alongside each of them.
		}
		for _, partition := range table.Set.File.Partitions {
			reads[partition.Path] += times
			if table.Source.Merged && f.isExit(partition.Path) {
				f.hold(partition.Path, scratch) // A merge may stop before the file's end, which is where an exit's failure shows.
			}
		}
	}
	for path, times := range reads {
		if times > 1 && f.sizes[path] < 0 {
			f.hold(path, scratch)
		}
	}
}

// HoldEveryStream does the same for the others, for a run that may start again. It is called before any is opened.
func (f *Found) HoldEveryStream(scratch store.Scratch) {
	for path, size := range f.sizes {
		if size < 0 {
			f.hold(path, scratch)
		}
	}
}

func (f *Found) hold(path string, scratch store.Scratch) {
	var (
		once    sync.Once
		content *io.SectionReader
		err     error
	)
	f.held[path] = func(ctx context.Context) (*io.SectionReader, error) {
		once.Do(func() { content, err = f.readWhole(ctx, path, scratch) })
		return content, err
	}
}

func (f *Found) readWhole(ctx context.Context, path string, scratch store.Scratch) (*io.SectionReader, error) {
	temp, err := scratch.Temp()
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	f.temps = append(f.temps, temp)
	f.mu.Unlock()
	input, err := f.storage.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	size, err := io.CopyBuffer(io.NewOffsetWriter(temp, 0), input, make([]byte, 1<<20))
	return io.NewSectionReader(temp, 0, size), errors.Join(err, input.Close())
}

// Close removes the copies of streams.
func (f *Found) Close() (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, temp := range f.temps {
		err = errors.Join(err, temp.Close())
	}
	f.temps = nil
	return err
}

// heldStream reads such a copy from its start, as the stream that it was.
type heldStream struct{ *io.SectionReader }

func (heldStream) Size() int64  { return -1 }
func (heldStream) Close() error { return nil }
