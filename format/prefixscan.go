package format

import (
	"errors"
	"slices"

	"github.com/onepass/onepass/records/rowstore"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/ordered"
)

// prefixFunction is a row function whose value depends on the rows before, such as ROW or RUNNING. It sees every batch
// in order, from one thread at a time, and keeps its own state between batches.
type prefixFunction struct {
	column int
	// fill sets the column's values for a dense batch, whose Shared is right even for a unit's first row.
	fill func(b *vector.Batch, out *vector.Vector) error
}

// prefixScan is the step that works out prefixFunctions. Each thread holds its unit's rows back until the unit ends,
// runs the functions over the rows in its turn, and passes the turn on before it writes the rows. The only serial work
// is therefore a few additions for each row.
type prefixScan struct {
	route     *route
	functions []prefixFunction
	// columns lists the columns that the rows arrive with.
	columns []int
	turns   ordered.Turns
	last    lastRow
}

// prefixScan adds that step, for rows that are sorted on the given key columns.
func (r *route) prefixScan(keys []int, functions ...prefixFunction) {
	s := &prefixScan{route: r, functions: functions, columns: slices.Clone(r.known), last: newLastRow(r.schema, keys)}
	var gives []int
	for _, f := range functions {
		gives = append(gives, f.column)
	}
	r.then(func(_ *tally, next vector.Writer) vector.Writer {
		return &prefixWriter{Writer: next, prefixScan: s, in: projector{columns: s.columns}, held: rowstore.Buffer{Schema: project(r.schema, s.columns)}}
	}, gives...)
}

type prefixWriter struct {
	vector.Writer
	*prefixScan
	turn ordered.Turn
	in   projector
	held rowstore.Buffer
	// batches mirrors the held batches, with the functions' columns added.
	batches []*vector.Batch
	out     vector.Batch
}

func (w *prefixWriter) Begin(unit vector.Unit) error {
	w.turn = w.turns.Of(unit)
	w.held.Reset()
	return w.Writer.Begin(unit)
}

func (w *prefixWriter) Write(b *vector.Batch) error {
	if w.turn.Over() {
		return nil
	}
	w.held.Add(w.in.project(b))
	if w.held.Memory+8*w.held.Rows*int64(len(w.functions)) <= w.route.threadMemory {
		return nil
	}
	// A unit that is too large to hold is written during its turn.
	return w.release(false)
}

// End passes the turn on even after an error, so that no thread is left waiting.
func (w *prefixWriter) End() (err error) {
	if !w.turn.Over() && w.held.Rows > 0 {
		err = w.release(true)
	}
	w.turn.Pass()
	return errors.Join(err, w.Writer.End())
}

// release works out the functions for the held rows, and writes those rows.
func (w *prefixWriter) release(lastOfUnit bool) error {
	defer w.held.Reset()
	batches := w.place()
	if !w.turn.Taken() {
		if taken, err := w.turn.Take(w.route.ctx); !taken {
			return err
		}
		w.last.join(batches[0])
	}
	for _, b := range batches {
		for _, f := range w.functions {
			if err := f.fill(b, b.Columns[f.column]); err != nil {
				w.turn.Fail()
				return err
			}
		}
	}
	w.last.remember(batches[len(batches)-1])
	if lastOfUnit {
		w.turn.Pass()
	}
	for _, b := range batches {
		w.out = vector.Batch{Rows: b.Rows, Shared: b.Shared, Columns: append(w.out.Columns[:0], b.Columns...)}
		if err := w.Writer.Write(&w.out); err != nil {
			return err
		}
	}
	return nil
}

// place returns the held batches with each column at its index in the route's schema, and with empty vectors for the
// functions' results.
func (w *prefixWriter) place() []*vector.Batch {
	for i, held := range w.held.Batches {
		if i == len(w.batches) {
			b := &vector.Batch{Columns: make([]*vector.Vector, len(w.route.schema))}
			for _, f := range w.functions {
				b.Columns[f.column] = vector.New(w.route.schema[f.column])
			}
			w.batches = append(w.batches, b)
		}
		b := w.batches[i]
		b.Rows, b.Shared = held.Rows, held.Shared
		for k, column := range w.columns {
			b.Columns[column] = held.Columns[k]
		}
		for _, f := range w.functions {
			b.Columns[f.column].Reset()
		}
	}
	return w.batches[:len(w.held.Batches)]
}
