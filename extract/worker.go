package extract

import (
	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/extract/summary"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// worker is one thread's state throughout the phase.
type worker struct {
	phase *Phase
	// shared is what the machines of all the workers that were made together have in common.
	shared *compute.Shared
	// batch counts batches from 1, and at is where the current one is.
	batch  uint64
	at     place
	live   vector.Mask
	states map[stateKey]*state
	tally  tally
	// searchSize is the most rows that the joins can search for at once. failure is the error of a join that could not read its table, or of an exit.
	searchSize int
	failure    error
	// chunkSize is the most rows that a fan makes at a time. If checksFans is set, a fan looks for its faults as soon as it is reached.
	chunkSize  int
	checksFans bool

	// sessions are its uses of exits, and caller is the view that calls one next.
	sessions []*session
	caller   views.ViewID
	// called are the records of the batch that an exit with state has seen. barred are the rejects that no such exit may see.
	called, barred vector.Mask

	// writers has a writer for each target with a sink, in the order of the targets.
	writers      []vector.Writer
	destinations map[*views.View]destination
	summaries    *summary.Set
	sums         batchSums
	lister       vector.Lister
}

// place is where a batch is in the input.
type place struct {
	unit vector.Unit
	// partition counts within the file, and record is the number of the batch's first.
	partition int
	path      string
	record    int64
	count     int
	// origin is set if the batch's records come from several files.
	origin func(row int) (path string, record int64)
}

// of returns the place of one record.
func (p place) of(row int) place {
	p.record += int64(row)
	if p.origin != nil {
		p.path, p.record = p.origin(row)
	}
	return p
}

// position returns the position of one record of a reference file.
func (p place) position(row int) logictable.Position {
	return logictable.PositionOf(p.partition, p.record+int64(row))
}

// destination is where one thread sends the rows of a view or dataset.
type destination struct {
	writer vector.Writer
	// table is set if they are summed first.
	table  *summary.Table
	totals *controlTotals
}

func (p *Phase) newWorkers(n int) []*worker {
	workers, shared := make([]*worker, n), new(compute.Shared)
	for i := range workers {
		workers[i] = newWorker(p, shared)
	}
	return workers
}

func newWorker(p *Phase, shared *compute.Shared) *worker {
	return &worker{phase: p, shared: shared, searchSize: vector.Size, states: map[stateKey]*state{}, sums: batchSums{}, tally: newTally(), destinations: map[*views.View]destination{}}
}

// open gives the worker its writers. The rows of some views go through its summaries first.
func (w *worker) open(sinks map[*views.View]vector.Sink, summaries *summary.Set, summarised map[*views.View]*summary.View) {
	w.summaries = summaries
	for _, view := range w.phase.targets {
		sink := sinks[view]
		if sink == nil {
			continue
		}
		out := destination{writer: sink.Writer(), totals: newControlTotals(view)}
		if view.Summarise {
			out.table = summaries.Open(summarised[view], out.writer)
		}
		w.writers = append(w.writers, out.writer)
		w.destinations[view] = out
	}
}

func (w *worker) begin(unit vector.Unit) error {
	for _, writer := range w.writers {
		if err := writer.Begin(unit); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) end() error {
	for _, writer := range w.writers {
		if err := writer.End(); err != nil {
			return err
		}
	}
	return nil
}
