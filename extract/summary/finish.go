package summary

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// leastShared is the fewest groups, in all the copies of a view, that are worth merging on all the threads.
const leastShared = 1 << 15

// Finish writes all that the banks still hold, through the first set's writers, which must be within a unit.
// It uses a thread for each set, and each writer from one of them. The sets are of no more use afterwards.
func Finish(ctx context.Context, sets []*Set) error {
	// A view with many groups on most threads is merged by them all. Any other is merged by one thread, side by side with others.
	merged := map[*View][]*groups{}
	for _, v := range sets[0].views {
		if copies := copiesOf(v, sets); worthMerging(copies) && 2*len(copies) > len(sets) && countGroups(copies) >= leastShared {
			var err error
			if merged[v], err = merge(ctx, sets, v, copies); err != nil {
				return err
			}
		}
	}
	idle := make(chan *Set, len(sets))
	for _, s := range sets {
		idle <- s
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, v := range sets[0].views {
		s := <-idle
		group.Go(func() error {
			defer func() { idle <- s }()
			if shards, ok := merged[v]; ok {
				return s.drainAll(ctx, shards, sets[0].tables[v].writer.Write)
			}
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

func countGroups(copies []*groups) (n int) {
	for _, g := range copies {
		n += g.totals.Len()
	}
	return n
}

// worthMerging reports whether to add copies together. There is no need if some groups have been written
// already, since the format phase must then combine rows anyway. Very many groups are combined sooner by the sort.
func worthMerging(copies []*groups) bool {
	return len(copies) > 1 && !slices.ContainsFunc(copies, func(g *groups) bool { return g.overflowed || g.totals.Len() > 2*firstPatience })
}

// finish writes the copies of a view's groups to a table's writer.
func (s *Set) finish(ctx context.Context, t *Table, copies []*groups) (err error) {
	if worthMerging(copies) {
		if copies, err = merge(ctx, []*Set{s}, t.View, copies); err != nil {
			return err
		}
	}
	return s.drainAll(ctx, copies, t.writer.Write)
}

// merge adds copies of a view's groups together, with a thread for each set. The result is in shards, by the hash of the keys.
func merge(ctx context.Context, sets []*Set, v *View, copies []*groups) (shards []*groups, err error) {
	banks := make([]*bank, len(sets))
	for i := range banks {
		banks[i] = newBank(math.MaxInt64)
		banks[i].merging = true
	}
	threads := min(len(sets), len(copies))
	deal := func(thread int) error {
		s, own := sets[thread], copies[thread*len(copies)/threads:(thread+1)*len(copies)/threads]
		return s.drainAll(ctx, own, s.dealer(v, banks))
	}
	var others errgroup.Group
	for thread := 1; thread < threads; thread++ {
		others.Go(func() error { return deal(thread) })
	}
	err = cmp.Or(deal(0), others.Wait())
	for _, b := range banks {
		shards = append(shards, b.all...)
	}
	return shards, err
}

// dealer returns a function that adds a batch of a view's results to banks. Equal keys go to the same bank.
func (s *Set) dealer(v *View, banks []*bank) func(*vector.Batch) error {
	s.BeginSource(v)
	columns := s.resultsFor(v.schema)
	inputs := make([]*Input, len(banks))
	for i, b := range banks {
		inputs[i] = (&Table{View: v, set: s, queue: &queue{bank: b}}).Bind(columns)
	}
	if len(inputs) == 1 {
		return func(b *vector.Batch) error {
			inputs[0].Select(new(b.Rows.Mask()))
			return s.Commit()
		}
	}
	var schema vector.Schema
	var key []*vector.Vector
	for _, i := range v.keys {
		schema, key = append(schema, v.schema[i]), append(key, columns[i])
	}
	coder, hashes := keys.NewCoder(schema), new([vector.Size]int64)
	return func(b *vector.Batch) error {
		coder.Hash(key, b.Rows, hashes)
		hands := make([]vector.Mask, len(inputs))
		for _, row := range b.Rows {
			// The hash is mixed again, or a bank's keys would crowd into one part of its tables.
			bank, _ := bits.Mul64(uint64(hashes[row])*0x9E3779B97F4A7C15, uint64(len(inputs)))
			hands[bank].Set(int(row))
		}
		for i, input := range inputs {
			input.Select(&hands[i])
		}
		return s.Commit()
	}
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
