package extract

import (
	"strings"

	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// repeats counts the records of a merged reference file that have the key and the start of an earlier one.
type repeats struct {
	count int64
	// starts are those of the records so far that have the current key.
	starts map[string]bool
}

// countRepeats takes the reference's next rows, before lastReference moves on to them.
func (g *merger) countRepeats(columns []*vector.Vector, rows vector.Rows) {
	if g.spec.Duplicates != views.FirstDuplicate && g.spec.Duplicates != views.LastDuplicate {
		return
	}
	if g.repeats.starts == nil {
		g.repeats.starts = map[string]bool{}
	}
	before := firstKey(&g.lastReference)
	for _, row := range rows {
		key := keyAt{columns, int(row)}
		if before.columns == nil || g.order(before, key) != 0 {
			clear(g.repeats.starts)
		}
		start := g.startOf(key)
		if g.repeats.starts[start] {
			g.repeats.count++
		}
		g.repeats.starts[start], before = true, key
	}
}

// startOf spells the first bound of a record's dates, and of its range, where it has them.
func (g *merger) startOf(record keyAt) string {
	var parts []string
	column := len(g.spec.Keys)
	for _, bounds := range [][2]bool{{g.spec.DateFrom, g.spec.DateTo}, {g.spec.RangeFrom, g.spec.RangeTo}} {
		if bounds[0] || bounds[1] {
			parts = append(parts, record.columns[column].Show(g.schema[column].Type, record.row))
			column++
		}
		if bounds[0] && bounds[1] {
			column++
		}
	}
	return strings.Join(parts, " ")
}
