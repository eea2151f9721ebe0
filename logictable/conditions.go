package logictable

import "github.com/onepass/onepass/views"

// condition emits the rows that send each record to one of two labels. AND, OR and NOT only arrange targets.
func (m *emitter) condition(e *views.Expr, yes, no *label) {
	if m.rows > maxRows {
		return
	}
	next := new(label)
	switch e.Op {
	case views.OpNot:
		m.condition(e.Args[0], no, yes)
	case views.OpAnd:
		m.condition(e.Args[0], next, no)
		m.place(next)
		m.condition(e.Args[1], yes, no)
	case views.OpOr:
		if e.Args[0].Op == views.OpFound && e.Args[1].Op == views.OpFault && m.here.found.has(m.join(e.Args[0].Join)) {
			m.jump(yes) // a MustFind of a join that has found its record
			return
		}
		m.condition(e.Args[0], yes, next)
		m.place(next)
		m.condition(e.Args[1], yes, no)
	case views.OpFound:
		m.search(e.Join, yes, no)
	case views.OpFault:
		m.branch(&Row{Function: fnHolds, Operands: []Operand{m.describe(e)}, Value: m.lower(e).value}, no, no)
	default:
		m.test(e, yes, no)
	}
}

// test emits a condition that is one row.
func (m *emitter) test(e *views.Expr, yes, no *label) {
	row := new(Row)
	row.Function, row.note = testFunction(e)
	for _, arg := range e.Args {
		row.Operands = append(row.Operands, m.operand(arg, no))
	}
	if len(row.Operands) < row.Function.Operands {
		row.Operands = []Operand{m.describe(e)}
	}
	row.Value = m.lower(e).value
	m.branch(row, yes, no)
}

var relationNames = map[views.Relation]string{
	views.Equal: "EQ", views.NotEqual: "NE", views.Less: "LT", views.LessOrEqual: "LE", views.Greater: "GT", views.GreaterOrEqual: "GE",
}

// testFunction returns the function of a test, and what the listing says besides.
func testFunction(e *views.Expr) (_ *Function, note string) {
	switch e.Op {
	case views.OpCompare:
		return fnCompare, relationNames[e.Relation]
	case views.OpBeginsWith:
		return fnCompare, "BW"
	case views.OpEndsWith:
		return fnCompare, "EW"
	case views.OpContains:
		return fnContains, "CONTAINS"
	case views.OpIsFilled:
		switch e.Filler {
		case 0x00:
			return fnNull, ""
		case 0xFF:
			return fnHigh, ""
		}
		return fnSpaces, ""
	case views.OpIsNumeric:
		return fnNumeric, ""
	case views.OpIsEmpty:
		return fnEmpty, ""
	case views.OpCall:
		return fnSuits, callNote(e)
	case views.OpUnmatched:
		return fnUnmatched, e.Join.Lookup
	}
	if e.Routine != nil {
		note = e.Routine.Label
	}
	return fnHolds, note
}
