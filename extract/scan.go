package extract

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/records"
)

// scan is one reading of a set's file.
type scan struct {
	phase  *Phase
	set    *logictable.Set
	ledger *ledger
	// events is false for a scan that only loads a table, whose lookup is then named.
	events bool
	lookup string
	// threads is the most that may run. The first one's job is made at once, and each other's when it has a unit to read.
	threads int
	newJob  func(thread int) *job

	// firstSource is the index, in the ledger, of the file's first partition.
	firstSource int
	// limited lists the write rows that have an extract limit.
	limited []*logictable.Row
	// outlasting is the context of what goes on after the scan.
	outlasting context.Context
	// binding lets one thread at a time build its machine.
	binding sync.Mutex
}

// sources returns the counts of the file's partitions.
func (s *scan) sources() []control.Source { return s.ledger.sources[s.firstSource:] }

// run runs the set over its file, on as many threads as the set allows.
func (s *scan) run(ctx context.Context) error {
	p, set, ledger := s.phase, s.set, s.ledger
	s.firstSource = len(ledger.sources)
	first := s.newJob(0)
	if first.pace.alone || s.events && p.options.Trace != nil {
		s.threads = 1
	}
	first.machine.eachSite(func(site *site) {
		if limited(site.row) {
			s.limited = append(s.limited, site.row)
		}
	})

	s.outlasting = ctx
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	input, err := p.open(ctx, set.File, s.lookup, s.readOptions(first))
	if err != nil {
		return err
	}
	defer input.Close()
	for i, partition := range set.File.Partitions {
		ledger.sources = append(ledger.sources, control.Source{Name: partition.Name, Path: partition.Path, Concatenated: records.Continues(set.File.Partitions, i)})
	}

	var threads sync.WaitGroup
	for i := range s.threads {
		t := &thread{scan: s, number: i, reader: input.Reader()}
		if i == 0 {
			t.job = first
		}
		threads.Go(func() {
			if err := t.readUnits(ctx); err != nil {
				cancel(err)
				if s.events {
					p.options.Cancel(err)
				}
			}
		})
	}
	threads.Wait()
	for i, count := range input.Counts() {
		source := &ledger.sources[s.firstSource+i]
		source.Records, source.Bytes = count.Records, count.Bytes
		source.Titles, source.Skipped, source.AbsentKeys = count.Titles, count.Skipped, count.AbsentKeys
	}
	err = cmp.Or(ledger.err, context.Cause(ctx))
	if trace := p.options.Trace; trace != nil && s.events {
		err = errors.Join(err, trace.out.Flush())
	}
	return err
}

func (s *scan) readOptions(j *job) records.Options {
	options := s.phase.options
	read := records.Options{
		Overlap: j.pace.overlap, Sequential: j.pace.sequential || s.limited != nil, Limit: s.set.File.Limit,
		FirstUnit: s.ledger.waiting.Head(), Threads: s.threads, Memory: options.Budget.ReadAhead(),
		Needed: j.neededInputs(),
	}
	if s.events {
		read.Part = options.Part
		read.Parts = options.Parts
		read.Progress = options.Progress
	}
	return read
}
