package link

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/onepass/onepass/ops"
)

// sendBatch sends the batch whose turn it is, and reports whether there was one.
func (p *peer) sendBatch(ctx context.Context) (bool, error) {
	c := p.connection.Load()
	if c == nil {
		return false, nil
	}
	if err := p.compareExports(ctx, c); err != nil {
		return false, err
	}
	next, err := p.nextExport(ctx)
	if next == nil {
		return false, err
	}
	if _, done := c.compared.Load(next.Export); !done {
		return true, nil // Its subscription has only just become active.
	}
	e := envelope{Export: next.Export, Number: next.Number, Stamp: next.Stamp, Occasion: next.Occasion}
	if begun, err := p.begin(ctx, exportDone, &e); !begun {
		return true, err
	}
	answer, err := p.offer(ctx, c, e)
	if errors.Is(err, errUnanswered) {
		return false, err // The message is still due.
	}
	p.transfer = transfer{}
	switch {
	case errors.Is(err, errUnsendable):
		p.warn(p.link(e), e.Number, "%v", err)
		return true, p.end(ctx, exportDone, e, Rejected, err.Error())
	case answer == nil:
		return true, err
	case answer.Refusal == "":
		p.tell(p.link(e), e.Number, "accepted by %s", p.name)
		return true, p.accepted(ctx, e, (*Message).accept)
	case answer.Again && e.Sending%mostSendings != 0:
		return true, p.end(ctx, exportDone, e, Waiting, answer.Refusal)
	}
	p.warn(p.link(e), e.Number, "rejected by %s: %s", p.name, answer.Refusal)
	return true, p.end(ctx, exportDone, e, Rejected, answer.Refusal)
}

// nextExport looks at the lowest message of each active subscription that is not accepted. Of those
// that are waiting it takes the one of the lowest class, and then the oldest.
func (p *peer) nextExport(ctx context.Context) (next *Export, err error) {
	exports, err := p.openExports.load(ctx)
	if err != nil {
		return nil, err
	}
	lowest := map[string]Export{}
	for _, e := range exports {
		if m := e.Messages[p.name]; m != nil && m.State != Accepted {
			if other, found := lowest[e.Export]; !found || e.compare(other.Number) < 0 {
				lowest[e.Export] = e
			}
		}
	}
	var class ops.Class
	for _, e := range slices.SortedFunc(maps.Values(lowest), func(a, b Export) int { return cmp.Compare(a.Stamp, b.Stamp) }) {
		if !e.Messages[p.name].due() {
			continue
		}
		s, err := p.subscriptions.Get(ctx, Name{p.name, e.Export}.key())
		if err != nil {
			return nil, err
		}
		if s != nil && s.Active && (next == nil || s.Class < class) {
			next, class = &e, s.Class
		}
	}
	return next, nil
}

// errUnsendable marks a batch that the source's own store can no longer supply.
var errUnsendable = errors.New("the stored batch cannot be read")

func unsendable(err error) error { return fmt.Errorf("%w: %w", errUnsendable, err) }

// offer sends export done, and the files if the target wants them. It returns the target's
// last answer, or nil if the message was deleted or put back in line meanwhile.
func (p *peer) offer(ctx context.Context, c *connection, e envelope) (*envelope, error) {
	entries, err := p.exportFolder(e.Export, e.Number).entries()
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("it has been purged; export its files again with --run, and delete this message")
	}
	if err != nil {
		return nil, unsendable(err)
	}
	list, err := json.Marshal(entries)
	if err != nil {
		return nil, err
	}
	e.Kind, e.Resume = exportDone, p.transfer.stamp == e.Stamp
	answer, _, err := c.ask(ctx, e, list)
	if !answer.Wanted {
		return &answer, err
	}
	if !answer.Resume || !e.Resume {
		p.transfer = transfer{stamp: e.Stamp}
	}
	if whole, err := p.sendPieces(ctx, c, e, entries); !whole {
		return nil, err
	}
	e.Kind = completed
	answer, _, err = c.ask(ctx, e, nil)
	return &answer, err
}

