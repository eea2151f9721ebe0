package plan

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
)

func TestStepsWaitAndKeepToTheThreads(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		threads := 1 + r.IntN(4)
		var p Plan
		var busy atomic.Int64
		done := make([]atomic.Bool, 1+r.IntN(30))
		for i := range done {
			var after []*Step
			for range r.IntN(min(i, 3) + 1) {
				after = append(after, p.steps[r.IntN(i)])
			}
			small := r.IntN(3) > 0
			p.Add(Step{After: after, Small: func() bool { return small }, Do: func(given int) error {
				defer busy.Add(-int64(given))
				if busy.Add(int64(given)) > int64(threads) || small && given != 1 || !small && given != threads {
					return fmt.Errorf("step %d has %d threads of %d, and %d are busy", i, given, threads, busy.Load())
				}
				for _, earlier := range after {
					if !done[earlier.index].Load() {
						return fmt.Errorf("step %d started before step %d was done", i, earlier.index)
					}
				}
				runtime.Gosched()
				done[i].Store(true)
				return nil
			}})
		}
		finished := false
		p.Then(func() error {
			finished = true
			for i := range done {
				finished = finished && done[i].Load()
			}
			return nil
		})
		if err := p.Run(t.Context(), threads); err != nil || !finished {
			t.Fatalf("seed %d: finished is %v, with %v", seed, finished, err)
		}
	}
}

func small() bool { return true }

func TestTheEarliestFailureIsReported(t *testing.T) {
	var p Plan
	secondFailed := make(chan struct{})
	p.Add(Step{Small: small, Do: func(int) error {
		<-secondFailed
		return errors.New("first")
	}})
	p.Add(Step{Small: small, Do: func(int) error {
		close(secondFailed)
		return errors.New("second")
	}})
	p.Add(Step{Do: func(int) error { panic("a step started after a failure") }})
	if err := p.Run(t.Context(), 2); err == nil || err.Error() != "first" {
		t.Errorf("the error is %v", err)
	}
}

func TestAFindingStopsOnlyTheStepsThatWaitForIt(t *testing.T) {
	var p Plan
	first := p.Add(Step{Do: func(int) error { return Finding(errors.New("one")) }})
	p.Add(Step{After: []*Step{first}, Do: func(int) error { return errors.New("it did not wait") }})
	p.Add(Step{Do: func(int) error { return Finding(errors.New("two")) }})
	if err := p.Run(t.Context(), 1); err == nil || err.Error() != "one\ntwo" {
		t.Errorf("the error is %v", err)
	}
}

func TestALongPlanGrowsWithItsSteps(t *testing.T) {
	var p Plan
	const rounds = 1000
	done, waits := 0, 0
	for i := range rounds {
		p.Add(Step{Do: func(int) error { done++; return nil }})
		waits += len(p.Then(func() error {
			if done != i+1 {
				t.Errorf("round %d ended after %d steps", i, done)
			}
			return nil
		}).After)
	}
	if err := p.Run(t.Context(), 2); err != nil || done != rounds || waits > 2*rounds {
		t.Errorf("%d steps were done, with %d waits: %v", done, waits, err)
	}
}
