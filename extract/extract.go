// Package extract is the extract phase: it loads the reference tables, reads
// each event file once, and runs the logic table over batches of its records.
//
// Every thread has its own machine for each set of the table. A machine runs
// all its views on a batch before anything is written or counted, so a rejected
// record reaches no view. What the sinks receive never depends on the number of
// threads or the size of a batch, except for how rows are grouped and how far
// a summary's rows have already been summed.
//
// To follow a record, start at thread.runBatch:
//
//  1. A scan (scan.go) is one reading of a file. It gives each worker, which lasts for
//     the whole phase, a thread (thread.go) that reads batches.
//  2. The machine (machine.go) runs the rows, each of which asks package compute for its
//     value. What compute cannot know, such as inputs and lookups, is bound in leaves.go.
//  3. Faults that mattered (faults.go) reject records, and the rest are counted (tally.go).
//  4. A write row is a site (sites.go), and moves nothing as it runs. The job (jobs.go) then
//     takes the records that reached it, adds them to the control totals (books.go),
//     and hands them to the sink (delivery.go) or to package summary.
//  5. The ledger (ledger.go) settles the units' errors and rejects in input order.
package extract

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/onepass/onepass/extract/summary"
	"github.com/onepass/onepass/internal/compute"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
)

// Options say how the phase runs.
type Options struct {
	Inputs store.Inputs
	// Threads is 0 for all cores.
	Threads int
	// Memory is the whole run's. Reference tables may take most of it; see Phase.Memory.
	Memory int64
	// BatchSize is at most vector.Size, which 0 stands for.
	BatchSize int
	// Part, from 1, is the share of Parts to read; both are 0 for everything.
	Part, Parts int
	// MaxRejects records may be set aside, in files that Stage creates.
	MaxRejects int64
	Stage      store.Stage
	Trace      *Trace
	// Progress is told of the bytes read, from several threads.
	Progress func(bytes int64)
	// Cancel cancels the context that the sinks wait on, so that a failure frees threads that are waiting.
	Cancel context.CancelCauseFunc
}

// Phase is a program with its reference tables loaded, ready to run once.
type Phase struct {
	program *logictable.Program
	options Options
	shared  compute.Shared

	tables      map[*logictable.Table]loadedTable
	tableMemory int64
	// targets are the views and datasets that get rows, and schemas say what rows.
	targets []*views.View
	schemas map[*views.View]vector.Schema
	// first holds the first thread's machine for each set, which was built to learn the schemas.
	first map[*logictable.Set]*machine

	workers []*worker
	ledger  *ledger
	limits  limits
	// matched holds, by lookup, the positions of the reference records that it found.
	matched map[string]positions
}

// Load loads the reference tables. The paths of the program's partitions are no longer globs.
func Load(ctx context.Context, program *logictable.Program, options Options) (*Phase, error) {
	if options.Threads <= 0 {
		options.Threads = runtime.GOMAXPROCS(0)
	}
	if options.BatchSize <= 0 || options.BatchSize > vector.Size {
		options.BatchSize = vector.Size
	}
	if options.Cancel == nil {
		options.Cancel = func(error) {}
	}
	options, err := options.fitted(program)
	if err != nil {
		return nil, err
	}
	p := &Phase{
		program: program,
		options: options,
		tables:  map[*logictable.Table]loadedTable{},
		targets: slices.Concat(program.Pass.Views, program.Pass.Datasets),
		schemas: map[*views.View]vector.Schema{},
		first:   map[*logictable.Set]*machine{},
		ledger:  newLedger(options.MaxRejects, options.Stage),
		limits:  newLimits(),
	}
	for range options.Threads {
		p.workers = append(p.workers, newWorker(p))
	}
	if err := p.checkShares(); err != nil {
		return nil, err
	}
	for _, table := range program.Tables {
		if table.Source.Merged {
			continue
		}
		if err := p.loadTable(ctx, table); err != nil {
			return nil, err
		}
	}
	for _, set := range program.Sets {
		p.first[set] = p.workers[0].newMachine(set)
	}
	p.settleSchemas()
	return p, nil
}

// checkShares refuses --part where one share's results would depend on another's records.
func (p *Phase) checkShares() error {
	if p.options.Parts <= 1 {
		return nil
	}
	for _, set := range p.program.Sets {
		if why := paceOf(set, p.options).whole; why != "" {
			return views.Diagnostics{{Message: "--part cannot share out this pass, because " + why, Hint: "run that view without --part"}}
		}
	}
	return nil
}

// settleSchemas gives each target its schema. A column keeps its codes if every write to it has the same dictionary.
func (p *Phase) settleSchemas() {
	for _, view := range p.targets {
		for _, i := range view.Extracted() {
			p.schemas[view] = append(p.schemas[view], vector.Column{Type: view.Columns[i].Type})
		}
	}
	written := map[*views.View]bool{}
	for _, set := range p.program.Sets {
		for _, site := range p.first[set].sites {
			view := site.row.Write.To
			for i, node := range site.values {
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

// Run reads the event files, and writes each view's and dataset's rows to its
// sink, if it has one. Every sink sees every unit. A fault in the data is a
// *control.DataError, the first in input order.
func (p *Phase) Run(ctx context.Context, sinks map[*views.View]vector.Sink) error {
	for _, w := range p.workers {
		w.open(sinks)
	}
	for _, set := range p.program.Sets {
		if set.Unmatched && p.matched == nil {
			p.matched = p.gatherMatched()
		}
		if err := p.scan(ctx, set, p.ledger, p.eventsJob); err != nil {
			_ = p.ledger.rejects.finish() // The records so far are kept if they can be; the first error is the one to tell.
			return err
		}
	}
	return errors.Join(p.checkBooks(), p.finishSummaries(ctx), p.ledger.rejects.finish())
}

// eventsJob returns one thread's part in reading an event file.
func (p *Phase) eventsJob(w *worker, set *logictable.Set) job {
	m := p.first[set]
	if w != p.workers[0] {
		m = w.newMachine(set)
	} else {
		delete(p.first, set)
	}
	return w.newEventsJob(m)
}

// finishSummaries writes what the threads' summaries still hold, in one last unit.
func (p *Phase) finishSummaries(ctx context.Context) error {
	first := p.workers[0]
	if err := first.begin(p.ledger.next); err != nil {
		return err
	}
	var sets []*summary.Set
	for _, w := range p.workers {
		sets = append(sets, w.summaries)
	}
	if err := summary.Finish(ctx, sets); err != nil {
		return fmt.Errorf("summing: %w", err)
	}
	return first.end()
}

// Partition returns the index, in Counts().Sources, of the partition that a
// unit was read from. The last unit, which holds summed rows, has none.
func (p *Phase) Partition(unit vector.Unit) (index int, ok bool) { return p.ledger.partitionOf(unit) }
