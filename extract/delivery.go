package extract

import "github.com/onepass/onepass/internal/vector"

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
		d.merged = schema.Vectors()
	}
	return d
}

// survey finds the active sites, and returns the records that wrote at any.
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
			m.rows = append(m.rows, uint16(row))
			m.places = append(m.places, uint16(filled))
			filled++
			if filled == vector.Size {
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
