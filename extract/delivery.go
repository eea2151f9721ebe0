package extract

import "github.com/onepass/onepass/vector"

// delivery hands on the rows of one view or dataset, which several writes may make.
// Rows go in record order, and a record's rows in the order of the writes.
type delivery struct {
	destination
	writes []*writePoint
	// columns holds each write's vectors. When several writes have rows, those are copied into merged.
	columns [][]*vector.Vector
	merged  []*vector.Vector
	moves   []move
	// filled is how many rows of merged the moves fill, and take is given those rows once they are there.
	filled int
	take   func(vector.Rows) error
	// active lists the writes that some record of this batch reached.
	active []int
	batch  vector.Batch
}

func newDelivery(writes []*writePoint, schema vector.Schema, out destination) *delivery {
	d := &delivery{destination: out, writes: writes}
	for _, s := range writes {
		d.columns = append(d.columns, s.vectors(schema))
	}
	if len(writes) > 1 {
		d.moves = make([]move, len(writes))
		d.merged = schema.Vectors()
		d.take = func(rows vector.Rows) error {
			d.batch = vector.Batch{Rows: rows, Columns: d.merged}
			return d.writer.Write(&d.batch)
		}
	}
	return d
}

// findActive sets active, and returns the records that reached any of the writes.
func (d *delivery) findActive() (all vector.Mask) {
	d.active = d.active[:0]
	for i, s := range d.writes {
		if rows := s.selected(); rows != nil && rows.Any() {
			d.active = append(d.active, i)
			all.Add(rows)
		}
	}
	return all
}

func (d *delivery) write() error {
	switch rows := d.findActive(); len(d.active) {
	case 0:
		return nil
	case 1:
		d.batch = vector.Batch{Rows: d.writes[0].machine.worker.lister.Rows(&rows), Columns: d.columns[d.active[0]]}
		d.totals.add(d.writes[d.active[0]], d.batch.Columns, d.batch.Rows, nil)
		return d.writer.Write(&d.batch)
	}
	return d.interleave()
}

// interleave hands on the rows of all the writes, through merged.
func (d *delivery) interleave() error {
	all := d.findActive()
	for row := range all.All() {
		for _, i := range d.active {
			if !d.writes[i].block.rows.Has(row) {
				continue
			}
			if err := d.add(i, row); err != nil {
				return err
			}
		}
	}
	return d.flush()
}

// move is some rows of one write, and their places in merged.
type move struct{ rows, places vector.Rows }

// add gives a row of a write the next place in merged. The write's vectors must stay as they are until the next flush.
func (d *delivery) add(write, row int) error {
	m := &d.moves[write]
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
	d.totals.add(nil, d.merged, rows, nil)
	return d.take(rows)
}
