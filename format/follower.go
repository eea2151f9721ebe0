package format

import (
	"context"
	"errors"

	"github.com/onepass/onepass/records/rowstore"
	"github.com/onepass/onepass/vector"
)

// follower is one thread's part in a sequence: the vector.Writer that applies
// the limit, makes Shared true across units, and adds the totals. It may change
// the Shared of the batches that it is given.
type follower struct {
	ctx      context.Context
	plan     *plan
	sequence *sequence
	totaller *totaller
	// memory is the most that the follower holds back.
	memory int64

	unit  vector.Unit
	state turnState
	held  rowstore.Buffer
}

// turnState is how far a thread has got with its unit's turn.
type turnState uint8

const (
	holding turnState = iota // keeping the unit's rows back
	leading                  // writing them as they come, during the turn
	passed                   // done with the turn
)

func (f *follower) Begin(unit vector.Unit) error {
	f.unit, f.state = unit, holding
	f.held.Reset()
	return f.totaller.out.Begin(unit)
}

func (f *follower) Write(b *vector.Batch) error {
	switch {
	case f.state == leading:
		return f.settle(f.writeInTurn(b))
	case f.state == passed || f.sequence.full.Load():
		return nil
	}
	f.held.Add(b)
	if f.held.Memory <= f.memory && !f.reachesLimit(f.held.Rows) {
		return nil
	}
	if ready, err := f.await(); !ready {
		return err
	}
	return f.settle(f.lead())
}

// End passes the turn on whatever has gone wrong, so that no thread is left waiting.
func (f *follower) End() (err error) {
	if f.state == holding && f.held.Rows > 0 {
		err = f.release()
	}
	f.pass()
	return errors.Join(err, f.totaller.out.End())
}

func (f *follower) reachesLimit(rows int64) bool {
	return f.plan.view.Limit > 0 && rows >= f.plan.view.Limit
}

// await waits for the turn, and reports whether the held rows are to be written.
func (f *follower) await() (ready bool, err error) {
	if err := f.sequence.turns.await(f.ctx, f.unit); err != nil || f.sequence.spoilt {
		f.pass()
		return false, err
	}
	f.sequence.last.join(f.held.Batches[0])
	return true, nil
}

// settle returns the outcome of some work done during the turn, and gives the turn up if it failed.
func (f *follower) settle(err error) error {
	if err != nil {
		f.sequence.spoilt = true
		f.pass()
	}
	return err
}

// release writes a unit that is held as a whole, if it can after passing the turn on.
func (f *follower) release() error {
	s, batches := f.sequence, f.held.Batches
	if err := f.totaller.preview(batches); err != nil {
		return err
	}
	if ready, err := f.await(); !ready {
		return err
	}
	if f.plan.inTurn || f.reachesLimit(s.rows+f.held.Rows) {
		return f.settle(f.lead())
	}
	if err := f.settle(f.totaller.overtake(&s.open, int(batches[0].Shared[0]))); err != nil {
		return err
	}
	s.rows += f.held.Rows
	s.last.remember(batches[len(batches)-1])
	f.pass()

	for _, b := range batches {
		if err := f.totaller.write(b); err != nil {
			return err
		}
	}
	// The sequence has the groups that are still open, so a later unit writes their totals.
	return f.totaller.open.discard()
}

// lead starts to write during the turn, beginning with the rows that are held.
func (f *follower) lead() error {
	f.state = leading
	f.totaller.open, f.sequence.open = f.sequence.open, f.totaller.open
	for _, b := range f.held.Batches {
		if err := f.writeInTurn(b); err != nil {
			return err
		}
	}
	return nil
}

func (f *follower) writeInTurn(b *vector.Batch) error {
	s, shown := f.sequence, *b
	if f.reachesLimit(s.rows + int64(len(b.Rows))) {
		shown.Rows = b.Rows[:f.plan.view.Limit-s.rows]
		s.full.Store(true)
	}
	if len(shown.Rows) == 0 {
		return nil
	}
	s.rows += int64(len(shown.Rows))
	s.last.remember(&shown)
	return f.totaller.write(&shown)
}

// pass ends the turn, and gives back the open groups that lead took.
func (f *follower) pass() {
	if f.state == leading {
		f.totaller.open, f.sequence.open = f.sequence.open, f.totaller.open
	}
	if f.state != passed {
		f.sequence.turns.pass(f.unit)
	}
	f.state = passed
}
