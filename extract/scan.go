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
	phase     *Phase
	set       *logictable.Set
	sequencer *sequencer
	// events is false for a scan that only loads a table, whose lookup is then named.
	events bool
	lookup string
	// threads is the most that may run. The first one's job is made at once, and each other's when it has a unit to read.
	threads int
	newJob  func(thread int) *job

	// firstSource is the index, in the sequencer, of the file's first partition.
	firstSource int
	// limited lists the write rows that have an extract limit.
	limited []*logictable.Row
	// phaseContext is the context of the exits that stay open after the scan.
	phaseContext context.Context
	// binding lets one thread at a time build its machine.
	binding sync.Mutex
}

// sources returns the counts of the file's partitions.
func (s *scan) sources() []control.Source { return s.sequencer.sources[s.firstSource:] }

// run runs the set over its file, on as many threads as the set allows.
func (s *scan) run(ctx context.Context) error {
	p, set, sequencer := s.phase, s.set, s.sequencer
	s.firstSource = len(sequencer.sources)
	first := s.newJob(0)
	if first.parallelism.oneThread || s.events && p.options.Trace != nil {
		s.threads = 1
	}
	first.machine.eachWrite(func(write *writePoint) {
		if limited(write.row) {
			s.limited = append(s.limited, write.row)
		}
	})

	s.phaseContext = ctx
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	input, err := p.open(ctx, set.File, s.lookup, s.readOptions(first))
	if err != nil {
		return err
	}
	defer input.Close()
	for i, partition := range set.File.Partitions {
		sequencer.sources = append(sequencer.sources, control.Source{Name: partition.Name, Path: partition.Path, Concatenated: records.Continues(set.File.Partitions, i)})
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
		source := &sequencer.sources[s.firstSource+i]
		source.Records, source.Bytes = count.Records, count.Bytes
		source.Titles, source.Skipped, source.AbsentKeys = count.Titles, count.Skipped, count.AbsentKeys
	}
	err = cmp.Or(sequencer.err, context.Cause(ctx))
	if trace := p.options.Trace; trace != nil && s.events {
		err = errors.Join(err, trace.out.Flush())
	}
	return err
}

func (s *scan) readOptions(j *job) records.Options {
	options := s.phase.options
	read := records.Options{
		Overlap: j.parallelism.overlap, Sequential: j.parallelism.sequential || s.limited != nil, Limit: s.set.File.Limit,
		FirstUnit: s.sequencer.waiting.Head(), Threads: s.threads, Memory: options.Budget.ReadAhead(),
		Needed: j.neededInputs(),
	}
	if s.events {
		read.Part = options.Part
		read.Parts = options.Parts
		read.Progress = options.Progress
	}
	return read
}
