package aggregate

import "slices"

// grid has a row of cells for each group.
type grid struct {
	cells []int64
	// blank is the row of a new group.
	blank []int64
}

// place gives a column the next cells of each row.
func (g *grid) place(c Column, blank []int64) column {
	g.blank = append(g.blank, blank...)
	return column{Column: c, grid: g, cell: len(g.blank) - len(blank)}
}

// cells returns the column's cells from those of a group on. The next group's are stride further.
func (c *column) cells(group int) []int64 { return c.grid.cells[group*c.stride()+c.cell:] }

func (c *column) stride() int { return len(c.grid.blank) }

func (g *grid) grow(rows int) {
	from := len(g.cells)
	g.cells = extend(g.cells, rows*len(g.blank))
	fresh := g.cells[from:]
	for n := copy(fresh, g.blank); n < len(fresh); n *= 2 {
		copy(fresh[n:], fresh[:n])
	}
}

func (g *grid) keepFrom(row int) { g.cells = append(g.cells[:0], g.cells[row*len(g.blank):]...) }

// extend lengthens s by n elements, which may hold anything. It doubles, where
// append would copy a large table many times over.
func extend[T any](s []T, n int) []T {
	if len(s)+n > cap(s) {
		s = slices.Grow(s, max(n, len(s)))
	}
	return s[:len(s)+n]
}
