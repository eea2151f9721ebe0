// Package plan runs the steps of a command: loading a reference table, reading a
// source through a set of the logic table, formatting a view, and so on.
//
// A step starts once the steps that it waits for are done, and there are threads
// for it. Small steps run side by side, a thread each, and any other has all the
// threads to itself. Of the steps that are ready, the earliest in the plan goes first.
//
// The outcome does not depend on that timing. When a step fails, those before it in
// the plan still finish and no later one starts, so the error is that of the earliest.
package plan

import (
	"context"
	"errors"
	"slices"
)

// Step is one piece of a command's work.
type Step struct {
	// After are the earlier steps that it waits for.
	After []*Step
	// Small, if set, is asked once those are done. It reports whether one thread is enough.
	Small func() bool
	// Do does the work, on so many threads.
	Do func(threads int) error

	index int
	// waiting counts the steps of After that are not done, and next lists those that wait for this one.
	waiting int
	next    []*Step
	threads int
	err     error
}

// Plan is steps in the order that one thread would take them.
type Plan struct {
	steps []*Step
	// latest is the index of the last step that waits for all those before it.
	latest int
}

// Add appends a step, and returns it for others to wait for. Any nil among its After is left out.
func (p *Plan) Add(step Step) *Step {
	step.index = len(p.steps)
	for _, earlier := range step.After {
		if earlier != nil {
			step.waiting++
			earlier.next = append(earlier.next, &step)
		}
	}
	p.steps = append(p.steps, &step)
	return &step
}

// Then appends a step that waits for all the steps so far.
func (p *Plan) Then(do func() error) *Step {
	step := p.Add(Step{After: p.steps[p.latest:], Do: func(int) error { return do() }})
	p.latest = step.index
	return step
}

// Finding marks the error of a step that did its work and found something wrong, such as an assert
// that does not hold. Only the steps that wait for it are given up, so one run shows all such findings.
func Finding(err error) error {
	if err == nil {
		return nil
	}
	return finding{err}
}

type finding struct{ error }

func (f finding) Unwrap() error { return f.error }

// Run does the steps, and returns the first failure or else all the findings.
func (p *Plan) Run(ctx context.Context, threads int) error {
	s := scheduler{threads: threads, free: threads, end: len(p.steps), done: make(chan *Step)}
	for _, step := range p.steps {
		if step.waiting == 0 {
			s.ready = append(s.ready, step)
		}
	}
	for s.start(ctx); s.free < threads; s.start(ctx) {
		s.finish(<-s.done)
	}
	if s.end < len(p.steps) {
		return p.steps[s.end].err
	}
	var findings []error
	for _, step := range p.steps {
		findings = append(findings, step.err)
	}
	return errors.Join(findings...)
}

type scheduler struct {
	threads, free int
	// ready has the steps that wait only for threads, in the order of the plan.
	ready []*Step
	// end is the index of the earliest step that has failed, or else the number of steps.
	end  int
	done chan *Step
}

// start starts steps until the next has to wait.
func (s *scheduler) start(ctx context.Context) {
	for len(s.ready) > 0 && s.ready[0].index < s.end {
		step := s.ready[0]
		step.threads = s.threads
		if step.Small != nil && step.Small() {
			step.threads = 1
		}
		if step.threads > s.free {
			return
		}
		s.ready, s.free = s.ready[1:], s.free-step.threads
		go func() {
			if step.err = ctx.Err(); step.err == nil {
				step.err = step.Do(step.threads)
			}
			s.done <- step
		}()
	}
}

func (s *scheduler) finish(step *Step) {
	s.free += step.threads
	if step.err != nil {
		if _, found := errors.AsType[finding](step.err); !found {
			s.end = min(s.end, step.index)
		}
		return
	}
	for _, next := range step.next {
		if next.waiting--; next.waiting == 0 {
			at, _ := slices.BinarySearchFunc(s.ready, next, func(a, b *Step) int { return a.index - b.index })
			s.ready = slices.Insert(s.ready, at, next)
		}
	}
}
