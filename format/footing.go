package format

import (
	"fmt"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/vector"
)

// footing checks a view's totals as an auditor would: at every level, the total
// lines of a summed column must come to the same as the rows that are shown.
// The control totals cannot see to that, since they are taken before the rows
// are filtered and totalled.
type footing struct {
	// columns lists the columns that total lines sum. Each list of sums below has one entry for each.
	columns []int
	rows    []aggregate.ControlTotal
	// roots are the sums of those rows that are the roots of a tree.
	roots  []aggregate.ControlTotal
	levels [][]aggregate.ControlTotal
}

func newFooting(p *plan) (f footing) {
	for _, l := range p.levels {
		f.columns = l.summed // the same at every level
		f.levels = append(f.levels, make([]aggregate.ControlTotal, len(f.columns)))
	}
	f.rows = make([]aggregate.ControlTotal, len(f.columns))
	f.roots = make([]aggregate.ControlTotal, len(f.columns))
	return f
}

func (f *footing) addRows(columns []*vector.Vector, rows vector.Rows) { f.addTo(f.rows, columns, rows) }

func (f *footing) addTotals(depth int, columns []*vector.Vector, lines vector.Rows) {
	f.addTo(f.levels[depth], columns, lines)
}

func (f *footing) addTo(sums []aggregate.ControlTotal, columns []*vector.Vector, lines vector.Rows) {
	if len(lines) == 0 {
		return
	}
	for i, column := range f.columns {
		sums[i].Add(columns[column], lines)
	}
}

func (f *footing) merge(other *footing) {
	mergeTotals(f.rows, other.rows)
	mergeTotals(f.roots, other.roots)
	for depth, sums := range f.levels {
		mergeTotals(sums, other.levels[depth])
	}
}

func (f *footing) check(p *plan) error {
	for depth, sums := range f.levels {
		counted, what := f.rows, "rows"
		if p.levels[depth].rootsOnly {
			counted, what = f.roots, "roots"
		}
		for i, sum := range sums {
			if sum == counted[i] || p.levels[depth].dropped {
				continue
			}
			lines := "its grand total is"
			if depth > 0 {
				lines = "its totals by " + p.view.Columns[p.keys[depth-1]].Name + " come to"
			}
			c := &p.view.Columns[f.columns[i]]
			return fmt.Errorf("out of balance: view %s: column %s: its %s come to %s, and %s %s",
				p.view.Name, c.Name, what, counted[i].Decimal(c.Type.Scale), lines, sum.Decimal(c.Type.Scale))
		}
	}
	return nil
}
