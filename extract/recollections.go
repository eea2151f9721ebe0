package extract

import (
	"slices"

	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// recollection is a node whose value comes from earlier records. A prior or carried
// value runs for every record, whether or not a view needs it.
type recollection struct {
	node, source *compute.Node
	cell         *cell
	// latest is the row of source that the next batch starts from, or -1.
	latest int
	// noteDoubts, if the value rests on a header, notes the rows in which that is uncertain.
	noteDoubts func(*worker, *vector.Mask)
	// stores are the rows that assign a column, in their order.
	stores []*step
}

func (m *machine) bindRecollection(n *compute.Node) {
	for _, e := range n.Expr.Args {
		n.Args = append(n.Args, m.graph.Node(e))
	}
	r := &recollection{node: n, source: n.Args[len(n.Args)-1], cell: m.worker.cell(m.set, n.Expr), latest: -1}
	m.recollections = append(m.recollections, r)
	n.Vector = vector.New(n.Column)
	if n.Column.Kind == value.KindBytes && !n.Column.Optional {
		n.Vector.Fixed = n.Column.Width
	}
	switch n.Expr.Op {
	case views.OpPrior:
		n.Run = r.prior
		if remembers(r.source.Expr) {
			r.noteDoubts = r.passDoubt
		}
	case views.OpCarry:
		n.Run = r.carry
		m.bindCarrier(r)
	default:
		n.Run = r.leftover
	}
}

// bindStore tells a column's recollection of a row that assigns the column.
func (m *machine) bindStore(s *step) {
	node := m.graph.Node(s.row.Keeps)
	r := m.recollections[slices.IndexFunc(m.recollections, func(r *recollection) bool { return r.node == node })]
	r.stores = append(r.stores, s)
}

// begin works out a prior or carried value for a batch. Its node does not run if no
// record is live, so the row of the batch before is forgotten here.
func (r *recollection) begin(w *worker, live *vector.Mask) {
	if r.node.Expr.Op == views.OpColumn {
		return
	}
	r.latest = -1
	r.node.Need(live)
	if r.noteDoubts != nil {
		r.noteDoubts(w, live)
	}
}

// recall gives a row the cell's value or, if it has none, the source's.
func (r *recollection) recall(row int) {
	if r.cell.now.set {
		r.node.Vector.CopyRow(row, r.cell.now.Vector, 0)
	} else {
		r.node.Vector.CopyRow(row, r.source.Vector, row)
	}
}

// prior gives each row the value of the row before. A partition's first record is its own prior.
func (r *recollection) prior(rows *vector.Mask) {
	for row := range rows.All() {
		if r.latest < 0 {
			r.recall(row)
		} else {
			r.node.Vector.CopyRow(row, r.source.Vector, r.latest)
		}
		r.latest = row
	}
}

// carry gives each row the value of the latest header at or before it, or else empty.
func (r *recollection) carry(rows *vector.Mask) {
	v, carried, previous := r.node.Vector, &r.node.Args[0].Holds, -1
	for row := range rows.All() {
		switch {
		case carried.Has(row):
			v.CopyRow(row, r.source.Vector, row)
			r.latest = row
		case previous < 0 && r.cell.now.set:
			r.recall(row)
		case previous < 0 || v.Empty.Has(previous):
			v.SetEmpty(row)
		default:
			r.repeat(row, previous)
		}
		previous = row
	}
}

// repeat gives a row the value of an earlier one.
func (r *recollection) repeat(row, earlier int) {
	v := r.node.Vector
	if v.Len != nil {
		v.Start[row], v.Len[row] = v.Start[earlier], v.Len[earlier]
	} else {
		v.SetInt(row, v.Int(earlier))
	}
	if v.Empty.Has(earlier) {
		v.Empty.Set(row)
	}
}

// leftover gives each row what the column was last assigned before it. Unless the
// batch is one record, all the stores have run by now.
func (r *recollection) leftover(rows *vector.Mask) {
	stored := r.stored()
	all, latest, previous := stored, -1, -1
	all.Add(rows)
	for row := range all.All() {
		if rows.Has(row) {
			switch {
			case previous > latest:
				r.repeat(row, previous)
			case latest < 0:
				r.recall(row)
			default:
				r.node.Vector.CopyRow(row, r.storedIn(latest), latest)
			}
			previous = row
		}
		if stored.Has(row) {
			latest = row
		}
	}
}

// stored returns the records that have assigned the column.
func (r *recollection) stored() (rows vector.Mask) {
	for _, s := range r.stores {
		if s.block.reached {
			rows.Add(s.block.rows)
		}
	}
	return rows
}

// storedIn returns the vector of the last value that one of those records assigned.
func (r *recollection) storedIn(row int) *vector.Vector {
	for _, s := range slices.Backward(r.stores[1:]) {
		if s.block.reached && s.block.rows.Has(row) {
			return s.node.Vector
		}
	}
	return r.stores[0].node.Vector
}

// remember stores in the cells what the next batch will look back at.
func (m *machine) remember() {
	for _, r := range m.recollections {
		if r.latest >= 0 {
			r.cell.now.store(r.source.Vector, r.latest)
		} else if stored := r.stored(); stored.Any() {
			last := stored.Last()
			r.cell.now.store(r.storedIn(last), last)
		}
	}
}
