package format

import (
	"bytes"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// lastRow remembers the sort keys of the last row so far. The sort gives each unit's first row a Shared of 0, and
// comparing that row with lastRow gives the true count.
type lastRow struct {
	keys   []int
	schema vector.Schema
	// values holds the keys in row 0 of each vector, once started is set.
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

// join sets Shared for a unit's first row: how many leading keys equal those of the last row so far.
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
