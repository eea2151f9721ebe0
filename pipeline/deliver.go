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

// supply returns a storage from which the model's files can also read the sources' rows.
func supply(beneath Storage, sources map[string]Source, model *views.Pass) (Storage, error) {
	if len(sources) == 0 {
		return beneath, nil
	}
	rows := map[string]gorows.Source{}
	for name, source := range sources {
		rows[name] = source.rows
	}
	storage, err := gorows.Supply(beneath, rows, model)
	return storage, refused(err)
}

// matchSinks pairs sinks with the views that are served, in the views' order. A sink
// may instead name one of the pass's other views, which some other job serves.
func matchSinks(sinks map[string]Sink, served []*views.View, all []control.View) (list []delivery, err error) {
	names := sortedNames(sinks)
	var known []string
	for _, view := range served {
		known = append(known, view.Name)
		called := func(name string) bool { return isCalled(view, name) }
		i := slices.IndexFunc(names, called)
		if i < 0 {
			continue
		}
		if slices.ContainsFunc(names[i+1:], called) {
			return nil, refused(fmt.Errorf("sink %s: view %s has another sink", names[i], view.Name))
		}
		decoder, err := gorows.NewDecoder(sinks[names[i]].rows, view)
		if err != nil {
			return nil, refused(fmt.Errorf("sink %s: %w", names[i], err))
		}
		list, names = append(list, delivery{view, decoder}), slices.Delete(names, i, i+1)
	}
	for _, entry := range all {
		view := &views.View{ID: views.ViewID(entry.ID), Name: entry.Name}
		names = slices.DeleteFunc(names, func(name string) bool { return isCalled(view, name) })
	}
	if len(names) > 0 {
		return nil, refused(views.Diagnostics{{Message: "sink " + names[0] + ": no such view runs", Hint: views.DidYouMean(names[0], known)}})
	}
	return list, nil
}

// connectSinks has each view that has a sink keep its rows, if this job writes the view's outputs.
func (j *job) connectSinks() (err error) {
	var served []*views.View
	streams := map[*views.View]*stream{}
	for _, s := range j.streams {
		if s.outputs {
			served, streams[s.view] = append(served, s.view), s
		}
	}
	j.deliveries.list, err = matchSinks(j.sinks, served, j.report.Views)
	for _, d := range j.deliveries.list {
		j.budget.KeepRows()
		s := streams[d.view]
		forStages := s.keep
		s.keep = func(schema vector.Schema) (vector.Sink, error) {
			held := j.deliveries.kept.Keep(d.view, schema, d.decoder.Needed)
			if forStages == nil {
				return held, nil
			}
			other, err := forStages(schema)
			return vector.Tee{held, other}, err
		}
	}
	return err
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
