// Package format is the format phase: the control-break engine that turns a
// view's extracted rows into its outputs. Each output format has a package
// beneath it, and format/output is what they share.
//
// A Formatter takes a view's rows as a vector.Sink, sorted unless the view is
// extract-only. Each thread works through its own units: it makes a row of each
// group, calculates, applies having and asserts, and renders. Only a limit, the
// totals and a report's breaks need to know of earlier units, and a sequence
// hands that along. No result depends on the threads or on where units end.
package format

import (
	"context"
	"time"

	"github.com/onepass/onepass/format/host"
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
	// RunDate is the date that reports show, and Now the time that the run started.
	RunDate, Now time.Time
}

// Phase formats the views of one run. It is safe from several threads at once.
type Phase struct {
	ctx     context.Context
	options Options
	hosted  *host.Files
}

// NewPhase starts the format phase.
func NewPhase(ctx context.Context, options Options) *Phase {
	options.Threads, options.Views = max(options.Threads, 1), max(options.Views, 1)
	return &Phase{ctx: ctx, options: options, hosted: host.NewFiles(host.Clock{RunDate: options.RunDate, Now: options.Now})}
}

// Open starts a view's outputs. The schema describes view.Extracted(). The units
// of a Summary view hold whole groups. Host views are opened one at a time, in
// the order of their IDs.
func (p *Phase) Open(view *views.View, schema vector.Schema) (*Formatter, error) {
	f := &Formatter{ctx: p.ctx, plan: newPlan(view, schema)}
	// A Host view makes its own groups, but may as well start from the partial ones that it would accept from the extract phase.
	if view.Kind == views.Summary && (view.Host == nil || view.Summarise) {
		f.plan.addSummary()
	}
	totalled := showsTotals(view)
	if totalled {
		f.plan.addTotals()
	}
	// Half the view's memory is for rows that wait their turn, if any might.
	memory := p.options.Memory / int64(p.options.Views)
	ordered := view.Limit > 0 || totalled && len(f.plan.keys)+len(f.plan.levels) > 0
	if ordered || view.Host != nil {
		memory /= 2
	}
	for _, o := range view.Outputs {
		file, err := p.openOutput(f.plan, o, memory/int64(len(view.Outputs)))
		if err != nil {
			return nil, err
		}
		f.files, f.plan.inTurn = append(f.files, file), f.plan.inTurn || file.inTurn
	}
	if ordered || f.plan.inTurn {
		f.sequence, f.hold = newSequence(f.plan), memory/int64(p.options.Threads)
	}
	return f, nil
}

// Close finishes the files that several views share.
func (p *Phase) Close() error { return p.hosted.Close() }
