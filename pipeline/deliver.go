package pipeline

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/pipeline/internal/gorows"
	"github.com/onepass/onepass/pipeline/internal/kept"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// A program's Sinks see no row of a run that fails or starts again. So a job keeps their views'
// rows as it would for a later stage, and delivers them once it is in balance, just before it publishes.

// deliveries are the rows that wait for a job's Sinks.
type deliveries struct {
	kept *kept.Views
	list []delivery
}

type delivery struct {
	view    *views.View
	decoder *gorows.Decoder
}

// supplySources lets the job read the rows of its Sources.
func (j *job) supplySources(model *views.Pass) (err error) {
	if len(j.Sources) == 0 {
		return nil
	}
	sources := map[string]gorows.Source{}
	for name, source := range j.Sources {
		sources[name] = source.rows
	}
	j.Storage, err = gorows.Supply(j.Storage, sources, model)
	return refused(err)
}

// connectSinks has each view that has a Sink keep its rows, if this job is the one that writes the view's outputs.
func (j *job) connectSinks() error {
	for _, name := range sortedNames(j.Sinks) {
		i := slices.IndexFunc(j.streams, func(s *stream) bool { return isCalled(s.view, name) })
		switch {
		case i >= 0 && j.streams[i].outputs:
			if err := j.connectSink(j.streams[i], j.Sinks[name]); err != nil {
				return refused(fmt.Errorf("sink %s: %w", name, err))
			}
		case !slices.ContainsFunc(j.report.Views, func(v control.View) bool { return isCalled(&views.View{ID: views.ViewID(v.ID), Name: v.Name}, name) }):
			var names []string
			for _, view := range j.report.Views {
				names = append(names, view.Name)
			}
			return refused(views.Diagnostics{{Message: "sink " + name + ": no such view runs", Hint: views.DidYouMean(name, names)}})
		}
	}
	return nil
}

func (j *job) connectSink(s *stream, sink Sink) error {
	if s.view.Host != nil || len(s.view.Outputs) == 0 || s.view.Outputs[0].Format == views.Records {
		return fmt.Errorf("view %s is from a Workbench export, whose columns are stored bytes: use a write or a format exit", s.view.Name)
	}
	if slices.ContainsFunc(j.deliveries.list, func(d delivery) bool { return d.view == s.view }) {
		return fmt.Errorf("view %s has another sink", s.view.Name)
	}
	decoder, err := gorows.NewDecoder(sink.rows, s.view)
	if err != nil {
		return err
	}
	j.budget.KeepRows()
	j.deliveries.list = append(j.deliveries.list, delivery{s.view, decoder})
	forStages := s.keep
	s.keep = func(schema vector.Schema) (vector.Sink, error) {
		held := j.deliveries.kept.Keep(s.view, schema, decoder.Needed)
		if forStages == nil {
			return held, nil
		}
		other, err := forStages(schema)
		return vector.Tee{held, other}, err
	}
	return nil
}

// deliver gives the Sinks their rows, a view at a time in order of ID, unless the run is out of balance.
func (j *job) deliver() error {
	if len(j.deliveries.list) == 0 {
		return nil
	}
	if err := j.report.Balance(); err != nil {
		return err
	}
	j.enter("deliver rows")
	slices.SortFunc(j.deliveries.list, func(a, b delivery) int { return int(a.view.ID) - int(b.view.ID) })
	for _, d := range j.deliveries.list {
		j.spilled += j.deliveries.kept.Spilled(d.view)
		if err := d.decoder.Deliver(j.ctx, j.deliveries.kept.Open(d.view, "", records.Options{Needed: d.decoder.Needed})); err != nil {
			return fmt.Errorf("sink %s: %w", d.view.Name, err)
		}
	}
	j.report.Handovers = append(j.report.Handovers, j.deliveries.kept.Handovers(control.SinkStage)...)
	return nil
}

// drop frees the rows.
func (d *deliveries) drop() {
	_ = d.kept.Drop(func(*views.View) bool { return false }) // They have been delivered, or else the run has failed already.
}
