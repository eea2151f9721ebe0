// Package parquet writes Parquet files, with decimal, date and string columns.
//
// The threads that bring rows turn them into chunks of PLAIN values. The chunks
// are cut into row groups in order, at places that only the rows decide, and
// any thread then encodes and compresses a group, a column at a time. A group
// that outgrows the file's memory waits in a temporary file. parquet-go supplies the
// file's structures and the run-length encoding; its own writer takes values
// one at a time, and would sort the columns by name.
package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/ordered"
)

const magic = "PAR1"

// mostGroupMemory bounds a row group's rows in memory. With 500 columns, growing a buffer for them all took twice as long as spooling them.
const mostGroupMemory = 64 << 20

type file struct {
	*output.Stream
	spec    output.Spec
	out     store.Output
	columns []column
	encoded *ordered.Stream
	footer  *footer

	// filling is the row group that is not yet full, and next its number.
	filling *group
	next    vector.Unit
	// groupMemory is what the chunks of one group may take.
	groupMemory int

	mu sync.Mutex
	// idle has the room for chunks that no group is using.
	idle [][]byte
}

// Open creates a Parquet file.
func Open(ctx context.Context, spec output.Spec) (output.File, error) {
	out, err := spec.Create(ctx)
	if err != nil {
		return nil, err
	}
	f := &file{spec: spec, out: out, footer: newFooter(spec.NewSpool(spec.Memory / 16))}
	for i, c := range spec.Shown() {
		f.columns = append(f.columns, newColumn(i, c))
	}
	// Half the memory is for the group that is filling and one for each thread. With less than
	// a kilobyte for each column, a run would be read back in too many pieces.
	f.groupMemory = int(max(min(spec.Memory/2/int64(spec.Threads+1), mostGroupMemory), int64(len(f.columns))<<10, spoolBuffer))
	f.filling = f.newGroup()
	spec.Memory /= 2
	f.encoded = ordered.New(ctx, out, spec.Backlog())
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
			taken = f.filling.count(c, taken, f.columns)
			err = f.filling.keep(c, f.columns, f.groupMemory)
			if err == nil && f.filling.isFull(f.columns) {
				full = append(full, f.seal())
			}
		}
	}
	return ordered.InTurn(full, err)
}

// seal ends the group that is filling, and returns the work of writing it.
func (f *file) seal() (send func() error) {
	g, unit := f.filling, f.next
	f.filling = f.newGroup()
	f.next++
	return func() error {
		lane := f.encoded.Lane()
		err := lane.Begin(unit)
		if err == nil {
			var described *rowGroup
			if described, err = encode(lane, g, f.columns); err == nil {
				err = f.footer.add(unit, described)
			}
		}
		return errors.Join(err, f.release(g), lane.End())
	}
}

// spoolBuffer gathers the small pieces of a run into fewer writes.
const spoolBuffer = 32 << 10

func (f *file) newGroup() *group {
	g := &group{spool: f.spec.NewSpool(spoolBuffer)}
	f.mu.Lock()
	defer f.mu.Unlock()
	if last := len(f.idle) - 1; last >= 0 {
		g.chunks, f.idle = f.idle[last], f.idle[:last]
	}
	return g
}

// release frees a group that has been encoded.
func (f *file) release(g *group) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.idle = append(f.idle, g.chunks[:0])
	return g.spool.Close()
}

func (f *file) Close() (output.Result, error) {
	var err error
	if f.filling.rows > 0 {
		err = f.seal()()
	}
	// A run keeps its closed files for their counts.
	f.idle, f.filling, f.encoded = nil, nil, nil
	if err == nil {
		err = f.footer.write(f.out, f.metadata())
	}
	if err = errors.Join(err, f.footer.groups.Close()); err != nil {
		return output.Result{}, err
	}
	return f.Finish(f.out)
}
