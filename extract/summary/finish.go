package summary

import (
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/vector"
)

// Finish writes all that the banks still hold, through the first set's writers, which must be within a unit.
// It uses a thread for each set, and each writer from one of them. The sets are of no more use afterwards.
func Finish(ctx context.Context, sets []*Set) error {
	idle := make(chan *Set, len(sets))
	for _, s := range sets {
		idle <- s
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, v := range sets[0].views {
		s := <-idle
		group.Go(func() error {
			defer func() { idle <- s }()
			return s.finish(ctx, sets[0].tables[v], copiesOf(v, sets))
		})
	}
	return group.Wait()
}

// copiesOf lists the groups that the banks hold for a view.
func copiesOf(v *View, sets []*Set) (copies []*groups) {
	for _, s := range sets {
		for _, g := range s.tables[v].queue.bank.groups[v] {
			if g.totals.Len() > 0 && !slices.Contains(copies, g) {
				copies = append(copies, g)
			}
		}
	}
	return copies
}

// finish writes a view's groups to a table's writer. It adds the copies together first, unless some groups have been written
// already and the format phase must combine rows anyway, or they are so many that the sort, which has all the threads, is quicker at it.
func (s *Set) finish(ctx context.Context, t *Table, copies []*groups) error {
	if len(copies) < 2 || slices.ContainsFunc(copies, func(g *groups) bool { return g.overflowed || g.totals.Len() > 2*firstPatience }) {
		return s.drainAll(ctx, copies, t.writer.Write)
	}
	merged := newBank(math.MaxInt64)
	merged.merging = true
	site := (&Table{View: t.View, set: s, queue: &queue{bank: merged}}).Bind(s.resultsFor(t.schema))
	err := s.drainAll(ctx, copies, func(b *vector.Batch) error {
		site.Select(new(b.Rows.Mask()))
		return s.Commit()
	})
	if err != nil {
		return err
	}
	return s.drainAll(ctx, merged.all, t.writer.Write)
}

// drainAll hands over some groups, and frees their memory.
func (s *Set) drainAll(ctx context.Context, all []*groups, write func(*vector.Batch) error) error {
	for _, g := range all {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.drain(g.view, g.totals, write); err != nil {
			return err
		}
		g.totals, g.index = nil, index{}
	}
	return nil
}
