package format

import (
	"cmp"
	"context"
	"slices"

	"github.com/onepass/onepass/format/across"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// acrossOpener returns the Opener of an output that has `across`. The pivoted rows, called the grid, are treated as a
// view of their own, so that their columns get totals as any view's do.
func acrossOpener(pl *plan, splitBy *int, opener func(*plan) output.Opener) output.Opener {
	return across.Opener(pl.hasTotal, func(layout across.Layout) output.Opener {
		return func(ctx context.Context, spec output.Spec) (output.File, error) {
			grid := gridPlan(pl, &spec, layout.Origins)
			grid.addHolisticCells(pl, layout, splitBy)
			spec.Levels = len(grid.levels)
			opened, err := opener(grid)(ctx, spec)
			if err != nil || spec.Levels == 0 {
				return opened, err
			}
			t := newTally(grid)
			out := newWriters([]openedOutput{{Sink: opened, showsTotals: true}})
			return &totalledGrid{opened, t, newTotaller(grid, out, t)}, nil
		}
	})
}

// gridPlan makes the plan of that view: a summary whose rows arrive finished, with the grid's columns.
func gridPlan(pl *plan, spec *output.Spec, origins []across.Origin) *plan {
	view := &views.View{Name: pl.view.Name, Kind: views.Summary, Outputs: []views.Output{spec.Output}}
	places := map[across.Origin]int{}
	for i, origin := range origins {
		places[origin] = i
	}
	schema := make(vector.Schema, len(origins))
	for i, origin := range origins {
		c := pl.view.Columns[origin.Column]
		schema[i].Type, c.Area = spec.Columns[i].Type, views.DT
		if origin.Block == across.Keys {
			key := pl.view.Keys[i]
			key.Column = i
			view.Keys = append(view.Keys, key)
		}
		c.Aggregate, c.Subtotal, c.Function, c.Of = gridTotals[c.Aggregate], gridTotals[c.Subtotal], views.NoFunction, nil
		switch {
		case c.Calculate == nil:
		case !pl.hasTotal(origin.Column) || pl.subtotalled(origin.Column):
			c.Calculate = views.Integer(0) // It is never worked out, but still marks the column as an amount.
		default:
			c.Calculate = withColumns(c.Calculate, func(column int) int {
				if key := slices.Index(pl.keys, column); key >= 0 {
					return key
				}
				return places[across.Origin{Column: column, Block: origin.Block}]
			})
		}
		view.Columns = append(view.Columns, c)
	}
	if tree := pl.view.Tree; tree != nil {
		view.Tree = &views.Tree{Label: places[across.Origin{Column: tree.Label, Block: across.Keys}], Depth: places[across.Origin{Column: tree.Depth, Block: across.Keys}]}
	}
	return newPlan(view, schema)
}

// gridTotals says how a column's totals are made from the cells of a grid. A count is summed, so that a column with no
// cells has no total. For a holistic column, Max only shows whether any cell has a value: holisticCell supplies the
// result.
var gridTotals = map[views.Aggregate]views.Aggregate{
	views.Sum: views.Sum, views.Count: views.Sum, views.Min: views.Min, views.Max: views.Max, views.First: views.First, views.Last: views.Last,
	views.CountDistinct: views.Max, views.MiddleTwo: views.Max,
}

// holisticCell is a median or a distinct count on a total line of a grid. The original view has worked the result out
// from the records.
type holisticCell struct {
	// column indexes the grid's columns.
	column int
	// totals is nil if the view has none for the line.
	totals *holisticTotals
	// Row `value` of values is the key value that heads the cell's column. values is nil for the totals on the right.
	values *vector.Vector
	value  int
	counts bool
	// out holds the results, and repeated is room for the key's value in every line.
	out, repeated *vector.Vector
}

// addHolisticCells gives the total lines of a grid the medians and distinct counts of the view that it shows.
func (p *plan) addHolisticCells(of *plan, layout across.Layout, splitBy *int) {
	repeated := vector.New(vector.Column{Type: of.view.Columns[of.keys[len(of.keys)-1]].Type})
	for depth := range p.levels {
		// In a split output, a total line covers the same records as the view's own line only if split_by is among its keys.
		whole := splitBy == nil || slices.Contains(of.keys[:depth], *splitBy)
		for column, origin := range layout.Origins {
			how := of.view.Columns[origin.Column].Subtotal
			if !how.Holistic() {
				continue
			}
			cell := holisticCell{column: column, counts: how == views.CountDistinct, out: vector.New(p.schema[column]), repeated: repeated}
			candidates := of.levels[depth].holistic
			if origin.Block < len(layout.Blocks) {
				candidates, cell.values, cell.value = of.levels[depth].byValue, layout.Values, int(layout.Blocks[origin.Block])
			}
			if i := slices.IndexFunc(candidates, func(h *holisticTotals) bool { return h.column == origin.Column }); i >= 0 && whole {
				cell.totals = candidates[i]
			}
			p.levels[depth].cells = append(p.levels[depth].cells, cell)
		}
	}
}

// fill sets the cell on some total lines, whose first depth columns are their keys. The cell stays empty if all the
// cells above it are empty.
func (c *holisticCell) fill(lines *vector.Batch, depth int) {
	empty := lines.Columns[c.column].Empty
	lines.Columns[c.column] = c.out
	if c.totals == nil {
		c.out.Empty = lines.Rows.Mask()
		return
	}
	keys := slices.Clone(lines.Columns[:depth])
	if c.values != nil {
		c.repeated.Reset()
		for _, row := range lines.Rows {
			c.repeated.CopyRow(int(row), c.values, c.value)
		}
		keys = append(keys, c.repeated)
	}
	c.totals.fill(keys, lines.Rows, c.out, c.counts)
	c.out.Empty.Add(&empty)
}

// withColumns returns a copy of an expression that reads other columns.
func withColumns(e *views.Expr, place func(column int) int) *views.Expr {
	copies := map[*views.Expr]*views.Expr{}
	for part := range e.Parts() {
		copies[part] = new(*part)
	}
	for _, c := range copies {
		c.Args = slices.Clone(c.Args)
		for i, arg := range c.Args {
			c.Args[i] = copies[arg]
		}
		if c.Op == views.OpColumn {
			c.Column, c.Type.Optional = place(c.Column), true
		}
	}
	return copies[e]
}

// totalledGrid is a file, and its one writer, that adds total lines to the rows of a grid.
type totalledGrid struct {
	file     output.File
	tally    *tally
	totaller *totaller
}

func (g *totalledGrid) Writer() vector.Writer        { return g }
func (g *totalledGrid) Begin(unit vector.Unit) error { return g.totaller.out.Begin(unit) }
func (g *totalledGrid) Write(b *vector.Batch) error  { return g.totaller.write(b) }
func (g *totalledGrid) End() error                   { return g.totaller.out.End() }

func (g *totalledGrid) Close() (output.Result, error) {
	t := g.totaller
	if err := cmp.Or(t.finish(1, t.open), g.tally.footing.check(t.plan)); err != nil {
		return output.Result{}, err
	}
	result, err := g.file.Close()
	result.Events = append(result.Events, g.tally.events(t.plan.view.Name)...)
	return result, err
}
