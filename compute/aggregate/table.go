// Package aggregate makes the values of a group's rows into one: sums, counts,
// least, greatest, first and last values.
//
// A Table takes rows whose groups the caller has numbered; Runs takes sorted
// rows. What either gives out can be added to another in the same way, so partial
// results combine as rows do. Empty values are skipped, and a group that has no
// others gives empty, or 0 for a Count. Sums are exact, and an error past 38
// digits. Nothing here is safe for several threads.
package aggregate

import (
	"math"

	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Key keeps what the group's first row holds, even if that is empty.
const Key = views.NoAggregate

// Column describes the values that go in. Results have the same type and dictionary.
type Column struct {
	vector.Column
	Func views.Aggregate
	// Name is for messages.
	Name string
}

// Table holds the results so far of groups numbered from 0.
type Table struct {
	columns []column
	// Adding to a group touches one cache line of totals, where the sums come
	// first. What only a group's first row sets is kept out of the way.
	totals, firsts grid
	sums           []int
	groups         int

	filtered *selection
}

// column is a Column and what its groups hold apart from their cells.
type column struct {
	Column
	grid *grid
	cell int
	// filled says which groups have a value. It is nil while all have.
	filled []bool
	// wide is nil until a number outgrows its cell.
	wide []int192
	text textHeap
}

// selection has room for some rows of a batch and their groups.
type selection struct {
	rows   [vector.Size]uint16
	groups [vector.Size]int32
}

// New returns a table with no groups.
func New(columns []Column) *Table {
	t := &Table{columns: make([]column, len(columns))}
	for i, c := range columns {
		if c.summed() {
			t.columns[i] = t.totals.place(c, []int64{bias})
			t.sums = append(t.sums, i)
		}
	}
	for i, c := range columns {
		if c.Func == Key {
			t.columns[i] = t.firsts.place(c, c.start())
		} else if !c.summed() {
			t.columns[i] = t.totals.place(c, c.start())
		}
	}
	for len(t.totals.blank) > 2 && len(t.totals.blank)%together != 0 {
		t.totals.blank = append(t.totals.blank, 0)
	}
	return t
}

func (c *Column) summed() bool { return c.Func == views.Sum || c.Func == views.Count }

// spans reports whether the column's groups hold text rather than a code or a number.
func (c *Column) spans() bool { return c.Spanned() && c.Dictionary == nil }

// start returns the cells of a group that has picked no value yet.
func (c *Column) start() []int64 {
	switch {
	case c.spans():
		return []int64{0, 0}
	case c.Spanned():
		return []int64{0}
	case c.Func == views.Min:
		return []int64{math.MaxInt64}
	case c.Func == views.Max:
		return []int64{math.MinInt64}
	}
	return []int64{0}
}

// Len returns the number of groups.
func (t *Table) Len() int { return t.groups }

// Memory returns the bytes that the groups take.
func (t *Table) Memory() int64 {
	n := 8 * (len(t.totals.cells) + len(t.firsts.cells))
	for i := range t.columns {
		c := &t.columns[i]
		n += len(c.filled) + 24*len(c.wide) + len(c.text.data)
	}
	return int64(n)
}

// Add adds rows[i] of values, which has a vector for each column, to groups[i].
// New groups must be numbered in the order of their first rows, and total is how
// many there are with them.
func (t *Table) Add(rows vector.Rows, groups []int32, total int, values []*vector.Vector) {
	groups = groups[:len(rows)]
	old := t.groups
	var heads vector.Rows
	if total > old {
		heads = t.firstRows(rows, groups, new([vector.Size]uint16))
		t.grow(total)
	}
	// Summing prefetches the groups, so it goes first.
	t.sum(rows, groups, values)
	for i := range t.columns {
		c, v := &t.columns[i], values[i]
		if c.Func == Key && total == old {
			continue
		}
		if c.filled == nil && c.Func != views.Count && v.Empty.Any() {
			c.filled = make([]bool, total, total+1)
			for g := range old {
				c.filled[g] = true
			}
		}
		switch {
		case c.Func == Key || c.Func == views.First && c.filled == nil:
			t.open(c, old, heads, v)
		case !c.summed():
			t.pick(c, old, rows, groups, v)
		case c.filled != nil:
			for j, row := range rows {
				if !v.Empty.Has(int(row)) {
					c.filled[groups[j]] = true
				}
			}
		}
	}
}

// firstRows lists the first row of each new group, in heads.
func (t *Table) firstRows(rows vector.Rows, groups []int32, heads *[vector.Size]uint16) vector.Rows {
	n, old := uint(0), uint(t.groups)
	for i, g := range groups {
		heads[n%vector.Size] = rows[i]
		if uint(g) == old+n {
			n++
		}
	}
	return heads[:n]
}

func (t *Table) grow(total int) {
	added := total - t.groups
	t.groups = total
	t.totals.grow(added)
	t.firsts.grow(added)
	for i := range t.columns {
		c := &t.columns[i]
		if c.filled != nil {
			c.filled = extend(c.filled, added)
			clear(c.filled[total-added:])
		}
		if c.wide != nil {
			c.wide = extend(c.wide, added)
			clear(c.wide[total-added:])
		}
	}
}

// Reset removes every group.
func (t *Table) Reset() {
	t.groups = 0
	t.totals.cells = t.totals.cells[:0]
	t.firsts.cells = t.firsts.cells[:0]
	for i := range t.columns {
		c := &t.columns[i]
		c.filled, c.wide = nil, nil
		c.text.reset()
	}
}

// keepLast removes every group but the last, which becomes group 0.
func (t *Table) keepLast() {
	last := t.groups - 1
	t.groups = 1
	t.totals.keepFrom(last)
	t.firsts.keepFrom(last)
	for i := range t.columns {
		c := &t.columns[i]
		if c.filled != nil {
			c.filled = append(c.filled[:0], c.filled[last])
		}
		if c.wide != nil {
			c.wide = append(c.wide[:0], c.wide[last])
		}
		if c.spans() {
			t.compact(c)
		}
	}
}

// Vectors returns vectors that Read can fill.
func (t *Table) Vectors() []*vector.Vector {
	vectors := make([]*vector.Vector, len(t.columns))
	for i := range t.columns {
		vectors[i] = vector.New(t.columns[i].Column.Column)
	}
	return vectors
}

// Read puts the results of n groups, from first on, in the first n rows of dst.
func (t *Table) Read(dst []*vector.Vector, first, n int) error {
	if n == 0 {
		return nil
	}
	for i := range t.columns {
		c, v := &t.columns[i], dst[i]
		cells, stride := c.cells(first), c.stride()
		v.Reset()
		switch {
		case c.summed():
			if err := c.readSums(v, cells, stride, first, n); err != nil {
				return err
			}
		case c.spans():
			c.text.read(v, cells, stride, n)
		case c.Spanned():
			for row := range v.Code[:n] {
				v.Code[row] = int32(cells[row*stride])
			}
		case c.wide != nil:
			for row, w := range c.wide[first:][:n] {
				v.SetInt(row, w.low128())
			}
		default:
			for row := range v.Low[:n] {
				v.Low[row] = cells[row*stride]
			}
		}
		if c.filled != nil {
			for row, filled := range c.filled[first:][:n] {
				if !filled {
					v.SetEmpty(row)
				}
			}
		}
	}
	return nil
}
