package format

import (
	"context"
	"errors"
	"sync"

	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/rowstore"
	"github.com/onepass/onepass/internal/vector"
)

// Formatter is the vector.Sink that takes one view's rows.
type Formatter struct {
	ctx   context.Context
	plan  *plan
	files []file
	// exceptions is nil unless the view should have no rows.
	exceptions *exceptions
	// sequence is nil if no unit needs to know of another.
	sequence *sequence
	// hold is the memory in which a thread may hold rows back.
	hold int64

	mu      sync.Mutex
	tallies []*tally
}

// Writer returns a writer for one thread.
func (f *Formatter) Writer() vector.Writer { return f.newWorker() }

func (f *Formatter) newWorker() *worker {
	t := f.newTally()
	if f.sequence == nil {
		return newWorker(f.plan, t, newWriters(f.files))
	}
	return newWorker(f.plan, t, f.newFollower(t))
}

func (f *Formatter) newFollower(t *tally) *follower {
	return &follower{
		ctx:      f.ctx,
		plan:     f.plan,
		sequence: f.sequence,
		memory:   f.hold,
		totaller: newTotaller(f.plan, newWriters(f.files), t),
		held:     rowstore.Buffer{Schema: f.plan.schema},
	}
}

func (f *Formatter) newTally() *tally {
	f.mu.Lock()
	defer f.mu.Unlock()
	t := newTally(f.plan)
	f.tallies = append(f.tallies, t)
	return t
}

// total adds up what the threads have counted.
func (f *Formatter) total() *tally {
	total := newTally(f.plan)
	for _, t := range f.tallies {
		total.add(t)
	}
	return total
}

// Close finishes the view's outputs, once every unit has ended. If an assert
// does not hold, it returns the counts as well as the error.
func (f *Formatter) Close() (control.Formatted, error) {
	if err := f.writeEnding(); err != nil {
		return control.Formatted{}, err
	}
	view, total := f.plan.view, f.total()
	counts := control.Formatted{
		RowsRead:     total.read,
		RowsWritten:  total.kept,
		RowsFiltered: total.made - total.kept,
		Events:       total.events(view.Name),
	}
	for i, column := range f.plan.controlled {
		counts.Totals = append(counts.Totals, total.controls[i].Decimal(column.Type.Scale))
	}
	if view.Limit > 0 && total.kept > view.Limit {
		counts.RowsWritten, counts.LimitReached = view.Limit, true
	}
	if err := total.footing.check(f.plan); err != nil {
		return counts, err
	}
	var err error
	counts.Asserts, err = judge(view, total.asserts)
	if f.exceptions != nil {
		outcome, failure := f.exceptions.judge(total.kept)
		counts.Asserts, err = append(counts.Asserts, outcome), errors.Join(err, failure)
	}
	if err != nil {
		return counts, err
	}
	for _, file := range f.files {
		if err := file.close(&counts); err != nil {
			return counts, err
		}
	}
	return counts, nil
}

// writeEnding writes what only the end of the input can tell, as one more unit.
func (f *Formatter) writeEnding() error {
	p, total := f.plan, f.total()
	switch {
	case p.summary != nil && len(p.keys) == 0 && total.read == 0 && p.view.Host == nil:
		return f.newWorker().writeNone(total.units)
	case len(p.levels) > 0:
		t := f.newTally()
		t.unit = total.units
		return newTotaller(p, newWriters(f.files), t).finish(t.unit, f.sequence.open)
	}
	return nil
}
