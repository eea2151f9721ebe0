package extract

import (
	"context"
	"errors"

	"github.com/onepass/onepass/vector"
)

// thread reads a scan's units, and gives their batches to its job.
type thread struct {
	*scan
	number int
	reader vector.Reader
	job    *job
	// sessions are those of the job's exits.
	sessions []*session
	// last is the outcome of the thread's previous unit.
	last *unitResult
}

// readUnits reads until no unit is left. It returns an error once that is certain to be the run's.
func (t *thread) readUnits(ctx context.Context) error {
	for {
		unit, partition, ok, err := t.reader.NextUnit()
		switch {
		case err != nil:
			return err
		case !ok:
			return closeExits(t.sessions, endsWithScan)
		}
		if t.job == nil {
			t.binding.Lock()
			t.job = t.newJob(t.number)
			t.binding.Unlock()
		}
		if t.sessions == nil {
			t.sessions = t.job.machine.sessions()
		}
		o := &unitResult{source: t.firstSource + partition}
		o.rejectsFile = o.source
		if t.job.continues(partition) && t.job.rejecting() && len(t.job.machine.trackers) > 0 {
			// A record's headers may be in an earlier file, so such a concatenation has one file of rejects.
			o.headers, o.rejectsFile = t.last.headers, t.last.rejectsFile
		}
		t.last = o
		t.sequencer.begin(unit, o.source)
		o.err = t.readUnit(ctx, unit, partition, o)
		if err := t.sequencer.add(unit, o); err != nil || o.err != nil {
			return err
		}
	}
}

// errEarlierFailure ends a unit early. The sequencer never reports it, since it has the earlier failure first.
var errEarlierFailure = errors.New("an earlier part of the input has failed")

func (t *thread) readUnit(ctx context.Context, unit vector.Unit, partition int, o *unitResult) error {
	j := t.job
	if t.limited != nil && !j.continues(partition) {
		clear(t.phase.limits.written)
	}
	if err := j.beginUnit(unit, partition); err != nil {
		return err
	}
	if err := t.openExits(ctx, partition); err != nil {
		return err
	}
	for _, g := range j.machine.mergers {
		if err := g.open(ctx); err != nil {
			return err
		}
		defer g.close()
	}
	for {
		batch, err := t.reader.Next(t.phase.limits.room(t.limited, j.batchSize()))
		switch {
		case err != nil:
			return err
		case batch == nil:
			return t.endUnit(ctx, partition)
		case t.sequencer.earlierFailed(unit):
			return errEarlierFailure
		case ctx.Err() != nil:
			return context.Cause(ctx)
		}
		for _, load := range j.loads {
			if err := load.runBatch(ctx, batch, new(unitResult)); err != nil {
				return err
			}
		}
		if err := j.runBatch(ctx, batch, o); err != nil {
			return err
		}
		t.countForExits(batch.Count)
	}
}

func (t *thread) endUnit(ctx context.Context, partition int) error {
	for _, g := range t.job.machine.mergers {
		if err := g.finish(ctx); err != nil {
			return err
		}
	}
	if next := partition + 1; next == len(t.set.File.Partitions) || !t.job.continues(next) {
		if err := closeExits(t.sessions, endsWithPartition); err != nil {
			return err
		}
	}
	return t.job.end()
}
