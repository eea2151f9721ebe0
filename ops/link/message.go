package link

import (
	"cmp"
	"context"
	"slices"

	"github.com/onepass/onepass/ops/stamp"
)

// Delivery is how far a message has got.
type Delivery string

// The stages of delivery.
const (
	// Waiting is for its turn, or for the other site.
	Waiting Delivery = "waiting"
	// Sending is until the answer comes.
	Sending  Delivery = "sending"
	Rejected Delivery = "rejected"
	// Accepted is for an export-done message whose batch the target has stored. An accepted import-done message is deleted.
	Accepted Delivery = "accepted"
	// discarded is never stored: it has amendMessage delete the message.
	discarded Delivery = "discarded"
	// fulfilled is the same for an export-done message whose batch has been imported.
	fulfilled Delivery = "fulfilled"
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

// The methods that change a message report whether they did, for amendMessage.

// due reports whether there is a message, and it is for this site to send or to go on sending.
func (m *Message) due() bool { return m != nil && (m.State == Waiting || m.State == Sending) }

// retry puts a message that has not been accepted back in line.
func (m *Message) retry() bool { return m.State != Waiting && m.State != Accepted && m.requeue() }

// requeue puts any message back in line.
func (m *Message) requeue() bool {
	m.State = Waiting
	return true
}

// begin claims a message for one more sending.
func (m *Message) begin() bool {
	if !m.due() {
		return false
	}
	m.State = Sending
	m.Sendings++
	return true
}

// end moves on a message that is still in the hands of that sending.
func (m *Message) end(sending int, state Delivery, reason string) bool {
	if m.Sendings != sending || m.State != Sending {
		return false
	}
	m.State, m.Reason = state, reason
	return true
}

func (m *Message) accept() bool {
	m.State, m.Reason = Accepted, ""
	return true
}

func (m *Message) fulfil() bool {
	m.State = fulfilled
	return true
}

func (m *Message) discard() bool {
	m.State = discarded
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

func (m *Message) listed(k kind, name Name, c Contents) Listed {
	return Listed{Kind: string(k), Name: name, Number: c.Number, Stamp: c.Stamp, Accepted: m.State == Accepted, Message: *m}
}

func exportMessages(exports []Export, err error) (listed []Listed, _ error) {
	for _, e := range exports {
		for peer, m := range e.Messages {
			listed = append(listed, m.listed(exportDone, Name{peer, e.Export}, e.Contents))
		}
	}
	return listed, err
}

func importMessages(batches []Batch, err error) (listed []Listed, _ error) {
	for _, b := range batches {
		if b.Message != nil {
			listed = append(listed, b.Message.listed(importDone, b.Name, b.Contents))
		}
	}
	return listed, err
}

// Messages lists in order the export-done messages of subscriptions, or the import-done messages of links, or one and then the other.
func (x *Exchange) Messages(ctx context.Context, s Selection, sides ...Side) (all []Listed, err error) {
	for _, side := range sides {
		var listed []Listed
		if side == Subscription {
			listed, err = exportMessages(x.exports.All(ctx))
		} else {
			listed, err = importMessages(x.batches.All(ctx))
		}
		if err != nil {
			return nil, err
		}
		listed = slices.DeleteFunc(listed, func(m Listed) bool { return !s.holds(m.Name, m.Number) })
		slices.SortFunc(listed, func(a, b Listed) int { return cmp.Or(a.Name.compare(b.Name), a.Number.compare(b.Number)) })
		all = append(all, listed...)
	}
	return all, nil
}

// Resend has the selected messages sent again, accepted or not, and returns how many there are.
func (x *Exchange) Resend(ctx context.Context, s Selection, side Side) (int, error) {
	listed, err := x.Messages(ctx, s, side)
	if err != nil {
		return 0, err
	}
	return x.amendAll(ctx, listed, (*Message).requeue)
}

// DeleteMessages deletes the selected messages, and returns how many there were.
func (x *Exchange) DeleteMessages(ctx context.Context, s Selection, sides ...Side) (int, error) {
	listed, err := x.Messages(ctx, s, sides...)
	if err != nil {
		return 0, err
	}
	// From the last, or the manager could send one whose turn has come only because those before it are gone.
	slices.Reverse(listed)
	return x.amendAll(ctx, listed, (*Message).discard)
}

// amendAll returns how many of the messages it changed.
func (x *Exchange) amendAll(ctx context.Context, listed []Listed, change func(*Message) bool) (n int, err error) {
	for _, m := range listed {
		changed, err := x.amendMessage(ctx, kind(m.Kind), m.Name, m.Number, change)
		if err != nil {
			return n, err
		}
		if changed {
			n++
		}
	}
	return n, nil
}

// amendMessage changes an export-done or import-done message, if it exists.
func (x *Exchange) amendMessage(ctx context.Context, k kind, name Name, n Number, change func(*Message) bool) (bool, error) {
	if k == importDone {
		return x.batches.Amend(ctx, batchKey(name, n), func(b *Batch) bool {
			changed := b.Message != nil && change(b.Message)
			if changed && b.Message.State == discarded {
				b.Message = nil
			}
			return changed
		})
	}
	return x.exports.Amend(ctx, exportKey(name.Export, n), func(e *Export) bool {
		m := e.Messages[name.Site]
		changed := m != nil && change(m)
		if changed && m.State == fulfilled && !slices.Contains(e.Importers, name.Site) {
			e.Importers = append(e.Importers, name.Site)
		}
		if changed && (m.State == discarded || m.State == fulfilled) {
			delete(e.Messages, name.Site)
		}
		return changed
	})
}
