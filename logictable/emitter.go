package logictable

import (
	"slices"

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
	// found lists the joins that have found a record on every way to the row, and so need no further JOIN.
	found []*Join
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
	return path{true, slices.DeleteFunc(slices.Clone(p.found), func(j *Join) bool { return !slices.Contains(other.found, j) }), common(p.emitted, other.emitted)}
}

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

// branch emits a row with two targets. Only after a JOIN can a record also go on to the next row.
func (m *emitter) branch(row *Row, yes, no *label) {
	m.emit(row)
	passed := m.here
	if row.Join != nil {
		passed.found = append(slices.Clip(passed.found), row.Join)
	}
	yes.add(&row.True, passed)
	no.add(&row.False, m.here)
	m.here.open = m.here.open && row.Function.Effect == Reuses
}

func (m *emitter) jump(to *label) { m.branch(&Row{Function: fnGoto}, to, to) }

// place makes the next row the label's.
func (m *emitter) place(l *label) {
	for _, target := range l.targets {
		*target = len(m.out)
	}
	m.here = m.here.merge(l.path)
}
