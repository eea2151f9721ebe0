package format

import (
	"slices"
	"sync"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/records/rowstore"
	"github.com/onepass/onepass/vector"
)

// lookahead is a row function that needs a later row of the same group: the next row, for NEXT, or the last row, for
// TOTAL. It gives one column the value that another column has in that row.
//
// The rows go into a store, which is read twice. The first reading makes a batchNote of how each batch begins. From the
// notes alone, working backwards, each batch learns the one value that it needs from later batches. The second reading
// then fills in the column, and no thread needs to know of another.
type lookahead struct {
	column, of, within int
	last               bool
}

// batchNote is what the first reading records of one batch.
type batchNote struct {
	// shared is the Shared of the batch's first row.
	shared int
	// functions has a note for each lookahead.
	functions []functionNote
}

// functionNote is what one batch offers to the batch before it, and needs from the batch after it, for one function.
type functionNote struct {
	// value is the result for earlier rows whose group goes on into this batch.
	value heldValue
	// settled is false if that group goes on past this batch too, so that value must come from a later batch.
	settled bool
	// after is the result for the batch's own last group, or nil if that group ends with the batch.
	after *heldValue
}

// lookAhead adds a store, and works out the functions as the rows leave the store. Shared must be right even for each
// unit's first row, as it is after a prefixScan.
func (r *route) lookAhead(functions ...lookahead) {
	shared := r.saveShared()
	var mu sync.Mutex
	notes := map[vector.Unit][]*batchNote{}
	needed := []int{shared}
	for _, f := range functions {
		needed = append(needed, f.of)
	}
	firstReading := r.newRoute(slices.Clone(r.known))
	firstReading.schema = r.schema
	firstReading.lastSegment().end = func(t *tally) vector.Writer {
		return lastStep(func(b *vector.Batch) error {
			o := noteBatch(functions, b, b.Columns[shared].Low)
			mu.Lock()
			defer mu.Unlock()
			notes[t.unit] = append(notes[t.unit], o)
			return nil
		})
	}
	read := r.store()
	r.lastSegment().preparations = append(r.lastSegment().preparations, func() error {
		if err := read(firstReading.lastSegment(), needed); err != nil {
			return err
		}
		var next *batchNote
		for unit := len(notes) - 1; unit >= 0; unit-- {
			for _, o := range slices.Backward(notes[vector.Unit(unit)]) {
				o.link(functions, next)
				next = o
			}
		}
		return nil
	})
	r.restoreShared(shared)

	var gives []int
	for _, f := range functions {
		gives = append(gives, f.column)
		if f.last {
			r.forget(f.of) // a running sum, which nothing else reads
		}
	}
	r.then(func(t *tally, next vector.Writer) vector.Writer {
		results := project(r.schema, gives).Vectors()
		var unit vector.Unit
		taken := 0
		return batchStep{next, func(b *vector.Batch) error {
			if unit != t.unit {
				unit, taken = t.unit, 0
			}
			for i, f := range functions {
				b.Columns[f.column] = results[i]
				f.fill(b, results[i], notes[unit][taken].functions[i].after)
			}
			taken++
			return nil
		}}
	}, gives...)
}

func noteBatch(functions []lookahead, b *vector.Batch, shared *[vector.Size]int64) *batchNote {
	o := &batchNote{shared: int(shared[0]), functions: make([]functionNote, len(functions))}
	for i, f := range functions {
		row := 0
		for f.last && row+1 < len(b.Rows) && int(shared[row+1]) >= f.within {
			row++
		}
		o.functions[i].value.take(b.Columns[f.of], row)
		o.functions[i].settled = !f.last || row+1 < len(b.Rows)
	}
	return o
}

// link completes a batch's note from the note of the next batch, which is complete already. next is nil for the last
// batch.
func (o *batchNote) link(functions []lookahead, next *batchNote) {
	for i, f := range functions {
		if h := &o.functions[i]; next != nil && next.shared >= f.within {
			h.after = &next.functions[i].value
			if !h.settled {
				h.value = *h.after
			}
		}
	}
}

// fill works the function out for a dense batch.
func (f *lookahead) fill(b *vector.Batch, out *vector.Vector, after *heldValue) {
	x, n := b.Columns[f.of], len(b.Rows)
	out.Reset()
	var held heldValue
	if after != nil {
		held = *after
	} else if f.last {
		held.take(x, n-1)
	}
	if !f.last {
		out.CopyRows(b.Rows[:n-1], x, b.Rows[1:])
		held.put(out, n-1)
		for row, shared := range b.Shared[1:n] {
			if int(shared) < f.within {
				out.SetEmpty(row)
			}
		}
		return
	}
	total := held.number
	for row := n - 1; row >= 0; row-- {
		out.SetInt(row, total)
		if row > 0 && int(b.Shared[row]) < f.within {
			total = x.Int(row - 1)
		}
	}
}

// store ends the segment in a row store that keeps the known columns, and starts the next segment with the stored rows.
// It returns a function that reads some of the columns beforehand. Every reading gives the same dense batches, in the
// same units.
func (r *route) store() (read func(to vector.Sink, columns []int) error) {
	columns := slices.Clone(r.known)
	rows := r.phase.newStore(project(r.schema, columns))
	read = func(to vector.Sink, wanted []int) error {
		needed := make([]bool, len(columns))
		for i, column := range columns {
			needed[i] = slices.Contains(wanted, column)
		}
		return vector.Copy(r.ctx, to, rows.Open(r.plan.view.Name, records.Options{Needed: needed}), r.phase.options.Threads)
	}
	r.endIn(rows, columns)
	r.resume(func(to vector.Sink) error {
		if err := read(to, columns); err != nil {
			return err
		}
		return rows.Close()
	})
	return read
}

// newStore returns a store that is closed with the phase, if not before.
func (p *Phase) newStore(schema vector.Schema) *rowstore.Store {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stores = append(p.stores, rowstore.New(schema, nil, p.stored, p.options.Scratch))
	return p.stores[len(p.stores)-1]
}

// saveShared copies Shared to a new column, so that it outlasts a store or a sort.
func (r *route) saveShared() (column int) {
	column = r.addColumn(wholeNumber)
	r.then(func(_ *tally, next vector.Writer) vector.Writer {
		saved := vector.New(wholeNumber)
		return batchStep{next, func(b *vector.Batch) error {
			for _, row := range b.Rows {
				saved.Low[row%vector.Size] = int64(b.Shared[row%vector.Size])
			}
			b.Columns[column] = saved
			return nil
		}}
	}, column)
	return column
}

func (r *route) restoreShared(column int) {
	r.then(func(_ *tally, next vector.Writer) vector.Writer {
		shared := new([vector.Size]uint8)
		return batchStep{next, func(b *vector.Batch) error {
			for row, n := range b.Columns[column].Low[:len(b.Rows)] {
				shared[row] = uint8(n)
			}
			b.Shared = shared
			return nil
		}}
	})
	r.forget(column)
}

// lastStep is a vector.Writer that needs nothing but the current batch, and hands nothing on.
type lastStep func(*vector.Batch) error

func (lastStep) Begin(vector.Unit) error       { return nil }
func (s lastStep) Write(b *vector.Batch) error { return s(b) }
func (lastStep) End() error                    { return nil }
