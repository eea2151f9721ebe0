package host

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// record is one row of a batch.
type record struct {
	columns []*vector.Vector
	row     int
}

func (r record) bytes(column int) []byte { return r.columns[column].Bytes(r.row) }

// accumulator is what files and reports do alike with their records: load them,
// calculate, filter, and gather the innermost groups.
type accumulator struct {
	*layout
	faults *faults
	// current is the last record loaded, and loaded its accumulators.
	current record
	loaded  *totals
	// entries says whether that record has a CT value.
	entries bool
	group   *totals
	// kept holds the current record once its batch has gone.
	kept []*vector.Vector
	// inherited has, in a DTMRG view, the last bytes of each DT column that were not blank.
	inherited [][]byte
	// uncalculated has the accumulators of a group's first record as they came.
	uncalculated []amount
	// filtered counts the rows that the filter left out.
	filtered int64
}

func newAccumulator(l *layout) *accumulator {
	a := &accumulator{
		layout: l, loaded: newTotals(len(l.Columns), nil), group: newTotals(len(l.Columns), l.rules(true)),
		uncalculated: make([]amount, len(l.Columns)),
	}
	a.faults = &faults{layout: l, record: &a.current}
	if l.InheritBlanks {
		a.inherited = make([][]byte, len(l.Columns))
	}
	return a
}

// load makes a record the current one, and fills its accumulators.
func (a *accumulator) load(r record) {
	a.current, a.entries = r, false
	for _, column := range a.accumulators {
		a.loaded.running[column] = amount{}
		if c, v := &a.view.Columns[column], r.columns[column]; c.Area == views.CT && !v.Empty.Has(r.row) {
			a.loaded.running[column] = amount{digits: v.Int(r.row), scale: int32(c.Type.Scale)}
			a.entries = true
		}
	}
	for column, held := range a.inherited {
		if a.view.Columns[column].Area != views.DT {
			continue
		}
		// z/OS lets a group inherit from the one before it.
		if text := r.bytes(column); len(value.Trim(text, blank)) > 0 || held == nil || a.group.members == 0 && !a.Mainframe {
			a.inherited[column] = append(held[:0], text...)
		}
	}
}

// keep copies the current record, whose batch is about to go.
func (a *accumulator) keep() {
	if a.kept == nil {
		for _, c := range a.view.Columns {
			a.kept = append(a.kept, vector.New(vector.Column{Type: c.Type}))
		}
	}
	for column, v := range a.kept {
		v.Reset()
		v.CopyRow(0, a.current.columns[column], a.current.row)
	}
	a.current = record{columns: a.kept}
}

// takeDetail loads and calculates a record of a detail view, and reports whether the filter keeps it.
func (a *accumulator) takeDetail(r record) bool {
	a.load(r)
	if !a.entries && a.Mainframe && a.Media != views.HostReport {
		return true // z/OS skips its logic for a record with no calculated area
	}
	a.loaded.calculate(a.layout, a.calculated)
	return a.passes(a.loaded)
}

// takeMember adds a record to the open group of a summary view.
func (a *accumulator) takeMember(r record) {
	a.load(r)
	opening := a.group.members == 0 && a.Mainframe
	if opening && a.Media != views.HostReport {
		copy(a.uncalculated, a.loaded.running)
	}
	a.loaded.calculate(a.layout, a.calculated)
	a.group.add(a.loaded)
	if !opening {
		return
	}
	// z/OS starts a file's extremes before the calculations, and a report's greatest at zero.
	for _, r := range a.group.rules {
		if r.pick == greatest || r.pick == least && a.Media != views.HostReport {
			a.group.offer(r, a.uncalculated[r.column], false)
		}
	}
}

// closeGroup calculates on the totals of a summary's open group, and reports whether the filter keeps it.
func (a *accumulator) closeGroup() bool {
	a.group.calculate(a.layout, a.atBreak)
	return a.passes(a.group)
}

// passes runs the format filter, and counts what it leaves out.
func (a *accumulator) passes(t *totals) bool {
	if a.Filter == nil {
		return true
	}
	l := logic{row: t.running}
	kept := l.holds(a.Filter)
	if l.undivided {
		a.faults.note(theFilter, dividedByZero, nil)
	}
	if !kept {
		a.filtered++
	}
	return kept
}

// repeat runs calculations again before a column of a row of totals is written, as z/OS does.
func (a *accumulator) repeat(t *totals, columns []int) {
	if a.repeats {
		t.calculate(a.layout, columns)
	}
}
