package extract

import (
	"slices"

	"github.com/onepass/onepass/extract/summary"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// A job is one thread's part in reading a file: a machine, and what becomes of its writes.
type job struct {
	machine *machine
	begin   func(vector.Unit) error
	// deliver hands on the writes of a batch, once it is known which records stand.
	deliver func() error
	end     func() error
	pace    pace
	// events is false if the job loads a table: nothing is then traced, rejected or counted for a view, and flaws is set.
	events bool
	flaws  *flaws
	// mostRejects records may be set aside, besides those that were in an earlier stage.
	mostRejects    int64
	rejectedBefore []logictable.Position
	// loads are the jobs that load tables from the same batches.
	loads []*job
	// woven are the deliveries whose sites do not all run on the same rows: some lie beneath a fan, and others not beneath that one.
	woven []*delivery
	// faults is room for those of a batch.
	faults []fault
}

// neededInputs says, by index, which of the file's inputs the job reads.
func (j *job) neededInputs() []bool {
	needed := []bool{}
	for _, each := range append([]*job{j}, j.loads...) {
		for i, input := range each.machine.inputs {
			if i == len(needed) {
				needed = append(needed, false)
			}
			needed[i] = needed[i] || input != nil
		}
	}
	return needed
}

func newLoadJob(m *machine, writer vector.Writer, schema vector.Schema, flaws *flaws) *job {
	d := newDelivery(m.sites, schema, outlet{writer: writer, book: new(book)})
	return &job{machine: m, begin: writer.Begin, deliver: d.write, end: writer.End, pace: paceOf(m.set, m.worker.phase.options), flaws: flaws}
}

func (w *worker) newEventsJob(m *machine, pace pace) *job {
	w.summaries.BeginSource(m.set)
	sitesOf := map[*views.View][]*site{}
	for _, s := range m.sites {
		sitesOf[s.row.Write.To] = append(sitesOf[s.row.Write.To], s)
	}
	var deliveries []func() error
	var woven []*delivery
	for _, view := range w.phase.targets {
		out, sites := w.outlets[view], sitesOf[view]
		if out.writer == nil || sites == nil {
			continue
		}
		d := newDelivery(sites, w.phase.schemas[view], out)
		switch fan := sites[0].machine.within; {
		case slices.ContainsFunc(sites, func(s *site) bool { return s.machine.within != fan }):
			woven = append(woven, d)
			w.sumMerged(d)
			for i, s := range sites {
				s.woven, s.index = d, i
			}
		case fan != nil:
			fan.deliveries = append(fan.deliveries, w.deliverer(view, d))
		default:
			deliveries = append(deliveries, w.deliverer(view, d))
		}
	}
	deliver := func() error {
		for _, delivery := range deliveries {
			if err := delivery(); err != nil {
				return err
			}
		}
		return w.commitSummaries()
	}
	end := func() error {
		if err := w.summaries.EndUnit(); err != nil {
			return err
		}
		return w.end()
	}
	return &job{machine: m, begin: w.begin, deliver: deliver, woven: woven, end: end, pace: pace, events: true, mostRejects: w.phase.options.MaxRejects}
}

// sumMerged has the rows that a delivery merges summed first, if its target's are.
func (w *worker) sumMerged(d *delivery) {
	if d.table == nil {
		return
	}
	summed := d.table.Bind(d.merged)
	d.take = func(rows vector.Rows) error {
		summed.Select(new(rows.Mask()))
		return w.commitSummaries()
	}
}

// deliverer returns what hands a batch's rows from some sites to their target: to its sink, or to be summed first.
func (w *worker) deliverer(view *views.View, d *delivery) func() error {
	out, sites := d.outlet, d.sites
	switch {
	case out.table == nil:
		return d.write
	case len(sites) > 2 || len(sites) > 1 && view.Ordered():
		// Each site would keep groups of its own, which costs more than copying its rows.
		w.sumMerged(d)
		return d.interleave
	}
	summed := make([]*summary.Site, len(sites))
	for i := range sites {
		summed[i] = out.table.Bind(d.columns[i])
		summed[i].Witness = func(rows vector.Rows) { out.book.enter(sites[i], d.columns[i], rows, w.sums) }
	}
	// The rows are only queued here. Commit sums those of all views together, so that a shared key is coded once.
	return func() error {
		for i, s := range sites {
			if rows := s.selected(); rows != nil {
				summed[i].Select(rows)
			}
		}
		return nil
	}
}
