package link

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/ops/counter"
	"github.com/onepass/onepass/ops/stamp"
)

// receive handles one message from the peer. Any of them may have come before.
func (p *peer) receive(ctx context.Context, e envelope, body []byte) error {
	_, err := stamp.Parse(string(e.Stamp))
	aboutBatch := e.Kind != resendExports && e.Kind != resendImports
	if !namePattern.MatchString(e.Export) || aboutBatch && (err != nil || !e.valid()) {
		return fmt.Errorf("%w: it has an impossible export, number or stamp", errUnreadable)
	}
	const longestRefusal = 2000
	e.Refusal = control.Printable(e.Refusal[:min(len(e.Refusal), longestRefusal)])
	ofExport := func(m Listed) bool { return m.Export == e.Export }
	switch e.Kind {
	case exportDone:
		return p.createBatch(ctx, e, body)
	case piece:
		return p.storePiece(ctx, e, body)
	case completed:
		return p.completeBatch(ctx, e)
	case importAnswer:
		return p.importAnswered(ctx, e)
	case resendImports:
		return p.retry(ctx, importDone, ofExport)
	case exportAnswer:
		return p.exportAnswered(ctx, e)
	case importDone:
		return p.importDone(ctx, e)
	case resendExports:
		return p.retry(ctx, exportDone, ofExport)
	}
	return fmt.Errorf("%w: it is of the unknown kind %.40q", errUnreadable, e.Kind)
}

// answer replies to an import-done message, or to any part of a batch.
func (p *peer) answer(ctx context.Context, to envelope, v verdict) error {
	if v.Refusal != "" {
		p.tell(p.link(to), to.Number, "refused: %s", v.Refusal)
	}
	reply := envelope{Kind: exportAnswer, Export: to.Export, Number: to.Number, Stamp: to.Stamp, Sending: to.Sending, verdict: v}
	if to.Kind == importDone {
		reply.Kind = importAnswer
	}
	return p.post(ctx, reply, nil)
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
func (p *peer) createBatch(ctx context.Context, e envelope, list []byte) error {
	name := p.link(e)
	_, refusal, err := p.openEnd(ctx, Link, name)
	if err != nil {
		return err
	}
	if refusal != "" {
		return p.answer(ctx, e, verdict{Refusal: refusal})
	}
	old, err := p.batches.Get(ctx, batchKey(name, e.Number))
	switch {
	case err != nil:
		return err
	case old == nil || old.State == deleted || old.State == Receiving:
	case old.Stamp != e.Stamp:
		refusal = fmt.Sprintf("another batch, %s, has come as %s; export with a --run that is still free", old.Stamp, e.Number)
		return p.answer(ctx, e, verdict{Refusal: refusal})
	case old.State != Damaged:
		return p.acceptAgain(ctx, e)
	}
	var lines []Line
	if err = json.Unmarshal(list, &lines); err == nil {
		lines, err = checkLines(lines)
	}
	if err == nil {
		err = p.batchShelf(name, e.Number).prepare(lines)
	}
	if err != nil {
		return p.answer(ctx, e, verdict{Refusal: err.Error()})
	}
	if old != nil && old.State == Damaged {
		return nil
	}
	b := Batch{Name: name, Contents: contentsOf(e.Number, e.Stamp, lines), State: Receiving}
	return p.batches.Put(ctx, b.key(), b)
}

// acceptAgain answers for a batch that is here already. If it is imported, the source has evidently not heard.
func (p *peer) acceptAgain(ctx context.Context, e envelope) error {
	if err := p.answer(ctx, e, verdict{}); err != nil {
		return err
	}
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
	fault := writeAt(p.batchShelf(b.Name, b.Number).file(e.Line), content, e.Offset)
	if fault == nil || b.Note != "" {
		return nil
	}
	_, err = p.batches.Amend(ctx, b.key(), func(b *Batch) bool {
		b.Note = fault.Error()
		return b.wantsFiles()
	})
	return err
}

// completeBatch accepts a batch if its files are as its lines say.
func (p *peer) completeBatch(ctx context.Context, e envelope) error {
	link, refusal, err := p.openEnd(ctx, Link, p.link(e))
	if err != nil {
		return err
	}
	if refusal != "" {
		return p.answer(ctx, e, verdict{Refusal: refusal})
	}
	b, err := p.batchOf(ctx, e)
	if err != nil {
		return err
	}
	if b != nil && b.wantsFiles() {
		fault := p.batchShelf(b.Name, b.Number).check(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case fault != nil && b.State == Receiving && b.Note != "":
			// The note is the failure of a write, which is then the cause.
			return p.answer(ctx, e, verdict{Refusal: b.Note, Again: true})
		case fault != nil:
			return p.answer(ctx, e, verdict{Refusal: fault.Error(), Again: true})
		}
		p.count(ctx, counter.RemoteReceived, *link, e)
		b, err = p.batches.Change(ctx, b.key(), func(b *Batch) (*Batch, error) {
			if b.wantsFiles() {
				b.State, b.Note = Completed, ""
			}
			return b, nil
		})
		if err != nil {
			return err
		}
	}
	if b == nil || b.State == deleted {
		// If it was refused at its creation, the source has that answer already, and passes over this one.
		return p.answer(ctx, e, verdict{Refusal: "the batch was not created, or was deleted on its way", Again: true})
	}
	return p.answer(ctx, e, verdict{})
}

func (p *peer) exportAnswered(ctx context.Context, e envelope) error {
	switch {
	case e.Refusal == "":
		return p.accepted(ctx, e, (*Message).accept)
	case e.Again && e.Sending%mostSendings != 0:
		return p.end(ctx, exportDone, e, Waiting, e.Refusal)
	}
	p.tell(p.link(e), e.Number, "rejected by %s: %s", p.name, e.Refusal)
	return p.end(ctx, exportDone, e, Rejected, e.Refusal)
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

func (p *peer) importDone(ctx context.Context, e envelope) error {
	_, refusal, err := p.openEnd(ctx, Subscription, p.link(e))
	if err != nil {
		return err
	}
	if refusal == "" {
		if err := p.accepted(ctx, e, (*Message).discard); err != nil {
			return err
		}
	}
	return p.answer(ctx, e, verdict{Refusal: refusal})
}

func (p *peer) importAnswered(ctx context.Context, e envelope) error {
	if e.Refusal != "" {
		return p.end(ctx, importDone, e, Rejected, e.Refusal)
	}
	_, err := p.amendMessage(ctx, importDone, p.link(e), e.Number, (*Message).discard)
	return err
}

// count never holds up a batch. It comes before the change of a record, so that a crash repeats it, which does no harm.
func (p *peer) count(ctx context.Context, k counter.Kind, end End, e envelope) {
	err := p.counters.Add(ctx, end.key()+"."+string(e.Stamp), counter.Event{Kind: k, Class: end.Class, Site: p.name, N: 1})
	if err != nil && ctx.Err() == nil {
		p.tell(end.Name, e.Number, "not counted: %v", err)
	}
}
