package aggregate

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
	"github.com/onepass/onepass/views"
)

// open gives each new group, from first on, the value of its first row.
func (t *Table) open(c *column, first int, heads vector.Rows, v *vector.Vector) {
	if len(heads) == 0 {
		return
	}
	cells, stride := c.cells(first), c.stride()
	switch {
	case c.spans():
		c.text.open(cells, stride, heads, v)
	case c.Spanned():
		for i, row := range heads {
			cells[i*stride] = int64(v.Code[row%vector.Size])
		}
	case t.needsWide(c, v):
		for i, row := range heads {
			c.wide[first+i] = widen(v.Int(int(row)))
		}
	default:
		for i, row := range heads {
			cells[i*stride] = v.Low[row%vector.Size]
		}
	}
	if c.filled != nil {
		for i, row := range heads {
			c.filled[first+i] = !v.Empty.Has(int(row))
		}
	}
}

// needsWide reports whether a column of picked numbers has outgrown its cells,
// and moves them out when it first does.
func (t *Table) needsWide(c *column, v *vector.Vector) bool {
	if c.wide == nil && v.Form == vector.Wide {
		c.wide = make([]int192, t.groups)
		for g := range c.wide {
			c.wide[g] = widen(value.Int(c.cells(g)[0]))
		}
	}
	return c.wide != nil
}

// pick offers each row's value to its group. Those from old on are new.
func (t *Table) pick(c *column, old int, rows vector.Rows, groups []int32, v *vector.Vector) {
	if v.Empty.Any() {
		if t.filtered == nil {
			t.filtered = new(selection)
		}
		rows, groups = t.filtered.without(&v.Empty, rows, groups)
	}
	if len(rows) == 0 {
		return
	}
	if c.Spanned() || c.Func == views.First || t.needsWide(c, v) {
		t.pickEach(c, old, rows, groups, v)
		return
	}
	cells, stride, low := c.cells(0), c.stride(), v.Low
	switch c.Func {
	case views.Min:
		raise(cells, stride, rows, groups, low, -1)
	case views.Max:
		raise(cells, stride, rows, groups, low, 0)
	default:
		for i, g := range groups[:len(rows)] {
			cells[int(g)*stride] = low[rows[i]%vector.Size]
		}
	}
	if c.filled != nil {
		for _, g := range groups {
			c.filled[g] = true
		}
	}
}

// raise keeps each group's greatest value, or with a mirror of -1 its least. A new
// one is rare, so the branch is foreseen and rows of one group do not wait on each other.
//
//go:noinline
func raise(cells []int64, stride int, rows vector.Rows, groups []int32, low numbers, mirror int64) {
	for i, g := range groups[:len(rows)] {
		if cell, n := &cells[int(g)*stride], low[rows[i]%vector.Size]; n^mirror > *cell^mirror {
			*cell = n
		}
	}
}

func (s *selection) without(empty *vector.Mask, rows vector.Rows, groups []int32) (vector.Rows, []int32) {
	n := 0
	for i, row := range rows {
		s.rows[n], s.groups[n] = row, groups[i]
		if !empty.Has(int(row)) {
			n++
		}
	}
	return s.rows[:n], s.groups[:n]
}

// pickEach is pick for the values that have no loop of their own.
func (t *Table) pickEach(c *column, next int, rows vector.Rows, groups []int32, v *vector.Vector) {
	wide := !c.Spanned() && t.needsWide(c, v)
	if v.Dictionary != nil && (c.Func == views.Min || c.Func == views.Max) {
		v.Dictionary.Prefetch(v.Code, rows)
	}
	for i, g := range groups {
		row, cells := int(rows[i]), c.cells(int(g))
		vacant := int(g) == next
		if vacant {
			next++
		}
		if c.filled != nil {
			vacant, c.filled[g] = !c.filled[g], true
		}
		if !vacant && !c.prefers(v, row, cells, g) {
			continue
		}
		switch {
		case c.spans():
			c.text.replace(cells, v.Bytes(row))
		case c.Spanned():
			cells[0] = int64(v.Code[row])
		case wide:
			c.wide[g] = widen(v.Int(row))
		default:
			cells[0] = v.Low[row]
		}
	}
	if c.text.wasted > len(c.text.data)/2+8*t.groups {
		t.compact(c)
	}
}

// prefers reports whether a row's value should replace the one that a group holds.
func (c *column) prefers(v *vector.Vector, row int, cells []int64, g int32) bool {
	if c.Func == views.First || c.Func == views.Last {
		return c.Func == views.Last
	}
	var order int
	switch {
	case c.spans():
		order = keys.Compare(&c.Type, v.Bytes(row), c.text.bytes(cells))
	case c.Spanned():
		order = keys.Compare(&c.Type, v.Bytes(row), c.Dictionary.Bytes(int32(cells[0])))
	default:
		order = v.Int(row).Cmp(c.wide[g].low128())
	}
	return order < 0 && c.Func == views.Min || order > 0 && c.Func == views.Max
}
