package format

import (
	"errors"
	"slices"

	"github.com/onepass/onepass/records/rowstore"
	"github.com/onepass/onepass/vector"
)

// carried is a function whose value depends on the rows before. It is given
// every batch in order, by one thread at a time, and remembers what it must.
type carried struct {
	column int
	// fill gives the column its values. The batch is dense, and its Shared is true across units.
	fill func(b *vector.Batch, out *vector.Vector) error
}

// relay is the step that works out carried functions. Each thread holds its unit's rows back
// until the unit ends, runs the functions over them in its turn, and passes the turn on before it writes
// them. So the only work that is not shared among the threads is those few additions for each row.
type relay struct {
	route     *route
	functions []carried
	// columns are those that the rows arrive with.
	columns []int
	turns   *turns
	last    lastRow
	// spoilt is set if a thread failed during its turn, so that later ones write nothing.
	spoilt bool
}

// carry adds a relay for rows that are sorted on some keys.
func (r *route) carry(keys []int, functions ...carried) {
	s := &relay{route: r, functions: functions, columns: slices.Clone(r.known), turns: newTurns(), last: newLastRow(r.schema, keys)}
	var gives []int
	for _, f := range functions {
		gives = append(gives, f.column)
	}
	r.then(func(_ *tally, next vector.Writer) vector.Writer {
		return &relayWriter{Writer: next, relay: s, in: projector{columns: s.columns}, held: rowstore.Buffer{Schema: project(r.schema, s.columns)}}
	}, gives...)
}

type relayWriter struct {
	vector.Writer
	*relay
	unit  vector.Unit
	state turnState
	in    projector
	held  rowstore.Buffer
	// batches go with those that are held, and have the functions' columns too.
	batches []*vector.Batch
	out     vector.Batch
}

func (w *relayWriter) Begin(unit vector.Unit) error {
	w.unit, w.state = unit, holding
	w.held.Reset()
	return w.Writer.Begin(unit)
}

func (w *relayWriter) Write(b *vector.Batch) error {
	if w.state == passed {
		return nil
	}
	w.held.Add(w.in.project(b))
	if w.held.Memory+8*w.held.Rows*int64(len(w.functions)) <= w.route.hold {
		return nil
	}
	// A unit that is too large to hold is written during its turn.
	return w.release(false)
}

// End passes the turn on whatever has gone wrong, so that no thread is left waiting.
func (w *relayWriter) End() (err error) {
	if w.state != passed && w.held.Rows > 0 {
		err = w.release(true)
	}
	w.pass()
	return errors.Join(err, w.Writer.End())
}

func (w *relayWriter) pass() {
	if w.state != passed {
		w.turns.pass(w.unit)
	}
	w.state = passed
}

// release completes and writes the rows that are held.
func (w *relayWriter) release(lastOfUnit bool) error {
	defer w.held.Reset()
	batches := w.place()
	if w.state == holding {
		if err := w.turns.await(w.route.ctx, w.unit); err != nil || w.spoilt {
			w.pass()
			return err
		}
		w.state = leading
		w.last.join(batches[0])
	}
	for _, b := range batches {
		for _, f := range w.functions {
			if err := f.fill(b, b.Columns[f.column]); err != nil {
				w.spoilt = true
				w.pass()
				return err
			}
		}
	}
	w.last.remember(batches[len(batches)-1])
	if lastOfUnit {
		w.pass()
	}
	for _, b := range batches {
		w.out = vector.Batch{Rows: b.Rows, Shared: b.Shared, Columns: append(w.out.Columns[:0], b.Columns...)}
		if err := w.Writer.Write(&w.out); err != nil {
			return err
		}
	}
	return nil
}

// place returns the held batches with their columns in their places, and empty vectors for the functions.
func (w *relayWriter) place() []*vector.Batch {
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
