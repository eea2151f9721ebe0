package ordered

import (
	"context"
	"sync"

	"github.com/onepass/onepass/vector"
)

// Turns is a lock that threads hold in the order of their units. It guards state
// that passes from each unit to the next, such as a running total. The zero Turns starts at unit 0.
type Turns struct {
	mu sync.Mutex
	// waiting has a channel for each unit whose thread is waiting. A unit ends when it passes.
	waiting Queue[chan struct{}]
	failed  bool
}

// Turn is one unit's place among the Turns. Every unit must Pass or Fail, even if it never took its turn.
type Turn struct {
	turns       *Turns
	unit        vector.Unit
	taken, over bool
}

// Of returns a unit's turn, not yet taken.
func (t *Turns) Of(unit vector.Unit) Turn { return Turn{turns: t, unit: unit} }

// Taken reports whether the unit holds the turn.
func (t *Turn) Taken() bool { return t.taken }

// Over reports whether the unit has passed the turn on.
func (t *Turn) Over() bool { return t.over }

// Take waits until every lower unit has passed, and reports whether the unit now holds the turn.
// It does not if the context has ended, which is an error, or if a lower unit failed, whose own thread reports why.
func (t *Turn) Take(ctx context.Context) (bool, error) {
	if t.taken || t.over {
		return t.taken, nil
	}
	if woken := t.turns.enqueue(t.unit); woken != nil {
		select {
		case <-woken:
		case <-ctx.Done():
			t.Pass()
			return false, context.Cause(ctx)
		}
	}
	if t.taken = true; t.turns.failed {
		t.Pass()
	}
	return t.taken, nil
}

// enqueue returns a channel that is closed when the unit's turn comes, or nil if it has come.
func (t *Turns) enqueue(unit vector.Unit) chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.waiting.Head() == unit {
		return nil
	}
	woken := make(chan struct{})
	*t.waiting.At(unit) = woken
	return woken
}

// Pass gives the turn to the next unit. It does nothing the second time.
func (t *Turn) Pass() {
	if t.over {
		return
	}
	t.taken, t.over = false, true
	all := t.turns
	all.mu.Lock()
	defer all.mu.Unlock()
	all.waiting.End(t.unit)
	for ok := true; ok; {
		_, ok = all.waiting.Pop()
	}
	if woken := all.waiting.At(all.waiting.Head()); *woken != nil {
		close(*woken)
		*woken = nil
	}
}

// Fail is Pass for a unit that holds the turn and has left the guarded state half changed. No later unit gets the turn.
func (t *Turn) Fail() {
	t.turns.failed = true
	t.Pass()
}
