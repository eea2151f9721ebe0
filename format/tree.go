package format

import (
	"slices"

	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// In a view that is sorted by a tree, an amount is in the row of its node and in that of every node
// above. So a total line over several nodes counts only the rows of roots.

// countsRoots reports whether the total lines over some keys count only the roots.
func (p *plan) countsRoots(keys []int) bool {
	return p.view.Tree != nil && !slices.Contains(keys, p.view.Tree.Depth)
}

// takesRootsOnly reports whether, on such a line, a column leaves out the rows that are not roots. A running sum does
// not: its total is still the last row's value.
func (p *plan) takesRootsOnly(column int) bool {
	c := &p.view.Columns[column]
	return c.Subtotal != views.NoAggregate && (c.Function == views.NoFunction || c.Subtotal == views.Sum)
}

// rootsAmong appends to roots the listed rows that are roots.
func (p *plan) rootsAmong(roots vector.Rows, columns []*vector.Vector, rows vector.Rows) vector.Rows {
	depths := columns[p.view.Tree.Depth].Low
	for _, row := range rows {
		if depths[row] <= 1 {
			roots = append(roots, row)
		}
	}
	return roots
}

// emptyBeneathRoots replaces the totalled columns of a level's batch by copies in which only the roots have values.
func (t *totaller) emptyBeneathRoots(depth int, from, projected *vector.Batch) {
	p := t.plan
	t.roots = p.rootsAmong(t.roots[:0], from.Columns, projected.Rows)
	others := projected.Rows.Mask()
	others.Remove(new(t.roots.Mask()))
	for i, column := range p.levels[depth].columns {
		if !p.takesRootsOnly(column) {
			continue
		}
		if t.ofRoots[[2]int{depth, i}] == nil {
			t.ofRoots[[2]int{depth, i}] = vector.New(p.schema[column])
		}
		v := t.ofRoots[[2]int{depth, i}]
		v.Reset()
		v.CopyRows(t.roots, from.Columns[column], t.roots)
		for row := range others.All() {
			v.SetEmpty(row)
		}
		projected.Columns[i] = v
	}
}

// keepRoots adds a step that drops every row that is not a root. The depth column is not needed after that.
func (r *route) keepRoots() {
	r.then(func(_ *tally, next vector.Writer) vector.Writer {
		var roots vector.Rows
		return batchStep{next, func(b *vector.Batch) error {
			roots = r.plan.rootsAmong(roots[:0], b.Columns, b.Rows)
			b.Rows, b.Shared = roots, nil
			return nil
		}}
	})
	r.forget(r.plan.view.Tree.Depth)
}
