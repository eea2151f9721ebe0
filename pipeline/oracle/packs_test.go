package oracle

import (
	"cmp"
	"slices"
	"strings"

	"github.com/onepass/onepass/pipeline"
)

// addPack may make the view one of exceptions, and give a summary two outputs with its last key across.
func (v *view) addPack(d dice) {
	if v.assert == nil && d.chance(8) {
		v.exceptions = pick(d, "warn", "warn", "warn", "fail")
	}
	v.across = v.isSummary && len(v.keys()) > 0 && len(v.cells()) > 0 && d.chance(30)
}

// cells are the columns that across gives each value.
func (v *view) cells() []*column {
	return slices.DeleteFunc(slices.Clone(v.columns), func(c *column) bool { return c.sort != "" || c.hidden })
}

func (v *view) acrossOutputs() []string {
	if !v.across {
		return nil
	}
	keys := v.keys()
	across := "across: " + keys[len(keys)-1].name
	return []string{
		mapping{"format: csv", "formulas: keep", "path: " + v.name + ".grid", across}.String(),
		mapping{"format: report", "path: " + v.name + ".pages", across}.String(),
	}
}

// grid is a view's rows with its last key across.
type grid struct {
	*finished
	side []*column
	key  *column
	// values has a row with each value of the key, in the key's order.
	values [][]value
	// totals has the numbers that each total line of the report must show.
	totals [][]string
}

func (f *finished) newGrid() *grid {
	keys := f.keys()
	g := &grid{finished: f, side: keys[:len(keys)-1], key: keys[len(keys)-1]}
	g.values = slices.SortedStableFunc(slices.Values(f.shown), g.byKey)
	g.values = slices.CompactFunc(g.values, func(a, b []value) bool { return g.byKey(a, b) == 0 })
	f.doubtful = f.doubtful || len(g.values) > 1000 // The limit has a test of its own.
	if len(g.side) > 0 && len(f.shown) > 0 && f.totalLines() != nil {
		g.addTotals(f.shown, 0)
	}
	return g
}

func (g *grid) byKey(a, b []value) int { return g.order([]*column{g.key}, a, b) }

// having picks the rows that have the same value of the key as another.
func (g *grid) having(rows [][]value, other []value) [][]value {
	return slices.DeleteFunc(slices.Clone(rows), func(row []value) bool { return g.byKey(row, other) != 0 })
}

func (g *grid) addTotals(rows [][]value, depth int) {
	if depth+1 < len(g.side) {
		for _, group := range g.groups(g.side[depth:depth+1], rows) {
			g.addTotals(group, depth+1)
		}
	}
	var numbers []string
	add := func(rows [][]value) {
		total := g.totalRow(rows, g.side[:depth])
		for _, c := range g.cells() {
			if total[c.index].n != nil {
				numbers = append(numbers, c.shown(total[c.index]))
			}
		}
	}
	for _, other := range g.values {
		if some := g.having(rows, other); len(some) > 0 {
			add(some)
		}
	}
	add(rows)
	g.totals = append(g.totals, numbers)
}

func (g *grid) csv() string {
	var b strings.Builder
	line := func(cells []string) {
		for i, cell := range cells {
			if strings.ContainsAny(cell, `,"`) {
				cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
		}
		b.WriteString(cmp.Or(strings.Join(cells, ","), `""`) + "\n")
	}
	var headings []string
	for _, c := range g.side {
		headings = append(headings, cmp.Or(c.heading, c.name))
	}
	for _, other := range g.values {
		for _, c := range g.cells() {
			heading := cmp.Or(g.key.shown(other[g.key.index]), "(blank)")
			if len(g.cells()) > 1 {
				heading = cmp.Or(c.heading, c.name) + " " + heading
			}
			headings = append(headings, heading)
		}
	}
	if headings == nil {
		for _, c := range g.cells() {
			headings = append(headings, cmp.Or(c.heading, c.name))
		}
	}
	line(headings)
	for _, group := range g.groups(g.side, g.shown) {
		var cells []string
		for _, c := range g.side {
			cells = append(cells, c.shown(group[0][c.index]))
		}
		for _, other := range g.values {
			found := g.having(group, other)
			for _, c := range g.cells() {
				if cells = append(cells, ""); len(found) > 0 {
					cells[len(cells)-1] = c.shown(found[0][c.index])
				}
			}
		}
		line(cells)
	}
	return b.String()
}

func (t *trial) checkGrid(g *grid, outputs map[string]string) {
	t.sameLines(g.name+".grid", outputs[g.name+".grid"], g.csv())
	t.checkTotals(g.name+".pages", g.totals, outputs[g.name+".pages"])
}

// hasExceptions reports whether some view of exceptions at that level has rows.
func (t *trial) hasExceptions(level string) bool {
	return slices.ContainsFunc(t.finished, func(f *finished) bool { return f.exceptions == level && len(f.shown) > 0 })
}

// exitCode is that of a run that publishes.
func (t *trial) exitCode() int {
	if len(t.rejects) > 0 || t.hasExceptions("warn") {
		return pipeline.ExitWarnings
	}
	return pipeline.ExitDone
}
