package link

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/onepass/onepass/ops"
)

// sendBatch sends the batch whose turn it is, and reports whether there was one.
func (p *peer) sendBatch(ctx context.Context) (bool, error) {
	if !p.connected.Load() {
		return false, nil
	}
	next, err := p.nextExport(ctx)
	if next == nil {
		return false, err
	}
	e := envelope{Export: next.Export, Number: next.Number, Stamp: next.Stamp}
	if begun, err := p.begin(ctx, exportDone, &e); !begun {
		return true, err
	}
	state, reason := Sent, ""
	if err := p.postBatch(ctx, e); errors.Is(err, errUnsendable) {
		state, reason = Rejected, err.Error()
		p.tell(p.link(e), e.Number, "%v", err)
	} else if err != nil {
		return false, err
	}
	return true, p.end(ctx, exportDone, e, state, reason)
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

func (p *peer) postBatch(ctx context.Context, e envelope) error {
	kept := p.exportShelf(e.Export, e.Number)
	lines, err := kept.lines()
	if err != nil {
		return unsendable(err)
	}
	list, err := json.Marshal(lines)
	if err != nil {
		return err
	}
	e.Kind = exportDone
	if err := p.post(ctx, e, list); err != nil {
		return err
	}
	buffer := make([]byte, min(pieceSize, contentsOf(e.Number, e.Stamp, lines).Bytes))
	for i, line := range lines {
		e.Kind, e.Line = piece, i
		for e.Offset = 0; e.Offset < line.Bytes; e.Offset += pieceSize {
			if wanted, err := p.stillSending(ctx, e); !wanted {
				return err
			}
			content := buffer[:min(pieceSize, line.Bytes-e.Offset)]
			if err := readAt(kept.file(i), content, e.Offset); err != nil {
				return unsendable(fmt.Errorf("%s: %w", line.Name, err))
			}
			if err := p.post(ctx, e, content); err != nil {
				return err
			}
		}
	}
	e.Kind = completed
	return p.post(ctx, e, nil)
}

// stillSending waits for room in the outbox, and then reports that the batch has not been answered or deleted meanwhile.
func (p *peer) stillSending(ctx context.Context, e envelope) (bool, error) {
	if err := p.awaitRoom(ctx); err != nil {
		return false, err
	}
	export, err := p.exports.Get(ctx, exportKey(e.Export, e.Number))
	if export == nil {
		return false, err
	}
	m := export.Messages[p.name]
	return m != nil && m.State == Sending, nil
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
	return false, errors.Join(p.announce(ctx, Link, resendExports), p.announce(ctx, Subscription, resendImports))
}

func (p *peer) sendImportDone(ctx context.Context, b Batch) error {
	e := envelope{Kind: importDone, Export: b.Export, Number: b.Number, Stamp: b.Stamp}
	// The peer's return, which resends what was rejected, must not fall between the look and the rejection.
	p.changing.Lock()
	defer p.changing.Unlock()
	if begun, err := p.begin(ctx, importDone, &e); !begun {
		return err
	}
	if !p.connected.Load() {
		return p.end(ctx, importDone, e, Rejected, p.name+" is not connected")
	}
	if err := p.post(ctx, e, nil); err != nil {
		return err
	}
	return p.end(ctx, importDone, e, Sent, "")
}

// announce tells the peer of the ends that have become active.
func (p *peer) announce(ctx context.Context, side Side, k kind) error {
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
			return end, p.post(ctx, envelope{Kind: k, Export: end.Export}, nil)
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
