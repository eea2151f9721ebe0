package link

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/onepass/onepass/ops/stamp"
)

// Delivery is how far a message has got.
type Delivery string

// The stages of delivery.
const (
	// Waiting is for its turn, or for the other site.
	Waiting Delivery = "waiting"
	// Sending is while a batch's files go to the outbox.
	Sending Delivery = "sending"
	// Sent is until the answer comes.
	Sent     Delivery = "sent"
	Rejected Delivery = "rejected"
	// Accepted is for an export-done message whose batch the target has stored. An accepted import-done message is deleted.
	Accepted Delivery = "accepted"
)

// mostSendings is how often a batch that arrives damaged is sent before it is left as rejected.
const mostSendings = 3

// Message is the state of an export-done or import-done message.
type Message struct {
	State Delivery `json:"state"`
	// Reason is why it was last rejected.
	Reason   string `json:"reason,omitempty"`
	Sendings int    `json:"sendings"`
}

// resend puts a message that has not been accepted back in line.
func (m *Message) resend() bool {
	if m == nil || m.State == Waiting || m.State == Accepted {
		return false
	}
	m.State = Waiting
	return true
}

// begin claims a message for one more sending.
func (m *Message) begin() bool {
	if m == nil || m.State != Waiting && m.State != Sending {
		return false
	}
	m.State = Sending
	m.Sendings++
	return true
}

// end moves on a message that is still in the hands of that sending.
func (m *Message) end(sending int, state Delivery, reason string) bool {
	if m == nil || m.Sendings != sending || m.State != Sending && m.State != Sent {
		return false
	}
	m.State, m.Reason = state, reason
	return true
}

// Listed is a message, with the batch that it is about.
type Listed struct {
	// Kind is export-done or import-done.
	Kind string `json:"kind"`
	Name
	Number
	Stamp    stamp.Stamp `json:"stamp"`
	Accepted bool        `json:"accepted"`
	Message
}

// Messages lists in order the export-done messages of subscriptions, or the import-done messages of links.
func (x *Exchange) Messages(ctx context.Context, side Side, s Selection) ([]Listed, error) {
	var listed []Listed
	add := func(k kind, name Name, c Contents, m *Message) {
		if m != nil && s.holds(name, c.Number) {
			listed = append(listed, Listed{string(k), name, c.Number, c.Stamp, m.State == Accepted, *m})
		}
	}
	if side == Subscription {
		exports, err := x.exports.All(ctx)
		if err != nil {
			return nil, err
		}
		for _, e := range exports {
			for peer, m := range e.Messages {
				add(exportDone, Name{peer, e.Export}, e.Contents, m)
			}
		}
	} else {
		batches, err := x.batches.All(ctx)
		if err != nil {
			return nil, err
		}
		for _, b := range batches {
			add(importDone, b.Name, b.Contents, b.Message)
		}
	}
	slices.SortFunc(listed, func(a, b Listed) int { return cmp.Or(a.Name.compare(b.Name), a.Number.compare(b.Number)) })
	return listed, nil
}

// amendMessage changes one message, which the function may set to nil to delete it.
func (x *Exchange) amendMessage(ctx context.Context, side Side, name Name, n Number, change func(**Message) bool) (bool, error) {
	if side == Link {
		return amend(ctx, x.batches, batchKey(name, n), func(b *Batch) bool { return b.Message != nil && change(&b.Message) })
	}
	return amend(ctx, x.exports, exportKey(name.Export, n), func(e *Export) bool {
		m := e.Messages[name.Site]
		changed := m != nil && change(&m)
		if m == nil {
			delete(e.Messages, name.Site)
		}
		return changed
	})
}

func deleteMessage(m **Message) bool {
	*m = nil
	return true
}

// Resend has the selected messages sent again, accepted or not, and returns how many there are.
func (x *Exchange) Resend(ctx context.Context, side Side, s Selection) (int, error) {
	listed, err := x.Messages(ctx, side, s)
	if err != nil {
		return 0, err
	}
	return x.amendAll(ctx, side, slices.All(listed), func(m **Message) bool {
		(*m).State = Waiting
		return true
	})
}

// DeleteMessages deletes the selected messages, and returns how many there were.
func (x *Exchange) DeleteMessages(ctx context.Context, side Side, s Selection) (int, error) {
	listed, err := x.Messages(ctx, side, s)
	if err != nil {
		return 0, err
	}
	// From the last, or the manager could send one whose turn has come only because those before it are gone.
	return x.amendAll(ctx, side, slices.Backward(listed), deleteMessage)
}

func (x *Exchange) amendAll(ctx context.Context, side Side, listed iter.Seq2[int, Listed], change func(**Message) bool) (n int, err error) {
	for _, m := range listed {
		changed, err := x.amendMessage(ctx, side, m.Name, m.Number, change)
		if err != nil {
			return n, err
		}
		if changed {
			n++
		}
	}
	return n, nil
}
