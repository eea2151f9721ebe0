package extract

import (
	"slices"

	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// lookback is a node whose value comes from earlier records: PRIOR, a carried field, or a column's last value.
// Within a batch it copies from row to row, and between batches it keeps the value in a state.
// A prior or carried value is worked out for every record, whether or not a view needs it.
type lookback struct {
	node, source *compute.Node
	state        *state
	// latest is the row of source that the next batch starts from, or -1.
	latest int
	// checkHeaders is set if the value depends on a header. It gives a fault to the rows whose header is unreadable.
	checkHeaders func(*worker, *vector.Mask)
	// stores are the rows that assign a column, in their order.
	stores []*step
}

func (m *machine) bindLookback(n *compute.Node) {
	for _, e := range n.Expr.Args {
		n.Args = append(n.Args, m.graph.Node(e))
	}
	r := &lookback{node: n, source: n.Args[len(n.Args)-1], state: m.worker.stateOf(m.set, n.Expr), latest: -1}
	m.lookbacks = append(m.lookbacks, r)
	n.Vector = vector.New(n.Column)
	if n.Column.Kind == value.KindBytes && !n.Column.Optional {
		n.Vector.Fixed = n.Column.Width
	}
	switch n.Expr.Op {
	case views.OpPrior:
		n.Run = r.prior
		if looksBack(r.source.Expr) {
			r.checkHeaders = r.checkPriorHeaders
		}
	case views.OpCarry:
		n.Run = r.carry
		m.bindTracker(r)
	default:
		n.Run = r.lastValue
	}
}

// bindStore tells the lookback of a column's last value about a row that assigns the column.
func (m *machine) bindStore(s *step) {
	node := m.graph.Node(s.row.Keeps)
	r := m.lookbacks[slices.IndexFunc(m.lookbacks, func(r *lookback) bool { return r.node == node })]
	r.stores = append(r.stores, s)
}

// begin works out a prior or carried value for a batch. Its node does not run if no
// record is live, so the row of the batch before is forgotten here.
func (r *lookback) begin(w *worker, live *vector.Mask) {
	if r.node.Expr.Op == views.OpColumn {
		return
	}
	r.latest = -1
	r.node.Need(live)
	if r.checkHeaders != nil {
		r.checkHeaders(w, live)
	}
}

// recall gives a row the value that the last batch left, or its own value if there is none.
func (r *lookback) recall(row int) {
	if r.state.now.set {
		r.node.Vector.CopyRow(row, r.state.now.Vector, 0)
	} else {
		r.node.Vector.CopyRow(row, r.source.Vector, row)
	}
}

// prior gives each row the value of the row before. A partition's first record is its own prior.
func (r *lookback) prior(rows *vector.Mask) {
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
func (r *lookback) carry(rows *vector.Mask) {
	v, carried, previous := r.node.Vector, &r.node.Args[0].Holds, -1
	for row := range rows.All() {
		switch {
		case carried.Has(row):
			v.CopyRow(row, r.source.Vector, row)
			r.latest = row
		case previous < 0 && r.state.now.set:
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
func (r *lookback) repeat(row, earlier int) {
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

// lastValue gives each row the value that an earlier record last stored in the column.
// All the stores of the batch have run by now, unless the batch is one record.
func (r *lookback) lastValue(rows *vector.Mask) {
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
func (r *lookback) stored() (rows vector.Mask) {
	for _, s := range r.stores {
		if s.block.reached {
			rows.Add(s.block.rows)
		}
	}
	return rows
}

// storedIn returns the vector of the last value that one of those records assigned.
func (r *lookback) storedIn(row int) *vector.Vector {
	for _, s := range slices.Backward(r.stores[1:]) {
		if s.block.reached && s.block.rows.Has(row) {
			return s.node.Vector
		}
	}
	return r.stores[0].node.Vector
}

// saveStates stores the values that the next batch will look back at.
func (m *machine) saveStates() {
	for _, r := range m.lookbacks {
		if r.latest >= 0 {
			r.state.now.store(r.source.Vector, r.latest)
		} else if stored := r.stored(); stored.Any() {
			last := stored.Last()
			r.state.now.store(r.storedIn(last), last)
		}
	}
}

// state holds one value from batch to batch: the prior record, a carried header, or a column's last value.
type state struct {
	column      vector.Column
	now, before stateValue
	// undoable is set if a rejected record's change is rolled back. It is not set for a carried value:
	// the details under a bad header must fail with that header, and not take the header before it.
	undoable bool
	// spansPartitions is set for a view that reads a pipe, which runs on from one partition into the next.
	spansPartitions bool
}

type stateValue struct {
	// Row 0 of the vector is the value, if set.
	*vector.Vector
	set bool
	// unreadableHeader is the number of an unreadable record that may be the value's header, or 0. See headerTracker.
	unreadableHeader logictable.Position
}

func (c *stateValue) store(from *vector.Vector, row int) {
	c.Reset()
	c.CopyRow(0, from, row)
	c.set = true
}

func (c *stateValue) copyFrom(other stateValue) {
	c.unreadableHeader = other.unreadableHeader
	c.set = other.set
	if c.set {
		c.store(other.Vector, 0)
	}
}

// blank returns room for another value of the state's type.
func (c *state) blank() stateValue { return stateValue{Vector: vector.New(c.column)} }

type stateKey struct {
	set  *logictable.Set
	expr *views.Expr
}

// stateOf returns the state behind an expression that looks back. A worker's machines for one set all share it.
func (w *worker) stateOf(set *logictable.Set, e *views.Expr) *state {
	key := stateKey{set, e}
	if w.states[key] == nil {
		c := &state{column: vector.Column{Type: e.Type}, undoable: e.Op != views.OpCarry, spansPartitions: set.File.Pipe != nil && !set.File.Token}
		c.now, c.before = c.blank(), c.blank()
		w.states[key] = c
	}
	return w.states[key]
}

// resetStates empties the cross-record state at the start of a unit.
func (w *worker) resetStates() {
	for _, c := range w.states {
		c.now.set = c.now.set && c.spansPartitions
		c.now.unreadableHeader = 0
	}
}

// checkpoint saves the cross-record state, and rollBack restores it.
func (w *worker) checkpoint() {
	for _, c := range w.states {
		c.before.copyFrom(c.now)
	}
}

func (w *worker) rollBack() {
	for _, c := range w.states {
		if c.undoable {
			c.now.copyFrom(c.before)
		}
	}
}
