package report

import (
	"cmp"
	"slices"
	"sync"

	"github.com/onepass/onepass/format/output"
)

// widest is the most that values can widen a column. A longer one pushes the
// rest of its own line along, rather than pad every other line of the report.
const widest = 250

// widths are the most places that each column's cells, and each level's labels, have needed.
type widths struct{ cells, labels []int }

func (f *file) newWidths() widths {
	all := make([]int, len(f.columns)+f.spec.Levels)
	return widths{all[:len(f.columns)], all[len(f.columns):]}
}

func (w widths) widen(other widths) {
	for i, width := range other.cells {
		w.cells[i] = max(w.cells[i], min(width, widest))
	}
	for level, width := range other.labels {
		w.labels[level] = max(w.labels[level], min(width, widest))
	}
}

var cellLists = sync.Pool{New: func() any { return new(cellList) }}

// measure returns the widths that one frame needs.
func (f *file) measure(lines frame) widths {
	w, cells, stride := f.newWidths(), cellLists.Get().(*cellList), len(f.columns)
	defer cellLists.Put(cells)
	cells.split(lines.cells)
	for i := range f.columns {
		c, most, starts := &f.columns[i], 0, cells.starts
		// No cell up to this many bytes, its end included, can be wider than the widest so far.
		safe := uint32(0)
		for at := i; at < len(starts)-1; at += stride {
			if starts[at+1]-starts[at] > safe {
				most = max(most, c.width(cells.cell(at)))
				safe = uint32(most-c.mostAdded(most)) + 1
			}
		}
		w.cells[i] = most
	}
	for n, line := range lines.lines {
		if isRow(line) {
			continue
		}
		l, width := &f.labels[line], 0
		if l.key >= 0 {
			width = cmp.Or(f.columns[l.key].width(cells.cell(n*stride+l.key)), len(output.BlankKey))
		}
		w.labels[line] = max(w.labels[line], len(l.words)+width)
	}
	return w
}

// mostAdded bounds the places that printing adds to a cell of some length.
func (c *column) mostAdded(length int) int {
	switch {
	case c.commas:
		return max(length-c.fraction-1, 0) / 3
	case c.signFollows:
		return min(length, 1)
	}
	return 0
}

// label is how the totals of a level are named.
type label struct {
	words string
	// key is the shown column whose value follows the words, or -1.
	key int
}

func (f *file) newLabel(level int) label {
	if level == grandTotal {
		return label{output.GrandTotal, -1}
	}
	key := slices.IndexFunc(f.columns, func(c column) bool { return c.index == f.spec.Keys[level-1] })
	if key < 0 {
		return label{"Total", key}
	}
	return label{"Total ", key}
}
