// Package extract is the extract phase: it loads the reference tables, reads each
// source of a stage once, and runs the logic table over batches of its records.
//
// A run has one Extractor, which holds what its stages share, and a Phase for
// each stage. The run's plan calls a phase's steps in this order: Load for each
// table, Bind, Open, Scan for each set, and Finish.
//
// Every thread has its own machine, or interpreter, for each set of the table. A machine
// runs all its views on a batch before anything is written or counted, so a rejected
// record reaches no view. The rows that the sinks receive never depend on the number of
// threads or the size of a batch. Only their grouping into batches does, and how far
// a summary's rows have already been summed.
//
// To follow a record, start at job.runBatch:
//
//  1. A scan (scan.go) is one reading of a source. It starts threads (thread.go), which
//     read batches and give them to a job (batch.go). A thread's state for the whole phase
//     is its worker. parallelism.go says how far the reading may be split.
//  2. The machine (machine.go) runs the rows of the logic table, and each row asks package compute
//     for its value. leaves.go supplies the values that come from outside an expression:
//     fields, lookups (lookups.go), exits (exits.go) and earlier records (lookback.go).
//  3. A fault in a value that a view used (faults.go) stops the run or rejects the record.
//     The records that remain are counted (tally.go).
//  4. A write row (writes.go) moves no data as it runs. Afterwards the job (jobs.go) takes
//     the records that reached the row, adds them to the control totals (totals.go),
//     and hands them to the sink (delivery.go) or to package summary.
//  5. Under `each`, a fan (fan.go) makes several rows of one record. Those rows take
//     steps 2 to 4 a chunk at a time.
//  6. The sequencer (sequencer.go) takes the units' errors and rejects in input order.
package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/onepass/onepass/extract/reference"
	"github.com/onepass/onepass/extract/summary"
	"github.com/onepass/onepass/internal/budget"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Options say how a run extracts.
type Options struct {
	Inputs store.Inputs
	// Rows has what earlier stages have kept.
	Rows    Rows
	Threads int
	Budget  *budget.Budget
	// BatchSize is at most vector.Size, which 0 stands for.
	BatchSize int
	// Part, from 1, is the share of Parts to read; both are 0 for everything.
	Part, Parts int
	// MaxRejects records may be set aside, in files that Stage creates.
	MaxRejects int64
	Stage      store.Stage
	// Rejected are the records that earlier stages set aside, if another process ran those.
	Rejected Rejected
	// Late is shared by all the attempts at a run. It may be nil if no file is read twice.
	Late  LateRejects
	Trace *Trace
	// Scratch and NewSorter, unless they are nil, take the tables that outgrow the memory.
	Scratch   store.Scratch
	NewSorter func(schema vector.Schema, memory int64) reference.Sorter
	// Progress is told of the bytes read, from several threads.
	Progress func(bytes int64)
	// Cancel cancels the context that the sinks wait on, so that a failure frees threads that are waiting.
	Cancel context.CancelCauseFunc
}

// Extractor is what the stages of one run share: the tables that are loaded, and the rejects.
type Extractor struct {
	program *logictable.Program
	options Options
	rejects *rejects

	mu     sync.Mutex
	tables map[*logictable.Table]*loadedTable
}

// New returns the extractor of a program, the paths of whose partitions are no longer globs.
func New(program *logictable.Program, options Options) (*Extractor, error) {
	if options.BatchSize <= 0 || options.BatchSize > vector.Size {
		options.BatchSize = vector.Size
	}
	if err := CheckPartitions(program); err != nil {
		return nil, err
	}
	options, err := options.withinMemory(program)
	e := &Extractor{program: program, options: options, tables: map[*logictable.Table]*loadedTable{}}
	e.rejects = &rejects{most: options.MaxRejects, stage: options.Stage, positions: Rejected{}}
	maps.Copy(e.rejects.positions, options.Rejected)
	return e, err
}

// Rejected returns the records that have been set aside so far.
func (e *Extractor) Rejected() Rejected { return e.rejects.positions }

// WhyWhole says why --part cannot share out a stage: one share's results would depend on another's records. It returns "" if it can.
func WhyWhole(stage *logictable.Stage) string {
	for _, set := range stage.Sets {
		if why := parallelismOf(set, Options{Parts: 2}).whyNoShares; why != "" {
			return why
		}
	}
	return ""
}

// Phase is the extract phase of one stage.
type Phase struct {
	*Extractor
	stage *logictable.Stage
	// loaded lists the tables that this phase has loaded.
	loaded []*loadedTable

	// targets are the views and datasets that get rows, and schemas say what rows.
	targets []*views.View
	schemas map[*views.View]vector.Schema
	// first holds the first thread's machine for each set. It is built early, to learn the schemas.
	first map[*logictable.Set]*machine

	workers []*worker
	// summaries has a set for each worker.
	summaries []*summary.Set
	sequencer *sequencer
	limits    limits
	// misses is the memory in which the keys that are not found are counted.
	misses *budget.Share
	// matched holds, by lookup, the positions of the reference records that it found.
	matched map[string]positions
}

