package format

import (
	"bytes"
	"sync/atomic"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// sequence is what a unit needs to know of the units before it, for a limit and
// for breaks. Only the thread whose turn it is touches it.
//
// A thread holds its unit's rows back until the unit ends, and sums up the
// groups that they leave open. Its turn is then a few operations for each level,
// and it writes the rows after passing the turn on. A unit that is too large to
// hold, or in which the limit falls, is written during its turn instead.
type sequence struct {
	turns *turns
	// rows counts those of the units whose turn has been, up to the limit.
	rows int64
	// full says that the limit is reached, which lets later units drop their rows without waiting.
	full atomic.Bool
	// spoilt is set if a thread failed during its turn, so that later ones write nothing.
	spoilt bool
	last   lastRow
	open   openGroups
}

func newSequence(p *plan) *sequence {
	return &sequence{turns: newTurns(), last: newLastRow(p.schema, p.keys), open: newOpenGroups(p)}
}

// lastRow remembers the keys of the last row so far, to make Shared true across units.
type lastRow struct {
	keys   []int
	schema vector.Schema
	// values has the keys in row 0, once there has been a row.
	values  []*vector.Vector
	started bool
}

func newLastRow(schema vector.Schema, keys []int) lastRow {
	schema = project(schema, keys)
	return lastRow{keys: keys, schema: schema, values: schema.Vectors()}
}

// remember notes the last row of a batch.
func (l *lastRow) remember(b *vector.Batch) {
	for k, v := range l.values {
		v.Reset()
		v.CopyRow(0, b.Columns[l.keys[k]], int(b.Rows[len(b.Rows)-1]))
	}
	l.started = true
}

// join tells the first row of a unit how many keys it shares with the last row so far.
func (l *lastRow) join(b *vector.Batch) {
	row, shared := int(b.Rows[0]), 0
	for l.started && shared < len(l.keys) && sameValue(l.schema[shared].Type, l.values[shared], 0, b.Columns[l.keys[shared]], row) {
		shared++
	}
	b.Shared[row] = uint8(shared)
}

func sameValue(t value.Type, a *vector.Vector, i int, b *vector.Vector, j int) bool {
	switch {
	case a.Empty.Has(i) || b.Empty.Has(j):
		return a.Empty.Has(i) == b.Empty.Has(j)
	case t.Kind == value.KindText:
		blank := t.Charset.Blank()
		return bytes.Equal(value.Trim(a.Bytes(i), blank), value.Trim(b.Bytes(j), blank))
	case t.Spanned():
		return bytes.Equal(a.Bytes(i), b.Bytes(j))
	}
	return a.Int(i) == b.Int(j)
}
