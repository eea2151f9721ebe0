package counter

import (
	"context"
	"time"

	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/site"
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
	err := c.client.FollowQueued(ctx, c.submitted, func(run ops.Run) error {
		return c.Add(ctx, string(run.Stamp), Event{Kind: LocalSubmit, Class: run.Class, N: 1})
	})
	if err != nil {
		return err
	}
	return c.client.FollowEnded(ctx, c.delivered, func(o ops.Outcome) error {
		return c.Add(ctx, string(o.Run.Stamp), Event{Kind: LocalDelivery, Class: o.Run.Class, N: outputsOf(ctx, o)})
	})
}

// outputsOf counts what a run published: one that failed may have passes that did not.
func outputsOf(ctx context.Context, outcome ops.Outcome) (n uint32) {
	for i := range outcome.Reports {
		if report, err := outcome.Report(ctx, i); err == nil && report.InBalance {
			n += uint32(len(report.Outputs))
		}
	}
	return n
}
