package format

import (
	"context"
	"sync"

	"github.com/onepass/onepass/vector"
)

// turns lets threads do something in the order of their units.
type turns struct {
	mu     sync.Mutex
	next   vector.Unit // the lowest unit that has not passed
	passed map[vector.Unit]bool
	wake   map[vector.Unit]chan struct{}
}

func newTurns() *turns {
	return &turns{passed: map[vector.Unit]bool{}, wake: map[vector.Unit]chan struct{}{}}
}

// await returns once every lower unit has passed.
func (t *turns) await(ctx context.Context, unit vector.Unit) error {
	t.mu.Lock()
	if t.next == unit {
		t.mu.Unlock()
		return nil
	}
	wake := make(chan struct{})
	t.wake[unit] = wake
	t.mu.Unlock()
	select {
	case <-wake:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// pass ends a unit's turn. A unit with nothing to do may pass before its turn comes.
func (t *turns) pass(unit vector.Unit) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.passed[unit] = true
	for ; t.passed[t.next]; t.next++ {
		delete(t.passed, t.next)
	}
	if wake, ok := t.wake[t.next]; ok {
		delete(t.wake, t.next)
		close(wake)
	}
}
