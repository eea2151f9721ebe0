// Package format is the format phase: the control-break engine that turns a
// view's extracted rows into its outputs.
//
// A run makes one [Phase], and opens a [Formatter] for each view. That takes the
// view's rows as a vector.Sink, sorted unless the view is extract-only, and is
// closed once every unit has ended. No result depends on the threads or on where
// units end. On each thread, a batch passes through:
//
//	worker    makes a row of each group, calculates, applies having and asserts
//	follower  applies the limit, and learns from the units before which groups go on
//	totaller  sums each level's groups, and has a weaver put the totals between the rows
//	writers   hand the lines to every output
//
// Only the middle two need to know of other units, so a view with no limit and
// no totals goes without them.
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
	"time"

	"github.com/onepass/onepass/format/host"
	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/vector"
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
}

// Phase formats the views of one run. It is safe from several threads at once.
type Phase struct {
	ctx       context.Context
	options   Options
	hosted    *host.Files
	workbooks *workbooks
}

// NewPhase starts the format phase.
func NewPhase(ctx context.Context, options Options) *Phase {
	options.Threads, options.Views = max(options.Threads, 1), max(options.Views, 1)
	clock := host.Clock{RunDate: options.RunDate, Now: options.Now}
	return &Phase{ctx: ctx, options: options, hosted: host.NewFiles(clock), workbooks: newWorkbooks(options.Together, options.Scratch)}
}

// Open starts a view's outputs, and gives its rows to another sink too unless that is nil. The schema describes view.Extracted(). The units
// of a Summary view hold whole groups. Host views are opened one at a time, in
// the order of their IDs.
func (p *Phase) Open(view *views.View, schema vector.Schema, rows RowsTo) (*Formatter, error) {
	plan := newPlan(view, schema)
	f := &Formatter{ctx: p.ctx, plan: plan}
	// Half the view's memory is for rows that wait their turn, if any might.
	memory := p.options.Memory / int64(p.options.Views)
	if plan.ordered || view.Host != nil {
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
		f.hold = memory / int64(p.options.Threads)
	}
	return f, nil
}

// Close finishes the files that several views share.
func (p *Phase) Close() error { return cmp.Or(p.hosted.Close(), p.workbooks.close()) }
