package summary

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/vector"
)

// Finish writes all that the sets still hold, through the first set's writers,
// which must be within a unit. It uses a thread for each set, and each writer
// from one of them.
func Finish(ctx context.Context, sets []*Set) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(len(sets))
	for i, first := range sets[0].tables {
		var sites []*Site
		for _, s := range sets {
			for _, site := range s.tables[i].sites {
				if site.totals.Len() > 0 {
					sites = append(sites, site)
				}
			}
		}
		group.Go(func() error { return first.finish(ctx, sites) })
	}
	return group.Wait()
}

// finish adds the threads' groups together first, unless some have been written already and the format
// phase must combine rows anyway, or they are so many that the sort, which has all the threads, is quicker at it.
func (t *Table) finish(ctx context.Context, sites []*Site) error {
	if len(sites) == 0 {
		return nil
	}
	results := sites[0].totals.Vectors()
	if len(sites) == 1 || slices.ContainsFunc(sites, func(s *Site) bool { return s.overflowed || s.totals.Len() > 2*firstPatience }) {
		return drainAll(ctx, sites, results, t.writer.Write)
	}
	set := NewSet(t.set.limit)
	set.merging = true
	merged := set.Table(t.view, t.schema, t.writer).Bind(results)
	err := drainAll(ctx, sites, results, func(b *vector.Batch) error {
		rows := b.Rows.Mask()
		merged.Select(&rows)
		return set.Commit()
	})
	if err != nil {
		return err
	}
	return merged.drain(results, t.writer.Write)
}

func drainAll(ctx context.Context, sites []*Site, results []*vector.Vector, write func(*vector.Batch) error) error {
	for _, site := range sites {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := site.drain(results, write); err != nil {
			return err
		}
		site.totals, site.index = aggregate.New(site.table.columns), newIndex(site.parts)
	}
	return nil
}
