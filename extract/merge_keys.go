package extract

import (
	"fmt"
	"strings"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/records/rowstore"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// keyAt is a key: one row of some vectors.
type keyAt struct {
	columns []*vector.Vector
	row     int
}

// firstKey returns the first row held; its columns are nil if there is none.
func firstKey(held *rowstore.Buffer) keyAt {
	if held.Rows == 0 {
		return keyAt{}
	}
	return keyAt{held.Batches[0].Columns, 0}
}

func (g *merger) order(a, b keyAt) int {
	for i := range g.spec.Keys {
		t, x, y, order := &g.spec.Keys[i].Type, a.columns[i], b.columns[i], 0
		if t.Spanned() {
			order = keys.Compare(t, x.Bytes(a.row), y.Bytes(b.row))
		} else {
			order = x.Int(a.row).Cmp(y.Int(b.row))
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

func (g *merger) show(key keyAt) string {
	var parts []string
	for i, column := range g.spec.Keys {
		parts = append(parts, key.columns[i].Show(column.Type, key.row))
	}
	return strings.Join(parts, ", ")
}

// checkOrder refuses rows whose keys descend, and holds the last key.
func (g *merger) checkOrder(last *rowstore.Buffer, columns []*vector.Vector, rows vector.Rows, at place) error {
	before := firstKey(last)
	for _, row := range rows {
		key := keyAt{columns, int(row)}
		if before.columns != nil && g.order(before, key) > 0 {
			return &control.DataError{Path: at.path, Record: at.record + int64(row), Reason: fmt.Sprintf(
				"lookup %s merges sorted files, but the key %s comes after %s: sort the file on the key (for one sorted on a mainframe, say `collation: ebcdic`), or leave out `merge`",
				g.compiled.Lookup, g.show(key), g.show(before))}
		}
		before = key
	}
	if len(rows) > 0 {
		last.Reset()
		last.Add(&vector.Batch{Rows: rows[len(rows)-1:], Columns: columns})
	}
	return nil
}
