package logictable

import (
	"slices"

	"github.com/onepass/onepass/views"
)

// repeat emits the call of a write exit. It is an EACH, whose set writes one of the exit's records in each row.
func (m *emitter) repeat(s *views.Repeat) {
	m.sequence = 0
	count := m.required(m.resolve(s.Count(), nil))
	m.operand(count, m.finished)
	m.answer = m.resolve(s.Call, nil)
	note := "record of exit " + s.Call.Exit.Name
	set := &Set{File: m.file, Rows: []*Row{{Function: fnReadEach, note: m.file.Name + ", for each " + note}}}
	each := &Each{Set: set, Level: 1}
	m.emit(&Row{Function: fnEach, Each: each, Value: m.lower(count).value, Call: m.lower(m.answer).value, note: note})

	outer := m.columns
	m.columns = make([]columnState, len(outer))
	for i, column := range outer {
		m.columns[i] = columnState{m.intern(views.Inherited(column.read)), m.intern(views.Inherited(column.written))}
	}
	inner := m.newEmitter(m.view, viewLabel(m.view))
	inner.out[0].Idle = true
	inner.statements(s.Logic)
	inner.place(inner.finished)
	set.append(inner.out)
	m.program.Pipes = append(m.program.Pipes, set)
	for _, e := range set.Expressions() {
		if e.Op == views.OpInherited {
			each.Inherited = append(each.Inherited, e.Args[0])
		}
	}
	for i, column := range m.columns {
		if column.written.Op != views.OpInherited { // a write has emptied the column
			outer[i].written = column.written
		}
	}
	m.columns = outer
}

// callIn returns the call of an exit that gives a lowered record, or nil if no exit gives it.
func callIn(record *views.Expr) *views.Expr {
	if record.Op == views.OpChoose { // under the lookup's where
		record = record.Args[1]
	}
	if record.Op != views.OpExit {
		return nil
	}
	return record
}

// Calls returns the calls of exits that the set's own rows use.
func (s *Set) Calls() []*views.Expr {
	return slices.DeleteFunc(s.Expressions(), func(e *views.Expr) bool { return e.Op != views.OpExit })
}

// KeepsState reports whether the set, or one that runs within it, calls an exit that keeps state.
func (s *Set) KeepsState() bool {
	for set := range s.WithPipes() {
		if slices.ContainsFunc(set.Calls(), func(call *views.Expr) bool { return call.Exit.KeepsState }) {
			return true
		}
	}
	return false
}

// Callers counts the rows at which some record can be the first to make a call. A later row of a
// join does not count if every way to it has made the join. With one caller, a batch calls in record order.
func (s *Set) Callers(call *views.Expr) (callers int) {
	// open marks the rows that a record can reach without having made the call.
	open := make([]bool, len(s.Rows)+1)
	open[0] = true
	viewOpen := false
	for i, row := range s.Rows {
		effect := row.Function.Effect
		if effect == StartsView {
			// A view that has stopped at its limit passes its records straight to the next.
			open[i] = open[i] || viewOpen
			viewOpen = open[i] && row.View != nil && row.View.ExtractLimit > 0
		}
		switch {
		case !open[i]:
		case row.Call == call:
			callers++
		case effect == Reuses && row.Join.Call == call, !effect.Branches():
			open[i+1] = true
		default:
			open[row.True], open[row.False] = true, true
			open[i+1] = open[i+1] || effect == Reuses
		}
	}
	return callers
}
