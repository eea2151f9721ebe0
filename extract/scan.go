package extract

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/logictable"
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
	if s.pace.alone || s.events && p.options.Trace != nil {
		workers = workers[:1]
	}
	first := newJob(workers[0], set)
	first.machine.eachSite(func(site *site) {
		if limited(site.row) {
			s.limited = append(s.limited, site.row)
		}
	})

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	input, err := openInput(ctx, p.options.Inputs, set.File, s.readOptions(first.machine, len(workers)))
	if err != nil {
		return err
	}
	defer input.Close()
	for _, partition := range set.File.Partitions {
		ledger.sources = append(ledger.sources, control.Source{Name: partition.Name, Path: partition.Path})
	}

	var threads sync.WaitGroup
	for i, w := range workers {
		t := &thread{scan: s, worker: w, reader: input.Reader()}
		if i == 0 {
			t.job = first
		}
		threads.Go(func() {
			if err := t.readUnits(ctx); err != nil {
				cancel(err)
				p.options.Cancel(err)
			}
		})
	}
	threads.Wait()
	for i, count := range input.Counts() {
		source := &ledger.sources[s.firstSource+i]
		source.Records, source.Bytes = count.Records, count.Bytes
		source.Titles, source.Skipped = count.Titles, count.Skipped
	}
	err = cmp.Or(ledger.err, context.Cause(ctx))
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
		read.Part = options.Part
		read.Parts = options.Parts
		read.Progress = options.Progress
	}
	return read
}
