package extract

import (
	"slices"

	"github.com/onepass/onepass/extract/summary"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// A job is one thread's part in reading a file: a machine, and the code that hands on the machine's writes.
type job struct {
	machine *machine
	begin   func(vector.Unit) error
	// deliver hands on the writes of a batch, once the rejected records are known.
	deliver     func() error
	end         func() error
	parallelism parallelism
	// events is false if the job loads a table. Nothing is then traced, rejected or counted for a view, and badValues is set.
	events    bool
	badValues *badValues
	// maxRejects records may be set aside. rejectedBefore are those that an earlier stage set aside.
	maxRejects     int64
	rejectedBefore []logictable.Position
	// loads are the jobs that load tables from the same batches.
	loads []*job
	// mixed are the deliveries whose writes do not all lie beneath the same fan.
	mixed []*delivery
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

func newLoadJob(m *machine, writer vector.Writer, schema vector.Schema, bad *badValues) *job {
	d := newDelivery(m.writes, schema, destination{writer: writer, totals: new(controlTotals)})
	return &job{machine: m, begin: writer.Begin, deliver: d.write, end: writer.End, parallelism: parallelismOf(m.set, m.worker.phase.options), badValues: bad}
}

func (w *worker) newEventsJob(m *machine, parallel parallelism) *job {
	w.summaries.BeginSource(m.set)
	writesTo := map[*views.View][]*writePoint{}
	for _, s := range m.writes {
		writesTo[s.row.Write.To] = append(writesTo[s.row.Write.To], s)
	}
	var deliveries []func() error
	var mixed []*delivery
	for _, view := range w.phase.targets {
		out, writes := w.destinations[view], writesTo[view]
		if out.writer == nil || writes == nil {
			continue
		}
		d := newDelivery(writes, w.phase.schemas[view], out)
		switch fan := writes[0].machine.within; {
		case slices.ContainsFunc(writes, func(s *writePoint) bool { return s.machine.within != fan }):
			mixed = append(mixed, d)
			w.sumMerged(d)
			for i, s := range writes {
				s.mixed, s.index = d, i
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
	return &job{machine: m, begin: w.begin, deliver: deliver, mixed: mixed, end: end, parallelism: parallel, events: true, maxRejects: w.phase.options.MaxRejects}
}

// sumMerged sends a delivery's merged rows through the target's summary, if it has one.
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

// deliverer returns the function that hands a batch's rows to their target: to its sink, or to be summed first.
func (w *worker) deliverer(view *views.View, d *delivery) func() error {
	out, writes := d.destination, d.writes
	switch {
	case out.table == nil:
		return d.write
	case len(writes) > 2 || len(writes) > 1 && view.Ordered():
		// Each write would keep groups of its own, which costs more than copying its rows.
		w.sumMerged(d)
		return d.interleave
	}
	summed := make([]*summary.Input, len(writes))
	for i := range writes {
		summed[i] = out.table.Bind(d.columns[i])
		summed[i].Witness = func(rows vector.Rows) { out.totals.add(writes[i], d.columns[i], rows, w.sums) }
	}
	// The rows are only queued here. Commit sums those of all views together, so that a shared key is coded once.
	return func() error {
		for i, s := range writes {
			if rows := s.selected(); rows != nil {
				summed[i].Select(rows)
			}
		}
		return nil
	}
}