// Phase returns the phase of a stage.
func (e *Extractor) Phase(stage *logictable.Stage) *Phase {
	return &Phase{
		Extractor: e,
		stage:     stage,
		targets:   slices.Concat(stage.Views, e.program.Pass.Datasets),
		schemas:   map[*views.View]vector.Schema{},
		first:     map[*logictable.Set]*machine{},
		sequencer: newSequencer(e.rejects),
		limits:    newLimits(),
		misses:    budget.NewShare(e.options.Budget.Misses()),
	}
}

// Bind settles what each view's rows will be like, once the stage's tables are loaded.
func (p *Phase) Bind() {
	onDisk := 0
	for _, table := range p.program.Tables {
		if loaded := p.loadedTable(table); loaded != nil && loaded.table.OnDisk() {
			onDisk++
		}
	}
	p.workers = p.newWorkers(p.options.Budget.ScanThreads(p.options.Threads, onDisk))
	for _, set := range p.stage.Sets {
		p.first[set] = p.workers[0].newMachine(set)
	}
	p.settleSchemas()
}

// settleSchemas gives each target its schema. A column keeps its codes if every write to it has the same dictionary.
func (p *Phase) settleSchemas() {
	for _, view := range p.targets {
		for _, i := range view.Extracted() {
			p.schemas[view] = append(p.schemas[view], vector.Column{Type: view.Columns[i].Type})
		}
	}
	written := map[*views.View]bool{}
	for _, set := range p.stage.Sets {
		for _, write := range p.first[set].writes {
			view := write.row.Write.To
			for i, node := range write.values {
				if column := &p.schemas[view][i]; !written[view] {
					column.Dictionary = node.Column.Dictionary
				} else if column.Dictionary != node.Column.Dictionary {
					column.Dictionary = nil
				}
			}
			written[view] = true
		}
	}
}

// Schema describes the batches that a view's or dataset's sink will get.
func (p *Phase) Schema(view *views.View) vector.Schema { return p.schemas[view] }

// Open gives each view and dataset its sink, if it has one. Every sink sees every unit of the stage.
func (p *Phase) Open(sinks map[*views.View]vector.Sink) {
	var list []*summary.View
	summarised := map[*views.View]*summary.View{}
	for _, view := range p.targets {
		if view.Summarise && sinks[view] != nil {
			summarised[view] = summary.NewView(view, p.schemas[view])
			list = append(list, summarised[view])
		}
	}
	p.summaries = summary.NewSets(list, len(p.workers), p.summaryMemory())
	for i, w := range p.workers {
		w.open(sinks, p.summaries[i], summarised)
	}
}

// Scan runs the stage's next set over its source, and in passing loads some tables of the same
// file. A fault in the data is a *control.DataError, the first in input order.
func (p *Phase) Scan(ctx context.Context, set *logictable.Set, inPassing []*logictable.Table) error {
	if set.Unmatched && p.matched == nil {
		p.matched = p.gatherMatched()
	}
	var loads []*load
	for _, table := range inPassing {
		l := p.newLoad(table, len(p.workers))
		defer l.close()
		loads = append(loads, l)
	}
	known, parallel := p.rejects.positions[rejectsName(set)], parallelismOf(set, p.options)
	s := &scan{phase: p, set: set, sequencer: p.sequencer, events: true, threads: len(p.workers), newJob: func(thread int) *job {
		w, m := p.workers[thread], p.first[set]
		if thread > 0 {
			m = w.newMachine(set)
		}
		j := w.newEventsJob(m, parallel)
		if set.First != nil {
			j.rejectedBefore = known
		}
		for _, l := range loads {
			j.loads = append(j.loads, l.newJob(thread))
		}
		return j
	}}
	err := s.run(ctx)
	err = cmp.Or(p.startAgain(set), err) // Any other fault may rest on those records, or else will come again.
	delete(p.first, set)
	for i := 0; i < len(loads) && err == nil; i++ {
		err = loads[i].finish(ctx, s.sources())
	}
	if err != nil {
		_ = p.rejects.finish() // The records so far are kept if they can be; the first error is the one to tell.
	}
	return err
}

// Finish ends the stream of every sink, once all the sets have run.
func (p *Phase) Finish(ctx context.Context) error {
	// Only the first worker reads a pipe whose exits keep state.
	return errors.Join(closeExits(p.workers[0].sessions, endsWithStage), p.checkRowCounts(), p.finishSummaries(ctx), p.rejects.finish())
}

// finishSummaries writes what the threads' summaries still hold, in one last unit.
func (p *Phase) finishSummaries(ctx context.Context) error {
	first := p.workers[0]
	if err := first.begin(p.sequencer.waiting.Head()); err != nil {
		return err
	}
	if err := summary.Finish(ctx, p.summaries); err != nil {
		return fmt.Errorf("summing: %w", err)
	}
	return first.end()
}

// Partition returns the index, among those of the stage's sets in turn, of the partition that a
// unit was read from. The last unit, which holds summed rows, has none.
func (p *Phase) Partition(unit vector.Unit) (index int, ok bool) {
	return p.sequencer.partitionOf(unit)
}