// begin claims a message, and numbers the envelope with its sending.
func (p *peer) begin(ctx context.Context, k kind, e *envelope) (bool, error) {
	return p.amendMessage(ctx, k, p.link(*e), e.Number, func(m *Message) bool {
		begun := m.begin()
		e.Sending = m.Sendings
		return begun
	})
}

// end records what came of a sending, unless something else has become of its message.
func (p *peer) end(ctx context.Context, k kind, e envelope, state Delivery, reason string) error {
	_, err := p.amendMessage(ctx, k, p.link(e), e.Number, func(m *Message) bool { return m.end(e.Sending, state, reason) })
	return err
}

// sendNotes sends the messages that have no files, which need not wait behind a large batch.
func (p *peer) sendNotes(ctx context.Context) (bool, error) {
	batches, err := p.openBatches.load(ctx)
	if err != nil {
		return false, err
	}
	batches = slices.DeleteFunc(batches, func(b Batch) bool { return b.Site != p.name || !b.Message.due() })
	slices.SortFunc(batches, func(a, b Batch) int { return a.Number.compare(b.Number) })
	for _, b := range batches {
		if err := p.sendImportDone(ctx, b); err != nil {
			return false, err
		}
	}
	c := p.connection.Load()
	if c == nil {
		return false, nil
	}
	return false, cmp.Or(p.announce(ctx, c, Link, resendExports), p.announce(ctx, c, Subscription, resendImports))
}

func (p *peer) sendImportDone(ctx context.Context, b Batch) error {
	e := envelope{Kind: importDone, Export: b.Export, Number: b.Number, Stamp: b.Stamp}
	if begun, err := p.begin(ctx, importDone, &e); !begun {
		return err
	}
	c, err := p.connectionOrReject(ctx, e)
	if c == nil {
		return err
	}
	answer, _, err := c.ask(ctx, e, nil)
	switch {
	case err != nil:
		return err
	case answer.Refusal != "":
		return p.end(ctx, importDone, e, Rejected, answer.Refusal)
	}
	_, err = p.amendMessage(ctx, importDone, b.Name, b.Number, (*Message).discard)
	return err
}

// connectionOrReject rejects an import-done message if the peer is away. Its return, which
// resends what was rejected, must not fall between the look and the rejection.
func (p *peer) connectionOrReject(ctx context.Context, e envelope) (*connection, error) {
	p.changing.Lock()
	defer p.changing.Unlock()
	if c := p.connection.Load(); c != nil {
		return c, nil
	}
	return nil, p.end(ctx, importDone, e, Rejected, p.name+" is not connected")
}

// announce tells the peer of the ends that have become active.
func (p *peer) announce(ctx context.Context, c *connection, side Side, k kind) error {
	ends, err := p.newEnds[side].load(ctx)
	if err != nil {
		return err
	}
	for _, end := range ends {
		if end.Site != p.name {
			continue
		}
		_, err := p.ends(side).Change(ctx, end.key(), func(end *End) (*End, error) {
			if end == nil || end.settled() {
				return nil, nil
			}
			end.Announced = true
			_, _, err := c.ask(ctx, envelope{Kind: k, Export: end.Export}, nil)
			return end, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// retry puts back in line those messages of a kind to the peer that the function picks, unless they are accepted.
func (p *peer) retry(ctx context.Context, k kind, pick func(Listed) bool) (err error) {
	var listed []Listed
	if k == exportDone {
		listed, err = exportMessages(p.openExports.load(ctx))
	} else {
		listed, err = importMessages(p.openBatches.load(ctx))
	}
	if err != nil {
		return err
	}
	listed = slices.DeleteFunc(listed, func(m Listed) bool { return m.Site != p.name || !pick(m) })
	_, err = p.amendAll(ctx, listed, (*Message).retry)
	return err
}
