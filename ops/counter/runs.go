package counter

import (
	"cmp"
	"context"
	"time"

	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/pipeline"
)

// Follow counts the site's runs as they are queued and published, until the context ends.
// It reads their records afterwards, so no run ever waits for it.
func (c *Counters) Follow(ctx context.Context) {
	for site.Sleep(ctx, 250*time.Millisecond) == nil {
		_ = c.CatchUp(ctx) // The next look starts from the same place, and Read reports a failure that lasts.
	}
	// The next manager may count in another mode.
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = c.CatchUp(last)
}

// CatchUp counts the runs that have not been counted yet. It must come before a run is purged.
func (c *Counters) CatchUp(ctx context.Context) error {
	err := follow(ctx, c, LocalSubmit, c.client.QueuedSince, func(run ops.Run) (ops.Run, uint32) { return run, 1 })
	if err != nil {
		return err
	}
	return follow(ctx, c, LocalDelivery, c.client.EndedSince, func(o ops.Outcome) (ops.Run, uint32) { return o.Run, outputsOf(ctx, o) })
}

// follow counts the records of one log that are past its mark.
func follow[T any](ctx context.Context, c *Counters, kind Kind,
	since func(context.Context, uint64, func(uint64, T) error) error, measure func(T) (ops.Run, uint32),
) error {
	mark, err := c.marks.Get(ctx, string(kind))
	if err != nil {
		return err
	}
	return since(ctx, *cmp.Or(mark, new(uint64)), func(revision uint64, record T) error {
		run, n := measure(record)
		if err := c.Add(ctx, string(run.Stamp), Event{Kind: kind, Class: run.Class, N: n}); err != nil {
			return err
		}
		return c.marks.Put(ctx, string(kind), revision)
	})
}

// outputsOf counts what a run published: one that failed may have passes that did not.
func outputsOf(ctx context.Context, outcome ops.Outcome) (n uint32) {
	storage := bucket.New()
	defer storage.Close()
	for _, path := range outcome.Reports {
		if report, err := pipeline.ReadReport(ctx, storage, path); err == nil && report.InBalance {
			n += uint32(len(report.Outputs))
		}
	}
	return n
}
