// Package format is the format phase: the control-break engine that turns a
// view's extracted rows into its outputs.
//
// A run makes one [Phase], and opens a [Formatter] for each view. That takes the
// view's rows as a vector.Sink, sorted unless the view is extract-only or [Sorts] for
// itself, and is closed once every unit has ended. No result depends on the threads or
// on where units end. The rows take a route (route.go) through those of these steps that the view needs:
//
//	holistic.go      reduces the values of medians and distinct counts, through
//	                 pairs.go and then median.go or distinct.go
//	steps.go         makes a row of each group, and calculates
//	order.go         sorts the finished rows, or only those that can come first
//	rowfunctions.go  works out the functions that see other rows: earlier ones through
//	                 relay.go, later ones through lookahead.go, and ALLOCATE through both
//	steps.go         applies having and the asserts
//	follower.go      applies the limit, and learns from the units before which groups go on
//	totals.go        sums each level's groups, and has a weaver put the totals between the rows
//	writers.go       hands the lines to every output
//
// Each file format has a package beneath this one. Beside those are:
//
//	output    what a format is given and must give, and the parts that all share
//	cell      prints values as text, a batch at a time
//	split     makes a file for each value of a column, in any format
//	across    turns the last sort key into columns, in any format
//	bundle    keeps lines as bytes, for those two
//	compress  gzip, zstd and deflate on all threads
package format

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/format/host"
	"github.com/onepass/onepass/internal/budget"
	"github.com/onepass/onepass/records/rowstore"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Options are what the format phase needs of its run.
type Options struct {
	Stage   store.Stage
	Scratch store.Scratch
	// Memory is the bytes that all the open views may hold together.
	Memory  int64
	Threads int
	// Views is the most views that are open at once; 0 counts as 1.
	Views int
	// Together are the views that the phase will format, or at least all those of them that share a workbook.
	Together []*views.View
	// RunDate is the date that reports show, and Now the time that the run started.
	RunDate, Now time.Time
	// Fingerprint and Arguments are as in output.Run.
	Fingerprint string
	Arguments   []string
	// NewSorter serves the views that have an order or a holistic aggregate, and any other for which Sorts holds.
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

	// stored is the memory of the stores, which hold rows that must wait for later ones, and of the pairs.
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

// Open starts a view's outputs, and gives its rows to another sink too unless that is nil. The schema describes view.Extracted(). Unless
// the view Sorts for itself, the units of a Summary hold whole groups. Host views are opened one at a time, in
// the order of their IDs.
func (p *Phase) Open(view *views.View, schema vector.Schema, rows RowsTo) (*Formatter, error) {
	plan := newPlan(view, schema)
	f := &Formatter{ctx: p.ctx, phase: p, plan: plan, summands: map[int]int{}}
	// Half the view's memory is for rows that wait their turn, if any might.
	memory := p.options.Memory / int64(p.options.Views)
	switch {
	case view.HasRowFunctions() || view.Order != nil || Sorts(view):
		memory /= 4 // Several steps may hold rows, and the stores have half.
	case plan.ordered || view.Host != nil:
		memory /= 2
	}
	if view.Exceptions != "" {
		f.exceptions = &exceptions{plan: plan}
		f.files = append(f.files, file{Sink: f.exceptions, close: func(*control.Formatted) error { return nil }})
	}
	for i := range view.Outputs {
		file, err := p.openOutput(plan, &view.Outputs[i], memory/int64(len(view.Outputs)))
		if err != nil {
			return nil, err
		}
		f.files = append(f.files, file)
		plan.inTurn = plan.inTurn || file.inTurn
	}
	if rows != nil {
		file, err := openRows(plan, rows)
		if err != nil {
			return nil, err
		}
		f.files = append(f.files, file)
	}
	if plan.sequenced() {
		f.sequence = newSequence(plan)
	}
	f.hold = memory / int64(p.options.Threads)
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
