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
	ctx   context.Context
	phase *Phase
	plan  *plan
	route *route
	files []file
	// exceptions is nil unless the view should have no rows.
	exceptions *exceptions
	// sequence is nil if no unit needs to know of another.
	sequence *sequence
	// hold is the memory in which a thread may hold rows back.
	hold int64
	// summands has, for each TOTAL of a view whose rows are pruned, the column that it adds up.
	summands map[int]int

	mu      sync.Mutex
	tallies []*tally
}

// Writer returns a writer for one thread.
func (f *Formatter) Writer() vector.Writer { return f.route.legs[0].Writer() }

// newEnd returns the last writer of the route, which takes the view's finished rows.
func (f *Formatter) newEnd(t *tally) vector.Writer {
	var out vector.Writer
	if f.sequence == nil {
		out = newWriters(f.files)
	} else {
		out = f.newFollower(t)
	}
	return &finisher{Writer: out, plan: f.plan}
}

// finisher takes from each batch the columns that only the route needed, and sees that it has Shared if units take turns.
type finisher struct {
	vector.Writer
	plan  *plan
	batch vector.Batch
}

var nothingShared [vector.Size]uint8

func (f *finisher) Write(b *vector.Batch) error {
	f.batch = vector.Batch{Rows: b.Rows, Columns: b.Columns[:len(f.plan.schema)], Shared: b.Shared}
	if b.Shared == nil && f.plan.sequenced() {
		f.batch.Shared = &nothingShared
	}
	return f.Writer.Write(&f.batch)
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
		f.plan.cutAt = view.Limit
	}
	if err := cmp.Or(total.footing.check(f.plan), total.checkAllocations(view)); err != nil {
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

// writeEnding runs the rest of the route, and then writes the last totals as one more unit.
func (f *Formatter) writeEnding() error {
	if err := f.route.finish(); err != nil || len(f.plan.levels) == 0 {
		return err
	}
	t := f.newTally()
	t.unit = f.route.lastLeg().units
	return newTotaller(f.plan, newWriters(f.files), t).finish(t.unit, f.sequence.open)
}
