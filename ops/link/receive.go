package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/counter"
	"github.com/onepass/onepass/ops/stamp"
)

// receive answers one request of the peer. Any of them may have come before.
func (p *peer) receive(ctx context.Context, e envelope, body []byte) (answer envelope, result []byte, err error) {
	_, stampErr := stamp.Parse(string(e.Stamp))
	aboutBatch := e.Kind != resendExports && e.Kind != resendImports && e.Kind != listHoldings
	if !namePattern.MatchString(e.Export) || aboutBatch && (stampErr != nil || !e.valid() || !occasionPattern.MatchString(e.Occasion)) {
		return answer, nil, errors.New("the request has an impossible export, number or stamp")
	}
	ofExport := func(m Listed) bool { return m.Export == e.Export }
	switch e.Kind {
	case exportDone:
		answer, err = p.createBatch(ctx, e, body)
	case piece:
		err = p.storePiece(ctx, e, body)
	case completed:
		answer, err = p.completeBatch(ctx, e)
	case importDone:
		answer, err = p.importDone(ctx, e)
	case listHoldings:
		result, err = p.holdings(ctx, p.link(e))
	case resendImports:
		err = p.retry(ctx, importDone, ofExport)
	case resendExports:
		err = p.retry(ctx, exportDone, ofExport)
	default:
		err = fmt.Errorf("the request is of the unknown kind %.40q", e.Kind)
	}
	if answer.Refusal != "" {
		p.warn(p.link(e), e.Number, "refused: %s", answer.Refusal)
	}
	return answer, result, err
}

// batchOf returns the batch that a message is about, if it is here.
func (p *peer) batchOf(ctx context.Context, e envelope) (*Batch, error) {
	b, err := p.batches.Get(ctx, batchKey(p.link(e), e.Number))
	if b == nil || b.State == deleted || b.Stamp != e.Stamp {
		return nil, err
	}
	return b, nil
}

// createBatch answers at once if it can, so that the source need not send the files.
func (p *peer) createBatch(ctx context.Context, e envelope, list []byte) (envelope, error) {
	name := p.link(e)
	if _, refusal, err := p.openEnd(ctx, Link, name); err != nil || refusal != "" {
		return envelope{Refusal: refusal}, err
	}
	old, err := p.batches.Get(ctx, batchKey(name, e.Number))
	switch {
	case err != nil:
		return envelope{}, err
	case old == nil || old.State == deleted:
	case old.wantsFiles() && old.Stamp == e.Stamp && e.Resume:
		return envelope{Wanted: true, Resume: true}, nil
	case old.State == Receiving:
	case old.Stamp != e.Stamp:
		return envelope{Refusal: fmt.Sprintf("another batch, %s, has come as %s; export with a --run that is still free", old.Stamp, e.Number)}, nil
	case old.State != Damaged:
		return envelope{}, p.acceptAgain(ctx, e)
	}
	var entries []Entry
	var checksum string
	if err = json.Unmarshal(list, &entries); err == nil {
		checksum, err = sumLines(entries)
	}
	if err == nil {
		entries, err = checkEntries(entries)
	}
	if err == nil {
		err = p.receivedFolder(name, e.Number).prepare(entries)
	}
	switch {
	case ops.IsTransient(err):
		return envelope{}, err
	case err != nil:
		return envelope{Refusal: err.Error()}, nil
	case old != nil && old.State == Damaged:
		return envelope{Wanted: true}, nil
	}
	b := Batch{Name: name, Contents: contentsOf(e.Number, e.Stamp, entries), Checksum: checksum, State: Receiving}
	b.Occasion = e.Occasion
	return envelope{Wanted: true}, p.batches.Put(ctx, b.key(), b)
}

// acceptAgain is for a batch that is here already. If it is imported, the source has evidently not heard.
func (p *peer) acceptAgain(ctx context.Context, e envelope) error {
	_, err := p.batches.Amend(ctx, batchKey(p.link(e), e.Number), func(b *Batch) bool {
		untold := b.State == Imported && b.Message == nil
		b.Message = &Message{State: Waiting}
		return untold
	})
	return err
}

// storePiece syncs nothing. Whatever is lost, the check at completion finds, and the batch is sent again.
func (p *peer) storePiece(ctx context.Context, e envelope, content []byte) error {
	b, err := p.batchOf(ctx, e)
	if b == nil || !b.wantsFiles() {
		return err
	}
	fault := writeAt(p.receivedFolder(b.Name, b.Number).file(e.Entry), content, e.Offset)
	if fault == nil || ops.IsTransient(fault) {
		return fault // The source sends the piece again.
	}
	if b.Note != "" {
		return nil
	}
	_, err = p.batches.Amend(ctx, b.key(), func(b *Batch) bool {
		b.Note = fault.Error()
		return b.wantsFiles()
	})
	return err
}

// completeBatch accepts a batch if its files are as its entries say.
func (p *peer) completeBatch(ctx context.Context, e envelope) (envelope, error) {
	link, refusal, err := p.openEnd(ctx, Link, p.link(e))
	if link == nil {
		return envelope{Refusal: refusal}, err
	}
	b, err := p.batchOf(ctx, e)
	if err != nil {
		return envelope{}, err
	}
	if b != nil && b.wantsFiles() {
		fault := p.receivedFolder(b.Name, b.Number).check(ctx)
		switch {
		case ctx.Err() != nil:
			return envelope{}, ctx.Err()
		case fault != nil && b.State == Receiving && b.Note != "":
			// The note is the failure of a write, which is then the cause.
			return envelope{Refusal: b.Note, Again: true}, nil
		case fault != nil:
			return envelope{Refusal: fault.Error(), Again: true}, nil
		}
		p.count(ctx, counter.RemoteReceived, *link, e)
		b, err = p.batches.Change(ctx, b.key(), func(b *Batch) (*Batch, error) {
			if b.wantsFiles() {
				b.State, b.Note = Completed, ""
			}
			return b, nil
		})
		if err != nil {
			return envelope{}, err
		}
	}
	if b == nil || b.State == deleted {
		return envelope{Refusal: "the batch was deleted on its way", Again: true}, nil
	}
	return envelope{}, nil
}

// accepted counts a batch that the peer has stored, and then changes its export-done message.
func (p *peer) accepted(ctx context.Context, e envelope, change func(*Message) bool) error {
	name := p.link(e)
	export, err := p.exports.Get(ctx, exportKey(e.Export, e.Number))
	if export == nil || export.Stamp != e.Stamp || export.Messages[p.name] == nil {
		return err
	}
	subscription, err := p.subscriptions.Get(ctx, name.key())
	if err != nil {
		return err
	}
	if subscription != nil && export.Messages[p.name].State != Accepted {
		p.count(ctx, counter.RemoteSent, *subscription, e)
	}
	_, err = p.amendMessage(ctx, exportDone, name, e.Number, change)
	return err
}

func (p *peer) importDone(ctx context.Context, e envelope) (envelope, error) {
	if subscription, refusal, err := p.openEnd(ctx, Subscription, p.link(e)); subscription == nil {
		return envelope{Refusal: refusal}, err
	}
	return envelope{}, p.accepted(ctx, e, (*Message).fulfil)
}

// count never holds up a batch. It comes before the change of a record, so that a crash repeats it, which does no harm.
func (p *peer) count(ctx context.Context, k counter.Kind, end End, e envelope) {
	err := p.counters.Add(ctx, end.key()+"."+string(e.Stamp), counter.Event{Kind: k, Class: end.Class, Site: p.name, N: 1})
	if err != nil && ctx.Err() == nil {
		p.warn(end.Name, e.Number, "not counted: %v", err)
	}
}
