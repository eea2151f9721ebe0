package format

import (
	"slices"
	"sync"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/records/rowstore"
	"github.com/onepass/onepass/vector"
)

// lookahead is a function that gives a column the value that another has in a later row of
// the same group: in the next row, or else in the last.
//
// The rows go to a store, which is then read twice. The first reading notes what each batch
// begins with. From those notes alone, each batch learns the one value that it needs from the batches
// after it. In the second reading, no thread then needs to know of another.
type lookahead struct {
	column, of, within int
	last               bool
}

// opening is what the first reading notes of one batch.
type opening struct {
	// shared is that of its first row.
	shared int
	// heads go with the functions.
	heads []head
}

// head is what a batch has for one function.
type head struct {
	// value is for the rows before the batch whose group goes on into it.
	value heldValue
	// settled is set unless the value must come from a later batch yet.
	settled bool
	// after is for the batch's own last group, and nil if that ends with the batch.
	after *heldValue
}

// lookAhead adds a store, and works out the functions as the rows leave it. The rows' Shared must be true across units.
func (r *route) lookAhead(functions ...lookahead) {
	shared := r.saveShared()
	var mu sync.Mutex
	openings := map[vector.Unit][]*opening{}
	needed := []int{shared}
	for _, f := range functions {
		needed = append(needed, f.of)
	}
	survey := r.newRoute(slices.Clone(r.known))
	survey.schema = r.schema
	survey.lastLeg().end = func(t *tally) vector.Writer {
		return lastStep(func(b *vector.Batch) error {
			o := noteOpening(functions, b, b.Columns[shared].Low)
			mu.Lock()
			defer mu.Unlock()
			openings[t.unit] = append(openings[t.unit], o)
			return nil
		})
	}
	read := r.store()
	r.lastLeg().preparations = append(r.lastLeg().preparations, func() error {
		if err := read(survey.lastLeg(), needed); err != nil {
			return err
		}
		var next *opening
		for unit := len(openings) - 1; unit >= 0; unit-- {
			for _, o := range slices.Backward(openings[vector.Unit(unit)]) {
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
		return changer{next, func(b *vector.Batch) error {
			if unit != t.unit {
				unit, taken = t.unit, 0
			}
			for i, f := range functions {
				b.Columns[f.column] = results[i]
				f.fill(b, results[i], openings[unit][taken].heads[i].after)
			}
			taken++
			return nil
		}}
	}, gives...)
}

func noteOpening(functions []lookahead, b *vector.Batch, shared *[vector.Size]int64) *opening {
	o := &opening{shared: int(shared[0]), heads: make([]head, len(functions))}
	for i, f := range functions {
		row := 0
		for f.last && row+1 < len(b.Rows) && int(shared[row+1]) >= f.within {
			row++
		}
		o.heads[i].value.take(b.Columns[f.of], row)
		o.heads[i].settled = !f.last || row+1 < len(b.Rows)
	}
	return o
}

// link tells a batch of the next, which has been linked already, or is nil.
func (o *opening) link(functions []lookahead, next *opening) {
	for i, f := range functions {
		if h := &o.heads[i]; next != nil && next.shared >= f.within {
			h.after = &next.heads[i].value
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

// store adds a step that keeps the known columns of all the rows. It returns a way to read some
// of those columns before the rows go on. Every reading has the same dense batches, in the same units.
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
		return changer{next, func(b *vector.Batch) error {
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
		return changer{next, func(b *vector.Batch) error {
			for row, n := range b.Columns[column].Low[:len(b.Rows)] {
				shared[row] = uint8(n)
			}
			b.Shared = shared
			return nil
		}}
	})
	r.forget(column)
}

// lastStep is a vector.Writer that needs nothing but the batch in hand, and hands nothing on.
type lastStep func(*vector.Batch) error

func (lastStep) Begin(vector.Unit) error       { return nil }
func (s lastStep) Write(b *vector.Batch) error { return s(b) }
func (lastStep) End() error                    { return nil }
