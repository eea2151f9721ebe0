package across

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/format/bundle"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// maxValues is the most values that the key may have.
const maxValues = 1000

// values are those that the last sort key has had. Several threads note them at once.
type values struct {
	spec *output.Spec
	// index is the key's place among the columns.
	index  int
	column *output.Column

	mu sync.Mutex
	// held has each value once, and rows gives its row there by its identity.
	held     *vector.Vector
	rows     map[string]int
	identity []byte
}

func newValues(spec *output.Spec) *values {
	index := spec.Keys[len(spec.Keys)-1]
	column := &spec.Columns[index]
	return &values{spec: spec, index: index, column: column, held: vector.New(vector.Column{Type: column.Type}), rows: map[string]int{}}
}

func (v *values) note(columns []*vector.Vector, rows vector.Rows) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, row := range rows {
		if _, known := v.find(columns, int(row)); known {
			continue
		}
		if len(v.rows) == maxValues {
			return fmt.Errorf("output %s: across %s has more than %s values, and each would be a column; narrow the view, or use a coarser key",
				v.spec.Name, v.column.Name, control.Count(maxValues))
		}
		v.held.CopyRow(len(v.rows), columns[v.index], int(row))
		v.rows[string(v.identity)] = len(v.rows)
	}
	return nil
}

// find returns where a line's value is held.
func (v *values) find(columns []*vector.Vector, row int) (held int, known bool) {
	v.identity = bundle.AppendIdentity(v.identity[:0], v.column, columns[v.index], row)
	held, known = v.rows[string(v.identity)]
	return held, known
}

// sorted lists the held rows in the key's order, in which empty is least.
func (v *values) sorted() vector.Rows {
	rows := slices.Clone(vector.FirstRows(len(v.rows)))
	slices.SortFunc(rows, func(x, y uint16) int {
		a, b := int(x), int(y)
		switch emptyA, emptyB := v.held.Empty.Has(a), v.held.Empty.Has(b); {
		case emptyA || emptyB:
			return raw.One[int](emptyB) - raw.One[int](emptyA)
		case v.column.Spanned():
			return keys.Compare(&v.column.Type, v.held.Bytes(a), v.held.Bytes(b))
		}
		return v.held.Int(a).Cmp(v.held.Int(b))
	})
	if v.column.Descending {
		slices.Reverse(rows)
	}
	return rows
}

// heading spells a held value as its column would.
func (v *values) heading(row uint16) string {
	look := v.column.Look()
	return cmp.Or(string(look.Append(nil, v.held, int(row))), output.BlankKey)
}
