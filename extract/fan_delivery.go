package extract

import (
	"context"
	"errors"
)

// errFaultyRow says that a fan that had not been checked has a fault. A check then finds the first.
var errFaultyRow = errors.New("a row under each has a fault")

// deliverFans runs the fans of the machine's batch, and delivers their rows.
func (j *job) deliverFans(ctx context.Context, m *machine) error {
	for _, f := range m.fans {
		f.rewind()
	}
	if len(j.mixed) == 0 {
		return j.drain(ctx, m)
	}
	for row := range m.worker.at.count {
		if err := j.deliverInOrder(ctx, m, row); err != nil {
			return err
		}
	}
	return j.flushMixed()
}

// drain delivers all the chunks of a machine's fans, one fan after another.
func (j *job) drain(ctx context.Context, m *machine) error {
	for _, f := range m.fans {
		for len(f.waiting) > 0 {
			if err := j.deliverChunk(ctx, f); err != nil {
				return err
			}
			if err := j.drain(ctx, f.inner); err != nil {
				return err
			}
		}
	}
	return nil
}

// deliverChunk does for a fan's next chunk, if it has one, what runBatch does for a batch.
func (j *job) deliverChunk(ctx context.Context, f *fan) error {
	w := f.inner.worker
	if !f.next(w.checksFans) || w.failure != nil {
		return w.failure
	}
	f.faults = f.inner.faults(f.faults[:0])
	if failed := f.inner.failing(f.faults); failed.Any() {
		return errFaultyRow
	}
	for i := range f.faults {
		f.faults[i].countEvent(&f.faults[i].Rows)
	}
	f.inner.count()
	f.trackFound()
	for _, deliver := range f.deliveries {
		if err := deliver(); err != nil {
			return err
		}
	}
	for _, inner := range f.inner.fans {
		inner.rewind()
	}
	return errors.Join(w.commitSummaries(), context.Cause(ctx))
}

// trackFound notes the reference records that the rows of a chunk have, for an unmatched view.
func (f *fan) trackFound() {
	if f.Join == nil || !f.Join.Tracked {
		return
	}
	t := f.among.tally
	for row := range f.origin {
		if f.found.hits[row] != 0 {
			t.matched = t.matched.with(f.found.position(row))
		}
	}
}

// deliverInOrder replaces drain when some target is mixed: it gets rows from beneath a fan, and from elsewhere too.
// Those rows must arrive in the order in which a record-at-a-time engine would write them. So deliverInOrder follows one
// row of a machine to every write that it reached, and into each fan's chunks for as long as their rows come from it.
func (j *job) deliverInOrder(ctx context.Context, m *machine, row int) error {
	for _, s := range m.writesAndFans {
		var err error
		switch rows := s.selected(); {
		case rows == nil || !rows.Has(row):
		case s.fan != nil:
			err = j.deliverFanInOrder(ctx, s.fan, row)
		case s.mixed != nil:
			err = s.mixed.add(s.index, row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *job) deliverFanInOrder(ctx context.Context, f *fan, record int) error {
	for {
		if f.mixedRows == len(f.origin) && len(f.waiting) > 0 {
			// The rows that are queued may lie in the chunk that is about to be overwritten.
			if err := j.flushMixed(); err != nil {
				return err
			}
			if err := j.deliverChunk(ctx, f); err != nil {
				return err
			}
		}
		if f.mixedRows == len(f.origin) || int(f.origin[f.mixedRows]) != record {
			return nil
		}
		f.mixedRows++
		if err := j.deliverInOrder(ctx, f.inner, f.mixedRows-1); err != nil {
			return err
		}
	}
}

func (j *job) flushMixed() error {
	for _, d := range j.mixed {
		if err := d.flush(); err != nil {
			return err
		}
	}
	return nil
}
