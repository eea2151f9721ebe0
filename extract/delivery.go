package extract

import "github.com/onepass/onepass/vector"

// delivery writes the rows of one target's sites in order of record, and then of site.
type delivery struct {
	outlet
	sites []*site
	// columns holds each site's vectors, and merged has room for rows from several.
	columns [][]*vector.Vector
	merged  []*vector.Vector
	moves   []move
	// filled is how many rows of merged the moves fill, and take is given those rows once they are there.
	filled int
	take   func(vector.Rows) error
	// active lists the sites that wrote in this batch.
	active []int
	batch  vector.Batch
}

func newDelivery(sites []*site, schema vector.Schema, out outlet) *delivery {
	d := &delivery{outlet: out, sites: sites}
	for _, s := range sites {
		d.columns = append(d.columns, s.vectors(schema))
	}
	if len(sites) > 1 {
		d.moves = make([]move, len(sites))
		d.merged = schema.Vectors()
		d.take = func(rows vector.Rows) error {
			d.batch = vector.Batch{Rows: rows, Columns: d.merged}
			return d.writer.Write(&d.batch)
		}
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
		d.batch = vector.Batch{Rows: d.sites[0].machine.worker.lister.Rows(&rows), Columns: d.columns[d.active[0]]}
		d.book.enter(d.sites[d.active[0]], d.batch.Columns, d.batch.Rows, nil)
		return d.writer.Write(&d.batch)
	}
	return d.interleave()
}

// interleave hands on the rows of all the sites through merged.
func (d *delivery) interleave() error {
	all := d.survey()
	for row := range all.All() {
		for _, i := range d.active {
			if !d.sites[i].block.rows.Has(row) {
				continue
			}
			if err := d.add(i, row); err != nil {
				return err
			}
		}
	}
	return d.flush()
}

// move is some rows of one site, and their places in merged.
type move struct{ rows, places vector.Rows }

// add gives a row of a site the next place in merged. The site's vectors must stay as they are until the next flush.
func (d *delivery) add(site, row int) error {
	m := &d.moves[site]
	m.rows, m.places = append(m.rows, uint16(row)), append(m.places, uint16(d.filled))
	if d.filled++; d.filled < vector.Size {
		return nil
	}
	return d.flush()
}

// flush makes the moves, and hands their rows on.
func (d *delivery) flush() error {
	if d.filled == 0 {
		return nil
	}
	for _, to := range d.merged {
		to.Reset()
	}
	for i := range d.moves {
		m := &d.moves[i]
		for c := 0; c < len(d.merged) && len(m.rows) > 0; c++ {
			d.merged[c].CopyRows(m.places, d.columns[i][c], m.rows)
		}
		m.rows, m.places = m.rows[:0], m.places[:0]
	}
	rows := vector.FirstRows(d.filled)
	d.filled = 0
	d.book.enter(nil, d.merged, rows, nil)
	return d.take(rows)
}
