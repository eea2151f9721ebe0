package link

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/onepass/onepass/ops"
)

// Health is the site's health, with the problems of its exchange.
func (x *Exchange) Health(ctx context.Context, patience time.Duration) (*ops.Health, error) {
	h, err := x.client.Health(ctx, patience)
	if err != nil {
		return nil, err
	}
	return h, cmp.Or(x.checkSending(ctx, h, patience), x.checkImports(ctx, h))
}

// checkSending looks at the first message of each subscription and link, as the others wait for that one.
func (x *Exchange) checkSending(ctx context.Context, h *ops.Health, patience time.Duration) error {
	unexported, err := x.unexported.All(ctx)
	if err != nil {
		return err
	}
	for _, outcome := range unexported {
		if time.Since(outcome.Ended) > patience {
			h.Add(ops.Stuck, outcome.Run.Service, "run %s has not been exported; the manager's log says why", outcome.Run.Stamp)
		}
	}
	messages, err := x.Messages(ctx, Selection{}, Subscription)
	seen := map[Name]bool{}
	for _, m := range messages {
		switch {
		case m.Accepted || seen[m.Name]:
			continue
		case m.State == Rejected:
			h.Add(ops.Failed, m.Name.String(), "%s was rejected: %s", m.Number, m.Reason)
		case time.Since(m.Stamp.Time()) > patience:
			h.Add(ops.Overdue, m.Name.String(), "%s was exported at %s, and is still %s", m.Number, m.Stamp.Time().Local().Format(time.DateTime), m.State)
		}
		seen[m.Name] = true
	}
	return err
}

func (x *Exchange) checkImports(ctx context.Context, h *ops.Health) error {
	batches, err := x.selectBatches(ctx, Selection{}, func(state Stage) bool { return state != deleted })
	last := map[Name]Batch{}
	for _, b := range batches {
		switch {
		case b.State == Imported:
			last[b.Name] = b
		case b.Note != "":
			h.Add(ops.Stuck, b.Name.String(), "%s is %s: %s", b.Number, b.State, b.Note)
		}
	}
	links, linksErr := x.Ends(ctx, Link)
	for _, link := range links {
		b := last[link.Name]
		if strings.HasPrefix(b.Note, notFormatted) {
			h.Add(ops.Failed, b.Name.String(), "%s was %s", b.Number, b.Note)
		}
	}
	return cmp.Or(err, linksErr)
}
