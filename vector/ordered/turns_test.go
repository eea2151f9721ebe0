package ordered

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/onepass/onepass/vector"
)

func TestAQueueGivesValuesBackInTheOrderOfTheirUnits(t *testing.T) {
	var q Queue[string]
	q.Put(1, "b")
	*q.At(0) = "a"
	if value, ok := q.Pop(); ok {
		t.Fatalf("%q came out before unit 0 ended", value)
	}
	q.End(0)
	q.Put(3, "d")
	var got []string
	for value, ok := q.Pop(); ok; value, ok = q.Pop() {
		got = append(got, value)
	}
	if !slices.Equal(got, []string{"a", "b"}) || q.Head() != 2 {
		t.Errorf("got %q, and the head is %d", got, q.Head())
	}
}

func TestUnitsTakeTurnsInOrderUntilOneFails(t *testing.T) {
	var turns Turns
	var got []vector.Unit
	var threads sync.WaitGroup
	for unit := vector.Unit(9); unit < 10; unit-- {
		threads.Go(func() {
			turn := turns.Of(unit)
			defer turn.Pass()
			if unit%3 == 1 {
				return // with nothing to do
			}
			if taken, _ := turn.Take(t.Context()); taken {
				if got = append(got, unit); unit == 6 {
					turn.Fail()
				}
			}
		})
	}
	threads.Wait()
	if want := []vector.Unit{0, 2, 3, 5, 6}; !slices.Equal(got, want) {
		t.Errorf("the turns were %v, not %v", got, want)
	}
}

func TestWaitingForATurnEndsWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	turn := new(Turns).Of(1)
	if taken, err := turn.Take(ctx); taken || !turn.Over() || !errors.Is(err, context.Canceled) {
		t.Errorf("taken: %t, with %v", taken, err)
	}
}
