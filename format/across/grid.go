package across

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/vector"
)

// maxColumns is the most columns that a grid may have, which is also Excel's limit.
const maxColumns = 1 << 14

// grid is the output.TotalWriter that takes the view's lines, and writes a line for each group of the other keys.
type grid struct {
	vector.Writer
	ctx     context.Context
	spec    output.Spec
	origins []Origin
	values  *values
	// blocks has the grid's columns for each held value; side has those of the keys, and right those of the totals.
	blocks      []span
	side, right span

	batch vector.Batch
	// count is the lines that the batch has. The last may get more cells.
	count int
	// lines counts the lines of the grid, and placed the view's rows in them.
	lines, placed int64
}

// span is some neighbouring columns of the grid.
type span struct{ from, to int }

func (f *file) newGrid() (*grid, error) {
	g := &grid{ctx: f.ctx, spec: f.spec, values: f.values, blocks: make([]span, len(f.values.rows))}
	g.spec.Columns, g.spec.Keys, g.spec.Across, g.spec.Memory = nil, nil, false, f.spec.Memory/2
	add := func(block int, columns []int, heading func(*output.Column) string) span {
		from := len(g.origins)
		for _, index := range columns {
			c := f.spec.Columns[index]
			if block != Keys {
				c.Heading, c.Optional = heading(&c), true
			}
			g.origins, g.spec.Columns = append(g.origins, Origin{index, block}), append(g.spec.Columns, c)
		}
		return span{from, len(g.origins)}
	}
	side := f.spec.Keys[:len(f.spec.Keys)-1]
	g.side = add(Keys, side, nil)
	for k := range side {
		g.spec.Keys = append(g.spec.Keys, k)
	}

	// Hidden columns come too, since a total may be calculated from them.
	var cells, totals []int
	shown := 0
	for i, c := range f.spec.Columns {
		if slices.Contains(f.spec.Keys, i) {
			continue
		}
		cells = append(cells, i)
		if f.spec.Levels > 0 && f.totalled(i) {
			totals = append(totals, i)
		}
		if !c.Hidden {
			shown++
		}
	}
	if n := len(side) + len(cells)*len(g.blocks) + len(totals); n > maxColumns {
		return nil, fmt.Errorf("output %s: across %s would make %s columns, and the limit is %s; narrow the view, or give it fewer columns",
			f.spec.Name, f.values.column.Name, control.Count(n), control.Count(maxColumns))
	}
	headed := func(alone, after string) func(*output.Column) string {
		return func(c *output.Column) string {
			if shown == 1 {
				return alone
			}
			return c.Label() + " " + after
		}
	}
	for block, row := range f.values.sorted() {
		heading := f.values.heading(row)
		g.blocks[row] = add(block, cells, headed(heading, heading))
	}
	g.right = add(len(g.blocks), totals, headed("Total", "total"))
	if !slices.ContainsFunc(g.spec.Columns, func(c output.Column) bool { return !c.Hidden }) {
		add(len(g.blocks), cells, (*output.Column).Label) // There are no rows, and a file needs a heading.
	}

	g.batch.Shared = new([vector.Size]uint8)
	for _, c := range g.spec.Columns {
		g.batch.Columns = append(g.batch.Columns, vector.New(vector.Column{Type: c.Type}))
	}
	return g, nil
}

func (g *grid) Write(b *vector.Batch) error { return g.WriteLines(b, nil) }

func (g *grid) WriteLines(b *vector.Batch, levels *output.Levels) error {
	sideKeys := len(g.spec.Keys)
	for _, row := range b.Rows {
		switch level := output.LevelOf(levels, row); {
		case int(level) == sideKeys:
			g.fill(g.right, b, row)
		case level == output.Row:
			if g.lines == 0 || int(b.Shared[row]) < sideKeys {
				if err := g.newLine(b.Shared[row]); err != nil {
					return err
				}
				g.fill(g.side, b, row)
			}
			held, _ := g.values.find(b.Columns, int(row))
			g.fill(g.blocks[held], b, row)
			g.placed++
		}
	}
	return context.Cause(g.ctx)
}

// newLine starts a line whose cells are all empty.
func (g *grid) newLine(shared uint8) error {
	// Lines are long, so a batch has fewer of them the more cells they have.
	const batchCells = 1 << 17
	if g.count == min(vector.Size, batchCells/len(g.origins)) {
		if err := g.flush(); err != nil {
			return err
		}
	}
	for _, v := range g.batch.Columns {
		v.SetEmpty(g.count)
	}
	g.batch.Shared[g.count] = shared
	g.count++
	g.lines++
	return nil
}

// fill copies some cells of the current line from a line of the view.
func (g *grid) fill(columns span, from *vector.Batch, row uint16) {
	for i := columns.from; i < columns.to; i++ {
		v := g.batch.Columns[i]
		v.Empty.Clear(g.count - 1)
		v.CopyRow(g.count-1, from.Columns[g.origins[i].Column], int(row))
	}
}

func (g *grid) flush() error {
	if g.count == 0 {
		return nil
	}
	g.batch.Rows, g.count = vector.FirstRows(g.count), 0
	err := g.Writer.Write(&g.batch)
	for _, v := range g.batch.Columns {
		v.Reset()
	}
	return err
}

func (g *grid) End() error { return cmp.Or(g.flush(), g.Writer.End()) }
