package extract

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
)

// scan is one reading of a set's file.
type scan struct {
	phase  *Phase
	set    *logictable.Set
	ledger *ledger
	// firstSource is the index, in the ledger, of the file's first partition.
	firstSource int
	// events is false while a reference table loads: nothing is then traced, rejected or counted for a view.
	events bool
	pace   pace
	// limited lists the write rows that have an extract limit.
	limited []*logictable.Row
	// binding lets one thread at a time build its machine.
	binding sync.Mutex
	newJob  func(*worker, *logictable.Set) job
}

// scan runs a set over its file, on as many threads as the set allows. The first
// thread's job is made at once, and the others' when they have a unit to read.
func (p *Phase) scan(ctx context.Context, set *logictable.Set, ledger *ledger, newJob func(*worker, *logictable.Set) job) error {
	s := &scan{phase: p, set: set, ledger: ledger, firstSource: len(ledger.sources), events: ledger == p.ledger, newJob: newJob}
	s.pace = paceOf(set, p.options)
	workers := p.workers
	if s.pace.whole != "" || s.events && p.options.Trace != nil {
		workers = workers[:1]
	}
	first := newJob(workers[0], set)
	first.machine.eachSite(func(site *site) {
		if view := site.row.View; view != nil && view.ExtractLimit > 0 && site.row.Write.Counted {
			s.limited = append(s.limited, site.row)
		}
	})

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	input, err := records.NewScan(ctx, p.options.Inputs, set.File.Partitions, s.readOptions(first.machine, len(workers)))
	if err != nil {
		return err
	}
	defer input.Close()
	for _, partition := range set.File.Partitions {
		ledger.sources = append(ledger.sources, control.Source{Name: partition.Name, Path: partition.Path})
	}

	var threads sync.WaitGroup
	for i, w := range workers {
		t := &thread{scan: s, worker: w, reader: input.NewReader()}
		if i == 0 {
			t.job = first
		}
		threads.Go(func() {
			if err := t.readUnits(ctx); err != nil {
				if cancel(err); p.options.Cancel != nil {
					p.options.Cancel(err)
				}
			}
		})
	}
	threads.Wait()
	for i, count := range input.Counts() {
		source := &ledger.sources[s.firstSource+i]
		source.Records, source.Bytes = count.Records, count.Bytes
	}
	if err = ledger.err; err == nil {
		err = context.Cause(ctx)
	}
	if trace := p.options.Trace; trace != nil {
		err = errors.Join(err, trace.out.Flush())
	}
	return err
}

func (s *scan) readOptions(m *machine, threads int) records.Options {
	options := s.phase.options
	read := records.Options{
		Overlap: s.pace.overlap, Sequential: s.pace.sequential || s.limited != nil, Limit: s.set.File.Limit,
		FirstUnit: s.ledger.next, Threads: threads, Memory: options.Memory / 16,
		Needed: make([]bool, len(m.inputs), len(m.inputs)+1),
	}
	for i, input := range m.inputs {
		read.Needed[i] = input != nil
	}
	if s.events {
		read.Part, read.Parts, read.Progress = options.Part, options.Parts, options.Progress
	}
	return read
}

// eachSite visits every write row, those of piped machines included.
func (m *machine) eachSite(visit func(*site)) {
	for _, s := range m.sites {
		if s.machine == m {
			visit(s)
		}
	}
	for _, s := range m.pipes {
		visit(s)
		s.piped.eachSite(visit)
	}
}

// thread is one worker's part in a scan.
type thread struct {
	*scan
	job
	worker *worker
	reader *records.Reader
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

var errPointless = errors.New("an earlier part of the input has failed")

func (t *thread) readUnit(ctx context.Context, o *outcome) error {
	w, options := t.worker, t.phase.options
	w.forget()
	if t.limited != nil {
		clear(t.phase.limits.written)
	}
	if err := t.begin(w.at.unit); err != nil {
		return err
	}
	for {
		size := options.BatchSize
		if t.pace.single {
			size = 1
		}
		batch, err := t.reader.Next(t.phase.limits.room(t.limited, size))
		switch {
		case err != nil:
			return err
		case batch == nil:
			return t.end()
		case t.ledger.pointless(w.at.unit):
			return errPointless
		case ctx.Err() != nil:
			return context.Cause(ctx)
		}
		if err := t.runBatch(batch, o); err != nil {
			return err
		}
	}
}

func (t *thread) runBatch(batch *records.Batch, o *outcome) error {
	w, m := t.worker, t.machine
	w.batch++
	w.at.record, w.at.count = batch.First, batch.Count
	for i, input := range m.inputs {
		if input != nil {
			*input = *batch.Inputs[i]
		}
	}
	w.live = vector.FirstMask(batch.Count)
	if batch.Overlap {
		m.begin(&w.live)
		m.remember()
		return nil
	}
	undoable := t.pace.single && t.ledger.rejects.most > 0
	if undoable {
		w.mark()
	}
	w.live.Remove(&batch.Bad)
	m.run(&w.live)
	if trace := t.phase.options.Trace; trace != nil && t.events {
		trace.print(m)
	}

	t.faults = m.faults(t.faults[:0])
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
		if m.drop(&rejected); undoable {
			w.undo()
		}
	}
	for i := range t.faults {
		if f := &t.faults[i]; f.Policy != views.Fail {
			f.Rows.Remove(&rejected)
			f.countEvent(&f.Rows)
		}
	}
	if t.events {
		m.count()
	}
	return t.deliver()
}

// reject sets records aside. It fails once this unit alone has more than a run may.
func (t *thread) reject(batch *records.Batch, rejected *vector.Mask, o *outcome) error {
	for row := range rejected.All() {
		var cause *control.DataError
		if batch.Bad.Has(row) {
			cause = &control.DataError{Path: t.worker.at.path, Record: batch.First + int64(row), Reason: batch.Reason(row)}
		} else {
			i := slices.IndexFunc(t.faults, func(f fault) bool { return f.Policy == views.Fail && f.Rows.Has(row) })
			cause = t.faults[i].dataError(row)
		}
		if o.rejects == nil {
			o.preamble, o.postamble = t.reader.Preamble(), t.reader.Postamble()
		}
		if o.rejects = append(o.rejects, reject{cause, batch.AppendRaw(nil, row)}); int64(len(o.rejects)) > t.ledger.rejects.most {
			return cause
		}
	}
	return nil
}
