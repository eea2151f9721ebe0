package format

import (
	"slices"

	"github.com/onepass/onepass/internal/aggregate"
	"github.com/onepass/onepass/internal/vector"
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

// totals is one thread's way to the outputs: it writes rows, and a total line wherever a group ends.
type totals struct {
	plan *plan
	out  writers
	open openGroups
	// ended has, for each level, the lines of the groups that the current batch ends.
	ended       []vector.Batch
	calculators []*calculator
	weaver      *weaver
	// own and spare serve preview and overtake.
	own, spare openGroups
	previews   []preview
	projected  vector.Batch
}

// preview is what a unit adds to the last group of one level.
type preview struct {
	total *vector.Batch
	// broken is set if that group starts after the unit's first row.
	broken bool
}

func newTotals(p *plan, out writers, t *tally) *totals {
	s := &totals{
		plan: p, out: out,
		open: newOpenGroups(p), own: newOpenGroups(p), spare: newOpenGroups(p),
		previews: make([]preview, len(p.levels)),
	}
	if len(p.levels) == 0 {
		return s
	}
	empty := newVectors(p.schema)
	for _, v := range empty {
		v.Empty = vector.FirstMask(vector.Size)
	}
	for _, l := range p.levels {
		s.ended = append(s.ended, vector.Batch{Columns: slices.Clone(empty)})
		s.calculators = append(s.calculators, newCalculator(p, l.stage, t))
	}
	s.weaver = newWeaver(p.schema, s.ended, out.totalled)
	return s
}

// project returns the columns of a batch that a level takes in.
func (t *totals) project(depth int, b *vector.Batch, rows vector.Rows) *vector.Batch {
	t.projected = vector.Batch{Rows: rows, Columns: t.projected.Columns[:0], Shared: b.Shared}
	for _, column := range t.plan.levels[depth].columns {
		t.projected.Columns = append(t.projected.Columns, b.Columns[column])
	}
	return &t.projected
}

func (t *totals) write(b *vector.Batch) error {
	if len(t.ended) == 0 {
		return t.out.Write(b)
	}
	if err := t.out.flat.Write(b); err != nil {
		return err
	}
	for depth, runs := range t.open.levels {
		groups, err := runs.Add(t.project(depth, b, b.Rows))
		if err == nil {
			err = t.prepare(depth, groups)
		}
		if err != nil {
			return err
		}
	}
	started := t.open.started
	t.open.started = true
	return t.weaver.weave(b, started)
}

// close ends every group.
func (t *totals) close() error {
	if !t.open.started || len(t.ended) == 0 {
		return nil
	}
	for depth, runs := range t.open.levels {
		groups, err := runs.Close()
		if err == nil {
			err = t.prepare(depth, groups)
		}
		if err != nil {
			return err
		}
	}
	return t.weaver.finish()
}

// prepare makes total lines of the groups that a level has ended.
func (t *totals) prepare(depth int, groups *vector.Batch) error {
	lines := &t.ended[depth]
	if lines.Rows = groups.Rows; len(lines.Rows) == 0 {
		return nil
	}
	for i, column := range t.plan.levels[depth].columns {
		lines.Columns[column] = groups.Columns[i]
	}
	return t.calculators[depth].complete(lines)
}

// preview sums up the last group of each level in a unit's dense batches.
func (t *totals) preview(batches []*vector.Batch) error {
	for depth, runs := range t.own.levels {
		first, from := lastBreak(batches, depth)
		p := &t.previews[depth]
		p.broken = first > 0 || from > 0
		for _, b := range batches[first:] {
			if _, err := runs.Add(t.project(depth, b, b.Rows[from:])); err != nil {
				return err
			}
			from = 0
		}
		var err error
		if p.total, err = runs.Close(); err != nil {
			return err
		}
	}
	return nil
}

// lastBreak finds the first row of the last group at a depth.
func lastBreak(batches []*vector.Batch, depth int) (batch, row int) {
	for batch = len(batches) - 1; depth > 0 && batch >= 0; batch-- {
		b := batches[batch]
		for row = len(b.Rows) - 1; row >= 0; row-- {
			if int(b.Shared[row]) < depth {
				return batch, row
			}
		}
	}
	return 0, 0
}

// overtake takes over the groups that are open before a previewed unit, and
// leaves in their place those that will be open after it. The unit's first row
// has that many keys in common with the row before.
func (t *totals) overtake(open *openGroups, shared int) error {
	for depth, p := range t.previews {
		before, err := open.levels[depth].Close()
		if err != nil {
			return err
		}
		if _, err := t.open.levels[depth].Add(before); err != nil {
			return err
		}
		after := t.spare.levels[depth]
		if !p.broken && shared >= depth {
			if _, err := after.Add(before); err != nil {
				return err
			}
		}
		p.total.Shared[0] = uint8(depth)
		if _, err := after.Add(p.total); err != nil {
			return err
		}
	}
	t.open.started = open.started
	*open, t.spare = openGroups{levels: t.spare.levels, started: true}, *open
	return nil
}
