package format

import (
	"slices"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// openGroups has, for each level, the totals so far of the group that the last row belongs to.
type openGroups struct {
	levels []*aggregate.Runs
	// started is set once there has been a row.
	started bool
}

func newOpenGroups(p *plan) openGroups {
	var g openGroups
	for depth, l := range p.levels {
		g.levels = append(g.levels, aggregate.NewRuns(l.aggregates, depth))
	}
	return g
}

func (g *openGroups) discard() error {
	g.started = false
	for _, runs := range g.levels {
		if _, err := runs.Close(); err != nil {
			return err
		}
	}
	return nil
}

// totaller is one thread's way to the outputs: it writes rows, and a total line wherever a group ends.
type totaller struct {
	plan    *plan
	out     writers
	footing *footing
	open    openGroups
	// ended has, for each level, the lines of the groups that the current batch ends.
	ended       []vector.Batch
	calculators []*calculator
	weaver      *weaver
	// own and spare serve preview and overtake.
	own, spare openGroups
	previews   []preview
	projected  vector.Batch
	// roots and ofRoots, by level and column, are room for what a tree's totals count.
	roots   vector.Rows
	ofRoots map[[2]int]*vector.Vector
}

func newTotaller(p *plan, out writers, counts *tally) *totaller {
	t := &totaller{
		plan:     p,
		out:      out,
		footing:  &counts.footing,
		open:     newOpenGroups(p),
		own:      newOpenGroups(p),
		spare:    newOpenGroups(p),
		ofRoots:  map[[2]int]*vector.Vector{},
		previews: make([]preview, len(p.levels)),
	}
	if len(p.levels) == 0 {
		return t
	}
	// A total line is empty but for the columns that its level supplies.
	empty := p.schema.Vectors()
	for _, v := range empty {
		v.Empty = vector.FirstMask(vector.Size)
	}
	for _, l := range p.levels {
		lines := vector.Batch{Columns: slices.Clone(empty)}
		for _, h := range l.holistic {
			lines.Columns[h.column] = vector.New(p.schema[h.column])
		}
		t.ended = append(t.ended, lines)
		t.calculators = append(t.calculators, newCalculator(p, l.stage, counts))
	}
	t.weaver = newWeaver(p, t.ended, out.totalled, t.footing)
	return t
}

// project returns the columns of a batch that a level takes in.
func (t *totaller) project(depth int, b *vector.Batch, rows vector.Rows) *vector.Batch {
	t.projected = vector.Batch{Rows: rows, Columns: t.projected.Columns[:0], Shared: b.Shared}
	for _, column := range t.plan.levels[depth].columns {
		t.projected.Columns = append(t.projected.Columns, b.Columns[column])
	}
	if t.plan.levels[depth].rootsOnly {
		t.emptyBeneathRoots(depth, b, &t.projected)
	}
	return &t.projected
}

func (t *totaller) write(b *vector.Batch) error {
	if len(t.ended) == 0 {
		return t.out.Write(b)
	}
	if err := t.out.flat.Write(b); err != nil {
		return err
	}
	for depth, runs := range t.open.levels {
		groups, err := runs.Add(t.project(depth, b, b.Rows))
		if err != nil {
			return err
		}
		if err := t.prepare(depth, groups); err != nil {
			return err
		}
	}
	t.footing.addRows(b.Columns, b.Rows)
	if t.plan.view.Tree != nil {
		t.roots = t.plan.rootsAmong(t.roots[:0], b.Columns, b.Rows)
		t.footing.addTo(t.footing.roots, b.Columns, t.roots)
	}
	started := t.open.started
	t.open.started = true
	return t.weaver.weave(b, started)
}

// finish writes the totals of the groups that the last unit left open, as a unit of their own.
func (t *totaller) finish(unit vector.Unit, open openGroups) error {
	if err := t.out.Begin(unit); err != nil {
		return err
	}
	if open.started {
		for depth, runs := range open.levels {
			groups, err := runs.Close()
			if err != nil {
				return err
			}
			if err := t.prepare(depth, groups); err != nil {
				return err
			}
		}
		if err := t.weaver.finish(); err != nil {
			return err
		}
	}
	return t.out.End()
}

// prepare makes total lines of the groups that a level has ended.
func (t *totaller) prepare(depth int, groups *vector.Batch) error {
	lines := &t.ended[depth]
	lines.Rows = groups.Rows
	if len(lines.Rows) == 0 || t.plan.levels[depth].dropped {
		return nil
	}
	for i, column := range t.plan.levels[depth].columns {
		lines.Columns[column] = groups.Columns[i]
	}
	for _, h := range t.plan.levels[depth].holistic {
		h.fill(project(lines.Columns, h.keys), lines.Rows, lines.Columns[h.column], t.plan.view.Columns[h.column].Aggregate == views.CountDistinct)
	}
	for _, cell := range t.plan.levels[depth].cells {
		cell.fill(lines, depth)
	}
	return t.calculators[depth].complete(lines)
}
