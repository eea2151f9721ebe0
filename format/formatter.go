package format

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/records/rowstore"
	"github.com/onepass/onepass/vector"
)

// Formatter is the vector.Sink that takes one view's rows.
type Formatter struct {
	ctx     context.Context
	phase   *Phase
	plan    *plan
	route   *route
	outputs []openedOutput
	// exceptions is nil unless the view should have no rows.
	exceptions *exceptions
	// breaks is nil if no unit needs to know of the units before it.
	breaks *breakState
	// threadMemory is the most bytes of rows that one step may hold back on one thread.
	threadMemory int64
	// summands maps each TOTAL to the column that it adds up, in a view whose rows are pruned: see prune.
	summands map[int]int

	mu      sync.Mutex
	tallies []*tally
}

// Writer returns a writer for one thread.
func (f *Formatter) Writer() vector.Writer { return f.route.segments[0].Writer() }

// newEnd returns the last writer of the route, which takes the view's finished rows.
func (f *Formatter) newEnd(t *tally) vector.Writer {
	var out vector.Writer
	if f.breaks == nil {
		out = newWriters(f.outputs)
	} else {
		out = f.newBreakWriter(t)
	}
	return &finisher{Writer: out, plan: f.plan}
}

// finisher drops the columns that only the route's steps needed. If units take turns, it also gives a Shared to a batch
// that has none.
type finisher struct {
	vector.Writer
	plan  *plan
	batch vector.Batch
}

var nothingShared [vector.Size]uint8

func (f *finisher) Write(b *vector.Batch) error {
	f.batch = vector.Batch{Rows: b.Rows, Columns: b.Columns[:len(f.plan.schema)], Shared: b.Shared}
	if b.Shared == nil && f.plan.takesTurns() {
		f.batch.Shared = &nothingShared
	}
	return f.Writer.Write(&f.batch)
}

func (f *Formatter) newBreakWriter(t *tally) *breakWriter {
	return &breakWriter{
		ctx:      f.ctx,
		plan:     f.plan,
		shared:   f.breaks,
		memory:   f.threadMemory,
		totaller: newTotaller(f.plan, newWriters(f.outputs), t),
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
		f.plan.cutAt = view.Limit
	}
	if err := cmp.Or(total.footing.check(f.plan), total.checkAllocations(view)); err != nil {
		return counts, err
	}
	var err error
	counts.Asserts, err = assertOutcomes(view, total.asserts)
	if f.exceptions != nil {
		outcome, failure := f.exceptions.outcome(total.kept)
		counts.Asserts, err = append(counts.Asserts, outcome), errors.Join(err, failure)
	}
	if err != nil {
		return counts, err
	}
	for _, file := range f.outputs {
		if err := file.close(&counts); err != nil {
			return counts, err
		}
	}
	return counts, nil
}

// writeEnding runs the route's remaining segments, and then writes the totals of the groups that are still open, as one
// more unit.
func (f *Formatter) writeEnding() error {
	if err := f.route.finish(); err != nil || len(f.plan.levels) == 0 {
		return err
	}
	t := f.newTally()
	t.unit = f.route.lastSegment().units
	return newTotaller(f.plan, newWriters(f.outputs), t).finish(t.unit, f.breaks.open)
}
