package records

import (
	"context"
	"slices"
	"sync"

	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
)

// A concatenation is one partition that is made of several files, as a DD on z/OS may be made of
// several data sets. Each file keeps its own framing, record numbers, counts and checksum. Where a pass
// keeps nothing from one record to the next, the files are therefore read like any others. Where it
// does, Concatenate gives all the files of a partition to one Reader, in order, and counts a limit across them.

// Continues reports whether files[i] goes on with the partition of the file before it.
func Continues(files []Partition, i int) bool {
	return i > 0 && files[i].Concatenation != 0 && files[i].Concatenation == files[i-1].Concatenation && files[i].Name == files[i-1].Name
}

// Concatenated reports whether any partition has several files.
func Concatenated(files []Partition) bool {
	for i := range files {
		if Continues(files, i) {
			return true
		}
	}
	return false
}

// Opener starts a reading of some files, as NewScan does.
type Opener func(files []Partition, options Options) (Source, error)

// concatenation is a Source that makes a unit of each file, and opens a Source of that file alone to read it.
type concatenation struct {
	ctx     context.Context
	files   []Partition
	options Options
	open    Opener

	mu sync.Mutex
	// The files from next to before end are those of the share that no Reader has yet. The file next becomes that unit.
	next, end int
	unit      vector.Unit
	readers   []*concatenationReader
	counts    []Count
}

// Concatenate returns a Source whose Readers each take a whole partition: the unit that follows
// one of its files is the next of them. Options.Limit ends a partition, and a share has whole partitions.
func Concatenate(ctx context.Context, inputs store.Inputs, files []Partition, options Options, open Opener) (Source, error) {
	c := &concatenation{ctx: ctx, files: files, options: options, open: open, end: len(files), unit: options.FirstUnit}
	for _, file := range files {
		c.counts = append(c.counts, Count{Name: file.Name, Path: file.Path})
	}
	if options.Parts > 1 {
		return c, c.share(inputs)
	}
	return c, nil
}

// share keeps the partitions whose middle byte is in the share.
func (c *concatenation) share(inputs store.Inputs) error {
	offsets := []int64{0} // of each file, and of the end
	for i, file := range c.files {
		src := &source{Partition: file, scan: &Scan{ctx: c.ctx, inputs: inputs}}
		src.ctx, src.cancel = context.WithCancel(c.ctx)
		err := src.survey()
		if src.close(); err != nil {
			return err
		}
		if src.size < 0 {
			return src.fault(0, errStreamShared)
		}
		offsets = append(offsets, offsets[i]+src.size)
	}
	total, part, parts := offsets[len(c.files)], int64(c.options.Part), int64(c.options.Parts)
	c.end = 0
	for first := 0; first < len(c.files); {
		end := c.endOfPartition(first)
		middle := (offsets[first] + offsets[end]) / 2
		if middle < Scale(total, part-1, parts) {
			c.next = end
		}
		if middle < Scale(total, part, parts) || part == parts {
			c.end = end
		}
		first = end
	}
	return nil
}

// endOfPartition returns the index after the last file of the partition that starts at first.
func (c *concatenation) endOfPartition(first int) int {
	end := first + 1
	for end < len(c.files) && Continues(c.files, end) {
		end++
	}
	return end
}

// claim takes the next partition, and returns its files and the unit of the first. It returns no files at the end.
func (c *concatenation) claim() (first, end int, unit vector.Unit) {
	c.mu.Lock()
	defer c.mu.Unlock()
	first, unit = c.next, c.unit
	if first < c.end {
		c.next = c.endOfPartition(first)
		c.unit += vector.Unit(c.next - first)
	}
	return first, c.next, unit
}

func (c *concatenation) Reader() vector.Reader {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.readers = append(c.readers, &concatenationReader{concatenation: c})
	return c.readers[len(c.readers)-1]
}

func (c *concatenation) Counts() []Count {
	c.Close()
	return slices.Clone(c.counts)
}

// Close closes the files, once the readers have stopped.
func (c *concatenation) Close() {
	for _, r := range c.readers {
		r.closeFile()
	}
}

type concatenationReader struct {
	concatenation *concatenation
	// The partition's files from next to before end are still to come, and the file next is that unit.
	next, end int
	unit      vector.Unit
	// given counts the partition's records so far.
	given int64

	// source and reader are those of the current file, unless it has nothing to give or err says why it cannot be read.
	source Source
	reader vector.Reader
	err    error
}

func (r *concatenationReader) NextUnit() (unit vector.Unit, file int, ok bool, err error) {
	c := r.concatenation
	r.closeFile()
	if err := c.ctx.Err(); err != nil {
		return r.unit, 0, false, err
	}
	if r.next == r.end {
		r.given = 0
		if r.next, r.end, r.unit = c.claim(); r.next == r.end {
			return r.unit, 0, false, nil
		}
	}
	unit, file = r.unit, r.next
	r.unit, r.next = unit+1, file+1
	r.err = r.openFile(file)
	return unit, file, true, nil
}

// openFile starts on a file, unless those before it have reached the limit.
func (r *concatenationReader) openFile(file int) error {
	c := r.concatenation
	options := c.options
	options.Sequential, options.Overlap, options.Part, options.Parts = true, false, 0, 0
	options.Threads, options.Memory = 1, options.Memory/int64(max(options.Threads, 1))
	if options.Limit > 0 {
		if options.Limit -= r.given; options.Limit == 0 {
			return nil
		}
	}
	source, err := c.open(c.files[file:file+1], options)
	if err != nil {
		return err
	}
	r.source = source
	reader := source.Reader()
	_, _, ok, err := reader.NextUnit()
	if ok {
		r.reader = reader
	}
	return err
}

func (r *concatenationReader) Next(most int) (*vector.Records, error) {
	if r.reader == nil {
		return nil, r.err
	}
	batch, err := r.reader.Next(most)
	if batch != nil {
		r.given += int64(batch.Count)
	}
	return batch, err
}

func (r *concatenationReader) closeFile() {
	if r.source != nil {
		r.concatenation.counts[r.next-1] = r.source.Counts()[0]
		r.source.Close()
	}
	r.source, r.reader = nil, nil
}
