// Package format is the format phase: the control-break engine that turns a view's extracted rows into its outputs.
//
// A run makes one [Phase], and opens a [Formatter] for each view. The Formatter is a vector.Sink: threads write the
// view's rows to it in numbered units, and the caller closes it once every unit has ended. The rows must come sorted,
// unless the view has no sort keys or [Sorts] for itself. No result depends on the number of threads, or on where units
// end.
//
// Opening a view first makes a plan (plan.go): its columns, the order of its calculations and its levels of totals.
// From the plan comes a route (route.go), the list of steps that each batch passes through. A view gets only the steps
// that it needs, in this order:
//
//  1. Reduce the values of medians and distinct counts to a few rows for each group (holistic.go).
//  2. Make one row of each group, and work out the calculated columns (steps.go, calculate.go).
//  3. Sort the finished rows by the view's `order`, leaving out rows that cannot reach the top (order.go).
//  4. Work out the row functions, such as RANK, RUNNING and TOTAL (rowfunctions.go).
//  5. Apply `having`, and test the asserts (steps.go, assert.go).
//  6. Apply the limit, and put total lines between the rows (subtotals.go).
//  7. Hand the lines to each of the view's outputs (outputs.go).
//
// Each thread counts what passes through it in a tally, and Close adds the tallies up for the control report. Close
// also checks that each level's total lines add up to the rows shown (footing.go).
//
// Each file format has a package beneath this one. The other packages there are:
//
//	output    the contract between this package and a file format, and the parts that formats share
//	cell      prints values as text, a batch at a time
//	split     makes a file for each value of a column, in any format
//	across    turns the last sort key into columns, in any format
//	bundle    stores lines as bytes, for split and across
//	compress  gzip, zstd and deflate on all threads
//	host      the format phase of a Workbench view, by z/OS's rules
package format

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/exit/runner"
	"github.com/onepass/onepass/format/host"
	"github.com/onepass/onepass/internal/budget"
	"github.com/onepass/onepass/records/rowstore"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Options are what the format phase needs of its run.
type Options struct {
	// Exits are those that outputs name.
	Exits   *runner.Set
	Stage   store.Stage
	Scratch store.Scratch
	// Memory is the bytes that all the open views may hold together.
	Memory  int64
	Threads int
	// Views is the most views that are open at once; 0 counts as 1.
	Views int
	// Together lists the views that the phase will format. It must hold at least those that share a workbook.
	Together []*views.View
	// RunDate is the date that reports show, and Now the time that the run started.
	RunDate, Now time.Time
	// Fingerprint, SourceLimit and Arguments are as in output.Run.
	Fingerprint string
	SourceLimit int64
	Arguments   []string
	// NewSorter makes the sorts that a route needs: for an order, ALLOCATE, a median or a distinct count.
	NewSorter func(Sort) Sorter
	// Cancel, if set, cancels the phase's context.
	Cancel context.CancelCauseFunc
}

// Phase formats the views of one run. It is safe from several threads at once.
type Phase struct {
	ctx       context.Context
	options   Options
	hosted    *host.Files
	workbooks *workbooks

	// stored is the memory for rows that must wait for later rows, and for the values of medians and distinct counts.
	stored *budget.Share
	mu     sync.Mutex
	stores []*rowstore.Store
}

// NewPhase starts the format phase.
func NewPhase(ctx context.Context, options Options) *Phase {
	options.Threads, options.Views = max(options.Threads, 1), max(options.Views, 1)
	clock := host.Clock{RunDate: options.RunDate, Now: options.Now}
	return &Phase{ctx: ctx, options: options, hosted: host.NewFiles(clock), workbooks: newWorkbooks(options.Together, options.Scratch), stored: budget.NewShare(options.Memory / 2)}
}

// Open starts a view's outputs. The schema describes view.Extracted(). If rows is not nil, the sink that it opens also
// gets the finished rows.
//
// Each unit of a Summary must hold whole groups, unless the view Sorts for itself. Workbench views that have a
// [host.Share] in common must be opened one at a time, in the order of their IDs.
func (p *Phase) Open(view *views.View, schema vector.Schema, rows RowsTo) (*Formatter, error) {
	plan := newPlan(view, schema)
	f := &Formatter{ctx: p.ctx, phase: p, plan: plan, summands: map[int]int{}}
	// A view that may hold rows back keeps part of its memory for them.
	memory := p.options.Memory / int64(p.options.Views)
	switch {
	case view.HasRowFunctions() || view.Order != nil || Sorts(view):
		memory /= 4 // Several steps may hold rows, and the stores have half.
	case plan.crossesUnits || view.Host != nil:
		memory /= 2
	}
	if view.Exceptions != "" {
		f.exceptions = &exceptions{plan: plan}
		f.outputs = append(f.outputs, openedOutput{Sink: f.exceptions, close: func(*control.Formatted) error { return nil }})
	}
	for i := range view.Outputs {
		file, err := p.openOutput(plan, &view.Outputs[i], memory/int64(len(view.Outputs)))
		if err != nil {
			return nil, err
		}
		f.outputs = append(f.outputs, file)
		plan.inTurn = plan.inTurn || file.inTurn
	}
	if rows != nil {
		file, err := openRows(plan, rows)
		if err != nil {
			return nil, err
		}
		f.outputs = append(f.outputs, file)
	}
	if plan.takesTurns() {
		f.breaks = newBreakState(plan)
	}
	f.threadMemory = memory / int64(p.options.Threads)
	f.route = f.buildRoute()
	return f, nil
}

// Close finishes the files that several views share, and frees the stores of any view that failed.
func (p *Phase) Close() error {
	err := cmp.Or(p.hosted.Close(), p.workbooks.close())
	for _, s := range p.stores {
		err = cmp.Or(err, s.Close())
	}
	return err
}
