package pipeline

import (
	"math/big"
	"math/bits"
	"sync"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// tally is a vector.Sink that counts the rows on their way to another, and adds up the summed columns.
type tally struct {
	next    vector.Sink
	columns []summedColumn
	// ended, if set, is told the rows of each unit.
	ended func(rows int64)

	mutex   sync.Mutex
	writers []*tallyWriter
}

type summedColumn struct {
	name string
	// index is the column's place in a batch, and scale that of its vectors.
	index, scale int
	// decimals is the scale that the view declares.
	decimals int
}

func newTally(view *views.View, schema vector.Schema, next vector.Sink) *tally {
	t := &tally{next: next}
	for i, index := range view.Extracted() {
		if c := view.Columns[index]; isSummed(c) {
			t.columns = append(t.columns, summedColumn{c.Name, i, schema[i].Scale, c.Type.Scale})
		}
	}
	return t
}

// isSummed reports whether a column's total is the same before and after extract-time summing.
func isSummed(c views.Column) bool {
	how := c.Aggregate
	if how == views.NoAggregate {
		how = c.Subtotal
	}
	return c.Type.Kind == value.KindNumber && (how == views.Sum || how == views.Count)
}

func (t *tally) Writer() vector.Writer {
	w := &tallyWriter{Writer: t.next.Writer(), tally: t, sums: make([]sum, len(t.columns))}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.writers = append(t.writers, w)
	return w
}

// rows and total are for when the stream has ended.
func (t *tally) rows() (n int64) {
	for _, w := range t.writers {
		n += w.rows
	}
	return n
}

func (t *tally) total(column int) string {
	total := new(big.Int)
	for _, w := range t.writers {
		total.Add(total, w.sums[column].big())
	}
	c := t.columns[column]
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(c.scale)), nil)
	return new(big.Rat).SetFrac(total, unit).FloatString(c.decimals)
}

type tallyWriter struct {
	vector.Writer
	tally        *tally
	rows, before int64
	sums         []sum
}

func (w *tallyWriter) Write(batch *vector.Batch) error {
	w.rows += int64(len(batch.Rows))
	for i, c := range w.tally.columns {
		w.sums[i].addRows(batch.Columns[c.index], batch.Rows)
	}
	return w.Writer.Write(batch)
}

func (w *tallyWriter) End() error {
	if w.tally.ended != nil {
		w.tally.ended(w.rows - w.before)
		w.before = w.rows
	}
	return w.Writer.End()
}

// sum is a two's complement integer, low word first. A total over all groups can pass 128 bits, but not 192.
type sum [3]uint64

func (s *sum) add(n value.Int128) {
	var carry uint64
	s[0], carry = bits.Add64(s[0], n.Low, 0)
	s[1], carry = bits.Add64(s[1], uint64(n.High), carry)
	s[2] += uint64(n.High>>63) + carry
}

// addRows needs no test for overflow within a batch: it adds the values with
// wrap-around and their upper halves exactly, and the two settle the true sum.
// Empty rows hold zero.
func (s *sum) addRows(v *vector.Vector, rows vector.Rows) {
	var wrapped, upper int64
	switch {
	case v.Form != vector.Narrow:
		for _, row := range rows {
			s.add(v.Int(int(row)))
		}
		return
	case rows.Dense():
		values := v.Low[:len(rows)]
		for ; len(values) >= 4; values = values[4:] {
			a, b, c, d := values[0], values[1], values[2], values[3]
			wrapped += a + b + c + d
			upper += a>>32 + b>>32 + c>>32 + d>>32
		}
		for _, n := range values {
			wrapped, upper = wrapped+n, upper+n>>32
		}
	default:
		values := v.Low
		for _, row := range rows {
			n := values[row%vector.Size]
			wrapped, upper = wrapped+n, upper+n>>32
		}
	}
	s.add(value.Int128{Low: uint64(upper << 32), High: upper >> 32})
	s.add(value.Int128{Low: uint64(wrapped - upper<<32)})
}

func (s *sum) big() *big.Int {
	n := big.NewInt(int64(s[2]))
	for _, word := range []uint64{s[1], s[0]} {
		n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(word))
	}
	return n
}
