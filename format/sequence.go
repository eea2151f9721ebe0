package format

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
)

// sequence is what a unit needs to know of the units before it, for a limit and
// for breaks. Only the thread whose turn it is touches it.
//
// A thread holds its unit's rows back until the unit ends, and sums up the
// groups that they leave open. Its turn is then a few operations for each level,
// and it writes the rows after passing the turn on. A unit that is too large to
// hold, or in which the limit falls, is written during its turn instead.
type sequence struct {
	turns *turns
	rows  int64
	// full lets later units drop their rows without waiting.
	full atomic.Bool
	// spoilt is set if a thread failed during its turn, so that later ones write nothing.
	spoilt bool
	// lastKeys has the keys of the last row, in row 0.
	lastKeys []*vector.Vector
	open     openGroups
}

func newSequence(p *plan) *sequence {
	return &sequence{turns: newTurns(), lastKeys: newVectors(p.schemaOf(p.keys)), open: newOpenGroups(p)}
}

// remember notes the last row of a batch.
func (s *sequence) remember(p *plan, b *vector.Batch) {
	for k, v := range s.lastKeys {
		v.Reset()
		v.CopyRow(0, b.Columns[p.keys[k]], int(b.Rows[len(b.Rows)-1]))
	}
}

// join tells the first row of a unit how many keys it shares with the last row so far.
func (s *sequence) join(p *plan, b *vector.Batch) {
	row, shared := int(b.Rows[0]), 0
	for s.rows > 0 && shared < len(p.keys) {
		column := p.keys[shared]
		if !sameValue(p.schema[column].Type, s.lastKeys[shared], 0, b.Columns[column], row) {
			break
		}
		shared++
	}
	b.Shared[row] = uint8(shared)
}

func sameValue(t value.Type, a *vector.Vector, i int, b *vector.Vector, j int) bool {
	switch {
	case a.Empty.Has(i) || b.Empty.Has(j):
		return a.Empty.Has(i) == b.Empty.Has(j)
	case t.Kind == value.KindText:
		blank := t.Charset.Blank()
		return bytes.Equal(value.Trim(a.Bytes(i), blank), value.Trim(b.Bytes(j), blank))
	case t.Spanned():
		return bytes.Equal(a.Bytes(i), b.Bytes(j))
	}
	return a.Int(i) == b.Int(j)
}

// follower is one thread's part in a sequence: the vector.Writer that applies
// the limit, makes Shared true across units, and adds the totals. It may change
// the Shared of the batches that it is given.
type follower struct {
	ctx      context.Context
	plan     *plan
	sequence *sequence
	totals   *totals
	// memory is the most that the follower holds back.
	memory int64

	unit  vector.Unit
	state turnState
	held  held
}

// turnState is how far a thread has got with its unit's turn.
type turnState uint8

const (
	holding turnState = iota
	leading
	passed
)

func (f *follower) Begin(unit vector.Unit) error {
	f.unit, f.state = unit, holding
	f.held.reset()
	return f.totals.out.Begin(unit)
}

func (f *follower) Write(b *vector.Batch) error {
	switch {
	case f.state == leading:
		return f.settle(f.writeInTurn(b))
	case f.state == passed || f.sequence.full.Load():
		return nil
	}
	f.held.add(b)
	if limit := f.plan.view.Limit; f.held.memory <= f.memory && (limit == 0 || f.held.rows < limit) {
		return nil
	}
	if ready, err := f.await(); !ready {
		return err
	}
	return f.settle(f.lead())
}

// End passes the turn on whatever has gone wrong, so that no thread is left waiting.
func (f *follower) End() (err error) {
	if f.state == holding && f.held.rows > 0 {
		err = f.release()
	}
	f.pass()
	return errors.Join(err, f.totals.out.End())
}

// await waits for the turn, and reports whether the held rows are to be written.
func (f *follower) await() (ready bool, err error) {
	if err := f.sequence.turns.await(f.ctx, f.unit); err != nil || f.sequence.spoilt {
		f.pass()
		return false, err
	}
	f.sequence.join(f.plan, f.held.batches[0])
	return true, nil
}

// settle takes the outcome of some work done during the turn.
func (f *follower) settle(err error) error {
	if err != nil {
		f.sequence.spoilt = true
		f.pass()
	}
	return err
}

// release writes a unit that is held as a whole.
func (f *follower) release() error {
	s, batches := f.sequence, f.held.batches
	if err := f.totals.preview(batches); err != nil {
		return err
	}
	if ready, err := f.await(); !ready {
		return err
	}
	if limit := f.plan.view.Limit; f.plan.inTurn || limit > 0 && s.rows+f.held.rows >= limit {
		return f.settle(f.lead())
	}
	if err := f.settle(f.totals.overtake(&s.open, int(batches[0].Shared[0]))); err != nil {
		return err
	}
	s.rows += f.held.rows
	s.remember(f.plan, batches[len(batches)-1])
	f.pass()

	for _, b := range batches {
		if err := f.totals.write(b); err != nil {
			return err
		}
	}
	return f.totals.open.discard()
}

// lead starts to write during the turn, beginning with the rows that are held.
func (f *follower) lead() error {
	f.state = leading
	f.totals.open, f.sequence.open = f.sequence.open, f.totals.open
	for _, b := range f.held.batches {
		if err := f.writeInTurn(b); err != nil {
			return err
		}
	}
	return nil
}

func (f *follower) writeInTurn(b *vector.Batch) error {
	s, shown := f.sequence, *b
	if limit := f.plan.view.Limit; limit > 0 && s.rows+int64(len(b.Rows)) >= limit {
		shown.Rows = b.Rows[:limit-s.rows]
		s.full.Store(true)
	}
	if len(shown.Rows) == 0 {
		return nil
	}
	s.rows += int64(len(shown.Rows))
	s.remember(f.plan, &shown)
	return f.totals.write(&shown)
}

func (f *follower) pass() {
	if f.state == leading {
		f.totals.open, f.sequence.open = f.sequence.open, f.totals.open
	}
	if f.state != passed {
		f.sequence.turns.pass(f.unit)
	}
	f.state = passed
}

// finish writes the totals that are still open, as a unit of their own.
func (f *follower) finish(unit vector.Unit) error {
	f.totals.open = f.sequence.open
	if err := f.totals.out.Begin(unit); err != nil {
		return err
	}
	if err := f.totals.close(); err != nil {
		return err
	}
	return f.totals.out.End()
}
