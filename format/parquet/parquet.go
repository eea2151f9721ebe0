// Package parquet writes Parquet files, with decimal, date and string columns.
//
// The threads that bring rows turn them into chunks of PLAIN values. The chunks
// are cut into row groups in order, at places that only the rows decide, and
// any thread then encodes and compresses a group. parquet-go supplies the
// file's structures and the run-length encoding; its own writer takes values
// one at a time, and would sort the columns by name.
package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/ordered"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/vector"
)

const (
	magic = "PAR1"
	// A row group ends with the row that brings its values to groupBytes.
	groupBytes = 8 << 20
	groupRows  = 1 << 17
	// encoderBytes is about what it takes to encode a group.
	encoderBytes = 2 * groupBytes
)

type file struct {
	*output.Stream
	spec    output.Spec
	out     store.Output
	columns []column
	encoded *ordered.Stream

	// filling is the row group that is not yet full, and pending its chunks.
	filling *group
	pending *output.Spool
	groups  []*group
	// encoders has as many as the memory allows, and at least one.
	encoders chan *encoder

	mu sync.Mutex
	// idle has the spools that no group is using.
	idle []*output.Spool
}

// group is one row group. Its first and last chunks may hold rows of its neighbours too.
type group struct {
	// skip is how many rows of the first chunk come before the group.
	skip, rows, bytes int
	rowGroup
}

// Open creates a Parquet file.
func Open(ctx context.Context, spec output.Spec) (output.File, error) {
	out, err := spec.Create(ctx)
	if err != nil {
		return nil, err
	}
	f := &file{spec: spec, out: out, filling: new(group)}
	f.pending = f.takeSpool()
	f.encoders = make(chan *encoder, max(min(int64(spec.Threads), spec.Memory/encoderBytes), 1))
	for range cap(f.encoders) {
		f.encoders <- new(encoder)
	}
	for i, c := range spec.Shown() {
		f.columns = append(f.columns, newColumn(i, c))
	}
	f.encoded = ordered.New(ctx, out, spec.Backlog()/4)
	spec.Memory /= 2 // the spools have the other half
	f.Stream = spec.NewStream(ctx, f, f.render)
	_, err = io.WriteString(out, magic)
	return f, err
}

func (f *file) render(dst []byte, batch *vector.Batch, _ *output.Levels) ([]byte, error) {
	dst, err := appendChunk(dst, f.columns, batch)
	if err != nil {
		return nil, fmt.Errorf("output %s: %w", f.spec.Name, err)
	}
	return dst, nil
}

// Reserve adds a piece's chunks to the row groups, and leaves those that fill to be encoded.
func (f *file) Reserve(piece []byte) func() error {
	var full []func() error
	var err error
	for len(piece) > 0 && err == nil {
		var c chunk
		c, piece = cutChunk(piece)
		for taken := 0; taken < c.rows() && err == nil; {
			if f.filling.rows == 0 {
				f.filling.skip = taken
			}
			err = f.pending.Append(c)
			taken = f.filling.take(c, taken, f.columns)
			if f.filling.isFull() {
				full = append(full, f.seal())
			}
		}
	}
	return ordered.InTurn(full, err)
}

func (g *group) isFull() bool { return g.rows == groupRows || g.bytes >= groupBytes }

// take counts the chunk's rows from first on, until the group is full, and returns the next.
func (g *group) take(c chunk, first int, columns []column) (next int) {
	if first == 0 && g.rows+c.rows() <= groupRows && g.bytes+c.valueBytes() < groupBytes {
		g.rows, g.bytes = g.rows+c.rows(), g.bytes+c.valueBytes()
		return c.rows()
	}
	sizes := c.rowSizes(columns)
	for next = first; next < len(sizes) && !g.isFull(); next++ {
		g.rows, g.bytes = g.rows+1, g.bytes+sizes[next]
	}
	return next
}

// seal ends the group that is filling, and returns the work of writing it.
func (f *file) seal() (send func() error) {
	g, unit, chunks := f.filling, vector.Unit(len(f.groups)), f.pending
	f.groups = append(f.groups, g)
	f.filling, f.pending = new(group), f.takeSpool()
	return func() error {
		return f.encoded.Put(unit, func(dst []byte) ([]byte, error) {
			defer f.giveSpool(chunks)
			e := <-f.encoders
			defer func() { f.encoders <- e }()
			data, err := chunks.Take(&e.chunks)
			if err != nil {
				return nil, err
			}
			return e.encode(dst, g, data, f.columns)
		})
	}
}

// takeSpool returns an empty spool for a group's chunks, which stay in memory if there is room for every thread's.
func (f *file) takeSpool() (spool *output.Spool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	last := len(f.idle) - 1
	if last < 0 {
		memory := f.spec.Memory / 2 / int64(f.spec.Threads+1)
		if memory < groupBytes {
			memory = min(memory, 64<<10) // part of a group saves nothing
		}
		return f.spec.NewSpool(memory)
	}
	spool, f.idle = f.idle[last], f.idle[:last]
	return spool
}

func (f *file) giveSpool(spool *output.Spool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.idle = append(f.idle, spool)
}

func (f *file) Close() (output.Result, error) {
	var err error
	if f.filling.rows > 0 {
		err = f.seal()()
	}
	for _, spool := range append(f.idle, f.pending) {
		err = errors.Join(err, spool.Close())
	}
	// A run keeps its closed files for their counts.
	f.idle, f.pending, f.encoders = nil, nil, nil
	if err != nil {
		return output.Result{}, err
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), f.metadata())
	if err != nil {
		return output.Result{}, err
	}
	footer = le.AppendUint32(footer, uint32(len(footer)))
	if _, err := f.out.Write(append(footer, magic...)); err != nil {
		return output.Result{}, err
	}
	return f.Finish(f.out)
}
