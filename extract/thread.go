package extract

import (
	"cmp"
	"context"
	"errors"

	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// thread is one worker's part in a scan.
type thread struct {
	*scan
	job
	worker *worker
	reader vector.Reader
	faults []fault
}

// readUnits reads until no unit is left. It returns an error once that is certain to be the run's.
func (t *thread) readUnits(ctx context.Context) error {
	for {
		unit, partition, ok, err := t.reader.NextUnit()
		if err != nil || !ok {
			return err
		}
		if t.machine == nil {
			t.binding.Lock()
			t.job = t.newJob(t.worker, t.set)
			t.binding.Unlock()
		}
		t.worker.at = place{unit: unit, partition: partition, path: t.set.File.Partitions[partition].Path}
		o := &outcome{source: t.firstSource + partition}
		t.ledger.begin(unit, o.source)
		o.err = t.readUnit(ctx, o)
		if err := t.ledger.enter(unit, o); err != nil || o.err != nil {
			return err
		}
	}
}

// errPointless ends a unit early. The ledger never reports it, since it has the earlier failure first.
var errPointless = errors.New("an earlier part of the input has failed")

func (t *thread) readUnit(ctx context.Context, o *outcome) error {
	w := t.worker
	w.forget()
	if t.limited != nil {
		clear(t.phase.limits.written)
	}
	if err := t.begin(w.at.unit); err != nil {
		return err
	}
	for _, g := range t.machine.mergers {
		if err := g.open(ctx); err != nil {
			return err
		}
		defer g.close()
	}
	for {
		batch, err := t.reader.Next(t.batchSize())
		switch {
		case err != nil:
			return err
		case batch == nil:
			return t.endUnit(ctx)
		case t.ledger.pointless(w.at.unit):
			return errPointless
		case ctx.Err() != nil:
			return context.Cause(ctx)
		}
		if err := t.runBatch(ctx, batch, o); err != nil {
			return err
		}
	}
}

func (t *thread) batchSize() int {
	if t.pace.single {
		return 1
	}
	return t.phase.limits.room(t.limited, t.phase.options.BatchSize)
}

func (t *thread) endUnit(ctx context.Context) error {
	for _, g := range t.machine.mergers {
		if err := g.finish(ctx); err != nil {
			return err
		}
	}
	return t.end()
}

// runBatch runs every view on a batch. Only then are bad records taken out, and the others counted and delivered.
func (t *thread) runBatch(ctx context.Context, batch *vector.Records, o *outcome) error {
	w, m := t.worker, t.machine
	t.load(batch)
	if batch.Overlap {
		m.remember()
		return nil
	}
	for _, g := range m.mergers {
		if err := g.load(ctx, m, &w.live); err != nil {
			return err
		}
	}
	m.run(&w.live)
	if trace := t.phase.options.Trace; trace != nil && t.events {
		trace.print(m)
	}
	if err := t.settleFaults(batch, o); err != nil {
		return err
	}
	if t.events {
		m.count()
	}
	return t.deliver()
}

// load gives the machine a batch, and begins it.
func (t *thread) load(batch *vector.Records) {
	w, m := t.worker, t.machine
	w.batch++
	w.at.record, w.at.count, w.at.origin = batch.First, batch.Count, batch.Origin
	for i, input := range m.inputs {
		if input != nil {
			*input = *batch.Inputs[i]
		}
	}
	w.live = vector.FirstMask(batch.Count)
	if !batch.Overlap {
		w.live.Remove(&batch.Bad)
	}
	if t.undoable() {
		w.mark()
	}
	m.begin(&w.live)
}

// rejecting reports whether the scan goes on past an unreadable record.
func (t *thread) rejecting() bool { return t.ledger.rejects.most > 0 }

// undoable reports whether what a record leaves for the next must be taken back if it is rejected.
func (t *thread) undoable() bool { return t.pace.single && t.rejecting() }

// settleFaults rejects the records whose faults stop them, and counts the faults that the others went on past.
func (t *thread) settleFaults(batch *vector.Records, o *outcome) (err error) {
	m := t.machine
	t.faults = m.faults(t.faults[:0])
	if t.flaws != nil && len(t.faults) > 0 {
		if t.faults, err = t.flaws.take(m, t.faults); err != nil {
			return err
		}
	}
	rejected := batch.Bad
	for i := range t.faults {
		if f := &t.faults[i]; f.Policy == views.Fail {
			rejected.Add(&f.Rows)
		}
	}
	if rejected.Any() {
		if err := t.reject(batch, &rejected, o); err != nil {
			return err
		}
		m.drop(&rejected)
		if t.undoable() {
			t.worker.undo()
		}
	}
	if t.rejecting() {
		o.headers.note(m, batch)
	}
	for i := range t.faults {
		if f := &t.faults[i]; f.Policy != views.Fail {
			f.Rows.Remove(&rejected)
			f.countEvent(&f.Rows)
		}
	}
	return nil
}

// reject sets records aside. It fails once this unit alone has more than a run may.
func (t *thread) reject(batch *vector.Records, rejected *vector.Mask, o *outcome) error {
	for row := range rejected.All() {
		cause, unreadable := t.cause(batch, row)
		switch {
		case !t.rejecting():
			cause.Rejectable = t.events && unreadable && batch.Raw != nil
			return cause
		case !unreadable:
			cause.Reason += "; --max-rejects is only for records that cannot be read"
			return cause
		case batch.Raw == nil:
			cause.Reason += "; a merged record cannot be rejected, since others may have looked it up"
			return cause
		}
		if o.rejects == nil {
			o.preamble, o.postamble = batch.Preamble(), batch.Postamble()
		}
		o.rejects = append(o.rejects, reject{cause, o.headers.before(t.machine, batch, row), batch.AppendRaw(nil, row)})
		if int64(len(o.rejects)) > t.ledger.rejects.most {
			return cause
		}
	}
	return nil
}

// cause says why a record cannot stand. A fault in its own bytes comes before any other.
func (t *thread) cause(batch *vector.Records, row int) (_ *control.DataError, unreadable bool) {
	if batch.Bad.Has(row) {
		return &control.DataError{Path: t.worker.at.path, Record: batch.First + int64(row), Reason: batch.Reason(row)}, true
	}
	var first *fault
	for i := range t.faults {
		f := &t.faults[i]
		if f.Policy != views.Fail || !f.Rows.Has(row) {
			continue
		}
		if f.unreadable() {
			return f.dataError(row), true
		}
		first = cmp.Or(first, f)
	}
	return first.dataError(row), false
}
