package link

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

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
	e.Refusal = control.Printable(e.Refusal[:min(len(e.Refusal), 2000)])
	ofExport := func(export string, _ *Message) bool { return export == e.Export }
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
		return p.resend(ctx, Link, ofExport)
	case exportAnswer:
		return p.exportAnswered(ctx, e)
	case importDone:
		return p.importDone(ctx, e)
	case resendExports:
		return p.resend(ctx, Subscription, ofExport)
	}
	return fmt.Errorf("%w: it is of the unknown kind %.40q", errUnreadable, e.Kind)
}

// answer says yes to a message, or no if there is a refusal.
func (p *peer) answer(ctx context.Context, k kind, to envelope, refusal string, again bool) error {
	if refusal != "" {
		p.log.Printf("%s/%s, %s: refused: %s", p.name, to.Export, to.Number, refusal)
	}
	return p.post(ctx, envelope{Kind: k, Export: to.Export, Number: to.Number, Stamp: to.Stamp, Sending: to.Sending, Refusal: refusal, Again: again}, nil)
}

// batchOf returns the batch that a message is about, if it is here.
func (p *peer) batchOf(ctx context.Context, e envelope) (*Batch, error) {
	b, err := p.batches.Get(ctx, batchKey(Name{p.name, e.Export}, e.Number))
	if b == nil || b.State == deleted || b.Stamp != e.Stamp {
		return nil, err
	}
	return b, nil
}

// createBatch answers at once if it can, so that the source need not send the files.
func (p *peer) createBatch(ctx context.Context, e envelope, list []byte) error {
	name := Name{p.name, e.Export}
	link, err := p.links.Get(ctx, name.key())
	if err != nil {
		return err
	}
	if why := refusal(Link, name, link); why != "" {
		return p.answer(ctx, exportAnswer, e, why, false)
	}
	old, err := p.batches.Get(ctx, batchKey(name, e.Number))
	switch {
	case err != nil:
		return err
	case old == nil || old.State == deleted || old.State == Receiving:
	case old.Stamp != e.Stamp:
		return p.answer(ctx, exportAnswer, e, fmt.Sprintf("another batch, %s, has come as %s; export with a --run that is still free", old.Stamp, e.Number), false)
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
		return p.answer(ctx, exportAnswer, e, err.Error(), false)
	}
	if old != nil && old.State == Damaged {
		return nil
	}
	b := Batch{Name: name, Contents: contentsOf(e.Number, e.Stamp, lines), State: Receiving}
	return p.batches.Put(ctx, b.key(), b)
}

// acceptAgain answers for a batch that is here already. If it is imported, the source has evidently not heard.
func (p *peer) acceptAgain(ctx context.Context, e envelope) error {
	if err := p.answer(ctx, exportAnswer, e, "", false); err != nil {
		return err
	}
	_, err := amend(ctx, p.batches, batchKey(Name{p.name, e.Export}, e.Number), func(b *Batch) bool {
		untold := b.State == Imported && b.Message == nil
		b.Message = &Message{State: Waiting}
		return untold
	})
	return err
}

// prepare gives each line a file of its size, for the pieces to fill.
func (s shelf) prepare(lines []Line) error {
	if err := cmp.Or(s.clear(), os.MkdirAll(string(s), privateFolder)); err != nil {
		return err
	}
	for i, line := range lines {
		if err := cmp.Or(os.WriteFile(s.file(i), nil, privateFile), os.Truncate(s.file(i), line.Bytes)); err != nil {
			return err
		}
	}
	return s.label(lines)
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
	_, err = amend(ctx, p.batches, b.key(), func(b *Batch) bool {
		b.Note = fault.Error()
		return b.wantsFiles()
	})
	return err
}

func writeAt(path string, content []byte, offset int64) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(content, offset)
	return errors.Join(err, f.Close())
}

func (p *peer) completeBatch(ctx context.Context, e envelope) error {
	name := Name{p.name, e.Export}
	link, err := p.links.Get(ctx, name.key())
	if err != nil {
		return err
	}
	if why := refusal(Link, name, link); why != "" {
		return p.answer(ctx, exportAnswer, e, why, false)
	}
	b, err := p.batchOf(ctx, e)
	if err != nil {
		return err
	}
	if b != nil && b.wantsFiles() {
		if fault := p.batchShelf(name, e.Number).check(ctx); ctx.Err() != nil {
			return ctx.Err()
		} else if fault != nil {
			// A note is the failure of a write, which is then the cause.
			why := fault.Error()
			if b.State == Receiving && b.Note != "" {
				why = b.Note
			}
			return p.answer(ctx, exportAnswer, e, why, true)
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
		return p.answer(ctx, exportAnswer, e, "the batch was not created, or was deleted on its way", true)
	}
	return p.answer(ctx, exportAnswer, e, "", false)
}

// check verifies every file, and makes it durable.
func (s shelf) check(ctx context.Context) error {
	lines, err := s.lines()
	if err != nil {
		return err
	}
	for i, line := range lines {
		f, err := os.OpenFile(s.file(i), os.O_RDWR, 0)
		if err != nil {
			return err
		}
		if err := errors.Join(line.verify(ctx, f, io.Discard), f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (p *peer) exportAnswered(ctx context.Context, e envelope) error {
	switch {
	case e.Refusal == "":
		return p.accepted(ctx, e, func(m **Message) bool {
			(*m).State, (*m).Reason = Accepted, ""
			return true
		})
	case e.Again && e.Sending%mostSendings != 0:
		return p.end(ctx, Subscription, e, Waiting, e.Refusal)
	}
	p.log.Printf("%s/%s, %s: rejected by %[1]s: %[4]s", p.name, e.Export, e.Number, e.Refusal)
	return p.end(ctx, Subscription, e, Rejected, e.Refusal)
}

// accepted counts a batch that the peer has stored, and then changes its export-done message.
func (p *peer) accepted(ctx context.Context, e envelope, change func(**Message) bool) error {
	name := Name{p.name, e.Export}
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
	_, err = p.amendMessage(ctx, Subscription, name, e.Number, change)
	return err
}

func (p *peer) importDone(ctx context.Context, e envelope) error {
	name := Name{p.name, e.Export}
	subscription, err := p.subscriptions.Get(ctx, name.key())
	if err != nil {
		return err
	}
	why := refusal(Subscription, name, subscription)
	if why == "" {
		if err := p.accepted(ctx, e, deleteMessage); err != nil {
			return err
		}
	}
	return p.answer(ctx, importAnswer, e, why, false)
}

func (p *peer) importAnswered(ctx context.Context, e envelope) error {
	if e.Refusal != "" {
		return p.end(ctx, Link, e, Rejected, e.Refusal)
	}
	_, err := p.amendMessage(ctx, Link, Name{p.name, e.Export}, e.Number, deleteMessage)
	return err
}

// count never holds up a batch. It comes before the change of a record, so that a crash repeats it, which does no harm.
func (p *peer) count(ctx context.Context, k counter.Kind, end End, e envelope) {
	err := p.counters.Add(ctx, end.key()+"."+string(e.Stamp), counter.Event{Kind: k, Class: end.Class, Site: p.name, N: 1})
	if err != nil && ctx.Err() == nil {
		p.log.Printf("%s, %s: not counted: %v", end.Name, e.Number, err)
	}
}
