package extract

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// beginUnit starts a unit, for the job and for the tables that it loads in passing.
func (j *job) beginUnit(unit vector.Unit, partition int) error {
	for _, load := range j.loads {
		if err := load.beginUnit(unit, partition); err != nil {
			return err
		}
	}
	w := j.machine.worker
	w.at = place{unit: unit, partition: partition, path: j.machine.set.File.Partitions[partition].Path}
	if !j.continues(partition) {
		w.resetStates()
	}
	return j.begin(unit)
}

// continues reports whether one of the job's files is a later one of a concatenation. If the job
// keeps anything from record to record, this thread has then just read the file before.
func (j *job) continues(partition int) bool {
	file := j.machine.set.File
	return file.Merge == nil && records.Continues(file.Partitions, partition)
}

func (j *job) batchSize() int {
	if j.parallelism.recordAtATime {
		return 1
	}
	return min(j.machine.worker.phase.options.BatchSize, j.machine.worker.searchSize)
}

// runBatch runs every view on a batch. It then takes out the bad records, and counts and delivers the others.
func (j *job) runBatch(ctx context.Context, batch *vector.Records, o *unitResult) error {
	w, m := j.machine.worker, j.machine
	j.load(batch)
	if batch.Overlap {
		m.saveStates()
		return nil
	}
	for _, g := range m.mergers {
		if err := g.load(ctx, m, &w.live); err != nil {
			return err
		}
	}
	if m.run(&w.live); w.failure != nil {
		return w.failure
	}
	if trace := m.worker.phase.options.Trace; trace != nil && j.events {
		trace.print(m)
	}
	err := j.settleFaults(batch, o)
	if err == nil {
		if j.events {
			m.count()
		}
		if err := j.deliver(); err != nil || len(m.fans) == 0 {
			return err
		}
		if err = j.deliverFans(ctx, m); !errors.Is(err, errFaultyRow) {
			return err
		}
	}
	if w.checksFans || len(m.fans) == 0 {
		return err
	}
	// The run is going to stop. Check every fan, so as to report the fault that comes first in the input.
	w.checksFans = true
	for _, f := range m.fans {
		f.check(true)
	}
	return cmp.Or(w.failure, j.settleFaults(batch, o), err)
}

// load gives the machine a batch, and begins it.
func (j *job) load(batch *vector.Records) {
	w, m := j.machine.worker, j.machine
	w.batch++
	w.chunkSize, w.checksFans = j.batchSize(), j.rejecting() || j.parallelism.recordAtATime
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
	if w.sessions != nil {
		w.called, w.barred = vector.Mask{}, j.rejectedIn(w.at)
		w.barred.Add(new(j.lateRows()))
	}
	if j.undoable() {
		w.checkpoint()
	}
	m.begin(&w.live)
}

// rejecting reports whether the scan goes on past an unreadable record.
func (j *job) rejecting() bool { return j.maxRejects > 0 }

// undoable reports whether a rejected record's changes to the cross-record state must be rolled back.
func (j *job) undoable() bool { return j.parallelism.recordAtATime && j.rejecting() }

// settleFaults rejects each record with a fatal fault, or fails if it may not. It counts the tolerated faults of the other records.
func (j *job) settleFaults(batch *vector.Records, o *unitResult) (err error) {
	m := j.machine
	j.faults = m.faults(j.faults[:0])
	if j.badValues != nil && len(j.faults) > 0 {
		if j.faults, err = j.badValues.take(m, j.faults); err != nil {
			return err
		}
	}
	if j.rejecting() {
		o.headers.watch(m, batch)
	}
	before := j.rejectedIn(m.worker.at)
	rejected := m.failing(j.faults)
	rejected.Add(&batch.Bad)
	rejected.Add(&before)
	rejected.Add(new(j.lateRows()))
	if rejected.Any() {
		if err := j.reject(batch, new(rejected.Without(&before)), o); err != nil {
			return err
		}
		m.drop(&rejected)
		if j.undoable() {
			j.machine.worker.rollBack()
		}
	}
	if j.rejecting() {
		o.headers.note(m, batch)
	}
	for i := range j.faults {
		if f := &j.faults[i]; f.Policy != views.Fail {
			f.Rows.Remove(&rejected)
			f.countEvent(&f.Rows)
		}
	}
	return nil
}

// rejectedIn returns the records of a batch that an earlier reading has set aside.
func (j *job) rejectedIn(at place) (rows vector.Mask) {
	first := at.position(0)
	i, _ := slices.BinarySearch(j.rejectedBefore, first)
	for _, position := range j.rejectedBefore[i:] {
		if position >= at.position(at.count) {
			break
		}
		rows.Set(int(position - first))
	}
	return rows
}

// reject sets records aside. It fails once this unit alone has more rejects than --max-rejects allows.
func (j *job) reject(batch *vector.Records, rejected *vector.Mask, o *unitResult) error {
	for row := range rejected.All() {
		cause, unreadable := j.cause(batch, row)
		if unreadable && batch.Raw != nil && cause.Path == j.machine.worker.at.path {
			cause.Place = batch.Place(row, cause.Input)
		}
		switch {
		case !j.rejecting():
			cause.Rejectable = j.events && unreadable && batch.Raw != nil && j.machine.worker.phase.canReject(j.machine.set)
			return cause
		case !unreadable:
			cause.Reason += "; --max-rejects is only for records that cannot be read"
			return cause
		case batch.Raw == nil:
			cause.Reason += "; a view's row or a merged record cannot be rejected, since other results may rest on it"
			return cause
		case !j.machine.worker.phase.canReject(j.machine.set):
			cause.Reason += "; it cannot be rejected, since the views of an earlier stage have counted it: " +
				"correct the record, or use gvbmr95 run, which can start again without it"
			return cause
		case o.headers.unlike:
			cause.Reason += "; it cannot be rejected together with its headers, since the files of its concatenation differ in their columns: correct the record"
			return cause
		}
		if o.rejects == nil {
			o.set = j.machine.set
			o.preamble, o.postamble, o.extension = batch.Preamble(), batch.Postamble(), batch.Extension()
		}
		o.rejects = append(o.rejects, reject{cause, o.headers.before(j.machine, batch, row), batch.AppendRaw(nil, row), j.machine.worker.at.position(row), j.machine.worker.called.Has(row)})
		if int64(len(o.rejects)) > j.maxRejects {
			return cause
		}
	}
	return nil
}

// cause says why a record is rejected.
func (j *job) cause(batch *vector.Records, row int) (_ *control.DataError, unreadable bool) {
	if batch.Bad.Has(row) {
		return &control.DataError{Path: j.machine.worker.at.path, Record: batch.First + int64(row), Reason: batch.Reason(row)}, true
	}
	if late := j.lateCause(row); late != nil {
		return late, true
	}
	why := j.machine.cause(j.faults, row)
	return why.err, why.unreadable
}
