package extract

import (
	"github.com/onepass/onepass/extract/summary"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// A job is one thread's part in reading a file: a machine, and what becomes of its writes.
type job struct {
	machine *machine
	begin   func(vector.Unit) error
	// deliver hands on the writes of a batch, once it is known which records stand.
	deliver func() error
	end     func() error
	// flaws is set if the job loads a table.
	flaws *flaws
}

func newLoadJob(m *machine, writer vector.Writer, schema vector.Schema, flaws *flaws) job {
	d := newDelivery(m.sites, schema, outlet{writer: writer, book: new(book)})
	return job{machine: m, begin: writer.Begin, deliver: d.write, end: writer.End, flaws: flaws}
}

func (w *worker) newEventsJob(m *machine) job {
	sitesOf := map[*views.View][]*site{}
	for _, s := range m.sites {
		sitesOf[s.row.Write.To] = append(sitesOf[s.row.Write.To], s)
	}
	var deliveries []func() error
	for _, view := range w.phase.targets {
		if out, sites := w.outlets[view], sitesOf[view]; out.writer != nil && sites != nil {
			deliveries = append(deliveries, w.deliveryTo(view, out, sites))
		}
	}
	deliver := func() error {
		for _, delivery := range deliveries {
			if err := delivery(); err != nil {
				return err
			}
		}
		return w.summaries.Commit()
	}
	end := func() error {
		if err := w.summaries.EndUnit(); err != nil {
			return err
		}
		return w.end()
	}
	return job{machine: m, begin: w.begin, deliver: deliver, end: end}
}

func (w *worker) deliveryTo(view *views.View, out outlet, sites []*site) func() error {
	d := newDelivery(sites, w.phase.schemas[view], out)
	switch {
	case out.table == nil:
		return d.write
	case len(sites) > 2 || len(sites) > 1 && view.Ordered():
		// Each site would keep groups of its own, which costs more than copying its rows.
		summed := out.table.Bind(d.merged)
		return func() error {
			return d.interleave(func(rows vector.Rows) error {
				d.book.enter(nil, d.merged, rows)
				summed.Select(new(rows.Mask()))
				return w.summaries.Commit()
			})
		}
	}
	summed := make([]*summary.Site, len(sites))
	for i := range sites {
		summed[i] = out.table.Bind(d.columns[i])
		summed[i].Witness = func(rows vector.Rows) { out.book.enter(sites[i], d.columns[i], rows) }
	}
	return func() error {
		for i, s := range sites {
			if rows := s.selected(); rows != nil {
				summed[i].Select(rows)
			}
		}
		return nil
	}
}

// delivery writes the rows of one target's sites in order of record, and then of site.
type delivery struct {
	outlet
	sites []*site
	// columns holds each site's vectors, and merged has room for rows from several.
	columns [][]*vector.Vector
	merged  []*vector.Vector
	moves   []move
	// active lists the sites that wrote in this batch.
	active []int
	batch  vector.Batch
	room   [vector.Size]uint16
}

func newDelivery(sites []*site, schema vector.Schema, out outlet) *delivery {
	d := &delivery{outlet: out, sites: sites}
	for _, s := range sites {
		d.columns = append(d.columns, s.vectors(schema))
	}
	if len(sites) > 1 {
		d.moves = make([]move, len(sites))
		for _, column := range schema {
			d.merged = append(d.merged, vector.New(column))
		}
	}
	return d
}

func (d *delivery) survey() (all vector.Mask) {
	d.active = d.active[:0]
	for i, s := range d.sites {
		if rows := s.selected(); rows != nil && rows.Any() {
			d.active = append(d.active, i)
			all.Add(rows)
		}
	}
	return all
}

func (d *delivery) write() error {
	switch rows := d.survey(); len(d.active) {
	case 0:
		return nil
	case 1:
		d.batch = vector.Batch{Rows: rows.Rows(&d.room), Columns: d.columns[d.active[0]]}
		d.book.enter(d.sites[d.active[0]], d.batch.Columns, d.batch.Rows)
		return d.writer.Write(&d.batch)
	}
	return d.interleave(func(rows vector.Rows) error {
		d.batch = vector.Batch{Rows: rows, Columns: d.merged}
		d.book.enter(nil, d.merged, rows)
		return d.writer.Write(&d.batch)
	})
}

// interleave copies the sites' rows into merged, and calls flush whenever that is full or complete.
func (d *delivery) interleave(flush func(vector.Rows) error) error {
	all, filled := d.survey(), 0
	for row := range all.All() {
		for _, i := range d.active {
			if !d.sites[i].block.rows.Has(row) {
				continue
			}
			m := &d.moves[i]
			m.rows, m.places = append(m.rows, uint16(row)), append(m.places, uint16(filled))
			if filled++; filled == vector.Size {
				if err := flush(d.merge(filled)); err != nil {
					return err
				}
				filled = 0
			}
		}
	}
	if filled == 0 {
		return nil
	}
	return flush(d.merge(filled))
}

// move is some rows of one site, and their places in merged.
type move struct{ rows, places vector.Rows }

// merge makes the moves, which fill that many rows.
func (d *delivery) merge(filled int) vector.Rows {
	for _, to := range d.merged {
		to.Reset()
	}
	for _, i := range d.active {
		m := &d.moves[i]
		for c, to := range d.merged {
			to.CopyRows(m.places, d.columns[i][c], m.rows)
		}
		m.rows, m.places = m.rows[:0], m.places[:0]
	}
	return vector.FirstRows(filled)
}
