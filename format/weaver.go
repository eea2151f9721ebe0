package format

import (
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/vector"
)

// weaver puts total lines between the rows, in batches of both.
type weaver struct {
	out     totalWriters
	footing *footing
	// totals has a strand for each level.
	totals []strand
	rows   strand

	lines  vector.Batch
	levels output.Levels
	// n is how many lines have a place.
	n int
}

// strand is one source of lines, and the places in the batch that it has been given.
type strand struct {
	*vector.Batch
	// taken is how many of its rows earlier batches have had.
	taken  int
	places vector.Rows
	// dropped lines get no place.
	dropped bool
}

func newWeaver(p *plan, totals []vector.Batch, out totalWriters, f *footing) *weaver {
	w := &weaver{out: out, footing: f, lines: vector.Batch{Columns: p.schema.Vectors(), Shared: new([vector.Size]uint8)}}
	for depth := range totals {
		w.totals = append(w.totals, strand{Batch: &totals[depth], dropped: p.levels[depth].dropped})
	}
	return w
}

// weave writes the rows, each after the totals of the groups that it ends. The
// first row ends none unless there were rows before it.
func (w *weaver) weave(b *vector.Batch, started bool) error {
	innermost := len(w.totals) - 1
	if len(w.totals[innermost].Rows) == 0 {
		return w.out.Write(b)
	}
	w.start(b)
	for _, row := range b.Rows {
		shared := b.Shared[row%vector.Size]
		if w.n+innermost >= vector.Size {
			if err := w.flush(); err != nil {
				return err
			}
		}
		for depth := innermost; started && depth > int(shared); depth-- {
			w.place(&w.totals[depth], uint8(depth), uint8(depth))
		}
		w.place(&w.rows, output.Row, shared)
		started = true
	}
	return w.flush()
}

// finish writes the last total of every level.
func (w *weaver) finish() error {
	w.start(nil)
	for depth := len(w.totals) - 1; depth >= 0; depth-- {
		w.place(&w.totals[depth], uint8(depth), uint8(depth))
	}
	return w.flush()
}

func (w *weaver) start(rows *vector.Batch) {
	w.rows.Batch, w.rows.taken = rows, 0
	for depth := range w.totals {
		w.totals[depth].taken = 0
	}
}

func (w *weaver) place(s *strand, level, shared uint8) {
	if s.dropped {
		return
	}
	s.places = append(s.places, uint16(w.n))
	w.levels[w.n], w.lines.Shared[w.n] = level, shared
	w.n++
}

func (w *weaver) flush() error {
	for _, v := range w.lines.Columns {
		v.Reset()
	}
	w.rows.copyTo(w.lines.Columns)
	for depth := range w.totals {
		places := w.totals[depth].copyTo(w.lines.Columns)
		w.footing.addTotals(depth, w.lines.Columns, places)
	}
	w.lines.Rows = vector.FirstRows(w.n)
	w.n = 0
	return w.out.WriteLines(&w.lines, &w.levels)
}

// copyTo copies the strand's next lines to their places, and returns those, which last until it is given another.
func (s *strand) copyTo(columns []*vector.Vector) vector.Rows {
	places := s.places
	if len(places) == 0 {
		return nil
	}
	rows := s.Rows[s.taken:][:len(places)]
	for i, v := range columns {
		v.CopyRows(places, s.Columns[i], rows)
	}
	s.taken += len(rows)
	s.places = places[:0]
	return places
}
