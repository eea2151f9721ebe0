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
	return h, cmp.Or(x.checkSending(ctx, h, patience), x.checkImports(ctx, h, patience))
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
	for _, service := range h.Services {
		if why, err := x.lost.GetOr(ctx, service.Name, ""); err != nil {
			return err
		} else if why != "" {
			h.Add(ops.Failed, service.Name, "%s", why)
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

func (x *Exchange) checkImports(ctx context.Context, h *ops.Health, patience time.Duration) error {
	links, err := x.Ends(ctx, Link)
	if err != nil {
		return err
	}
	folders := map[Name]string{}
	for _, link := range links {
		folders[link.Name] = link.Format
	}
	batches, err := x.selectBatches(ctx, Selection{}, func(state Stage) bool { return state != deleted })
	// Of each --format folder, only the last formatting of the highest run counts, and any higher run that is not yet whole.
	last := map[string]Batch{}
	for _, b := range batches {
		if folder := folders[b.Name]; b.State != Imported && b.Note != "" {
			h.Add(ops.Stuck, b.String(), "%s is %s: %s", b.Number, b.State, b.Note)
		} else if folder != "" && b.Run >= last[folder].Run && (strings.HasPrefix(b.Note, formatted) || strings.HasPrefix(b.Note, notFormatted)) {
			last[folder] = b
		}
	}
	for _, b := range batches {
		switch folder := folders[b.Name]; {
		case folder == "":
		case b.key() == last[folder].key() && strings.HasPrefix(b.Note, notFormatted):
			h.Add(ops.Failed, b.String(), "%s was %s", b.Number, b.Note)
		case b.Run > last[folder].Run && strings.HasPrefix(b.Note, waitingFor) && time.Since(b.Imported) > patience:
			h.Add(ops.Overdue, b.String(), "%s is still %s", b.Number, b.Note)
		}
	}
	return err
}
