package logictable

import (
	"math/big"

	"github.com/onepass/onepass/views"
)

// emitter writes the rows of one view for one source.
type emitter struct {
	*compiler
	view *views.View
	// file is the source's.
	file *views.File
	// sequence is the Sequence of the rows being emitted.
	sequence int
	out      []*Row
	// here is what is known of the records that reach the next row.
	here path
	// finished is where a record goes when the view is done with it.
	finished     *label
	accumulators int
	// stores lists the rows that assign each column.
	stores map[int][]*Row
	// emitted has each value's latest emission, and branched the number of rows that its alternatives took. joiningParts caches joining.
	emitted      map[lowered]*emission
	branched     map[lowered]int
	joiningParts map[*views.Expr][]*views.Expr
}

// A path is what is known of every record that can reach a row, by whichever branches.
type path struct {
	// open is false if no record can reach the row.
	open bool
	// found has the joins that have found a record on every way to the row, and so need no further JOIN.
	// made adds those that have been searched in vain, and settled those whose key this view has failed to build.
	found, made, settled joinSet
	// emitted is the latest value that has been worked out on every way to the row.
	emitted *emission
}

func (p path) merge(other path) path {
	switch {
	case !other.open:
		return p
	case !p.open:
		return other
	}
	return path{true, p.found.and(other.found), p.made.and(other.made), p.settled.and(other.settled), common(p.emitted, other.emitted)}
}

// having returns the path of records that have also made some joins.
func (p path) having(made joinSet) path {
	p.made, p.settled = p.made.or(made), p.settled.or(made)
	return p
}

// joinSet has a bit for each join's ID. It is never changed, so copies can share their bits.
type joinSet struct{ bits big.Int }

func (s joinSet) has(j *Join) bool      { return s.bits.Bit(j.ID) != 0 }
func (s joinSet) with(j *Join) joinSet  { return joinSet{*new(big.Int).SetBit(&s.bits, j.ID, 1)} }
func (s joinSet) and(t joinSet) joinSet { return joinSet{*new(big.Int).And(&s.bits, &t.bits)} }
func (s joinSet) or(t joinSet) joinSet  { return joinSet{*new(big.Int).Or(&s.bits, &t.bits)} }

// A label is a place in the rows that earlier rows branch to.
type label struct {
	targets []*int
	path    path
}

func (l *label) add(target *int, from path) {
	l.targets = append(l.targets, target)
	l.path = l.path.merge(from)
}

func (c *compiler) newEmitter(view *views.View, note string) *emitter {
	m := &emitter{compiler: c, view: view, here: path{open: true}, finished: new(label), stores: map[int][]*Row{}}
	m.emitted, m.branched, m.joiningParts = map[lowered]*emission{}, map[lowered]int{}, map[*views.Expr][]*views.Expr{}
	m.emit(&Row{Function: fnNewView, note: note})
	return m
}

func (m *emitter) emit(row *Row) *Row {
	row.View, row.Sequence = m.view, m.sequence
	m.rows++
	if m.rows <= maxRows {
		m.out = append(m.out, row)
	}
	return row
}

// branch emits a row that sends every record to one of two targets.
func (m *emitter) branch(row *Row, yes, no *label) {
	m.emit(row).aim(m.here, yes, no)
	m.here.open = false
}

// aim gives a row its targets. From is what is known of the records that branch.
func (r *Row) aim(from path, yes, no *label) {
	no.add(&r.False, from)
	if r.Join != nil {
		from.found = from.found.with(r.Join)
	}
	yes.add(&r.True, from)
}

func (m *emitter) jump(to *label) { m.branch(&Row{Function: fnGoto}, to, to) }

// place makes the next row the label's.
func (m *emitter) place(l *label) {
	for _, target := range l.targets {
		*target = len(m.out)
	}
	m.here = m.here.merge(l.path)
}
