package logictable

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
)

var relationNames = map[views.Relation]string{
	views.Equal: "EQ", views.NotEqual: "NE", views.Less: "LT", views.LessOrEqual: "LE", views.Greater: "GT", views.GreaterOrEqual: "GE",
}

// condition emits the rows that send each record to one of two labels. AND, OR and NOT only arrange targets.
func (m *emitter) condition(e *views.Expr, yes, no *label) {
	if m.rows > maxRows {
		return
	}
	row, next := new(Row), new(label)
	switch e.Op {
	case views.OpNot:
		m.condition(e.Args[0], no, yes)
		return
	case views.OpAnd, views.OpOr:
		if e.Op == views.OpAnd {
			m.condition(e.Args[0], next, no)
		} else {
			m.condition(e.Args[0], yes, next)
		}
		m.place(next)
		m.condition(e.Args[1], yes, no)
		return
	case views.OpFound:
		m.search(e.Join, yes, no)
		return
	case views.OpCompare:
		row.Function, row.note = fnCompare, relationNames[e.Relation]
	case views.OpBeginsWith:
		row.Function, row.note = fnCompare, "BW"
	case views.OpEndsWith:
		row.Function, row.note = fnCompare, "EW"
	case views.OpContains:
		row.Function, row.note = fnContains, "CONTAINS"
	case views.OpIsFilled:
		if row.Function = map[int]*Function{0x00: fnNull, 0xFF: fnHigh}[e.Index]; row.Function == nil {
			row.Function = fnSpaces
		}
	case views.OpIsNumeric:
		row.Function = fnNumeric
	case views.OpIsEmpty:
		row.Function = fnEmpty
	case views.OpUnmatched:
		row.Function, row.note = fnUnmatched, e.Join.Lookup
	default:
		if row.Function = fnHolds; e.Routine != nil {
			row.note = e.Routine.Label
		}
	}
	for _, arg := range e.Args {
		row.Operands = append(row.Operands, m.operand(arg, no))
	}
	if len(row.Operands) < row.Function.Operands {
		row.Operands = []Operand{m.describe(e)}
	}
	row.Value = m.lower(e).value
	m.branch(row, yes, no)
}

// search emits a join. The rows after JOIN run only for records that no earlier row has joined.
func (m *emitter) search(j *views.Join, found, failed *label) {
	join := m.join(j)
	note := fmt.Sprintf("%d %s", join.ID, join.Lookup)
	m.branch(&Row{Function: fnJoin, Join: join, Value: join.Found, note: note}, found, failed)
	for i, part := range joinParts(j, join.Table) {
		function := fnKey
		if part == j.Record {
			break
		}
		if i >= len(j.Keys) {
			if function = fnKeyIn; part == j.AsOf && i == len(j.Keys) {
				function = fnKeyDate
			}
		}
		operand := m.operand(part, failed)
		m.emit(&Row{Function: function, Operands: []Operand{operand}, Value: operand.Value})
	}
	row := &Row{Function: fnSearch, Join: join, Value: join.Found, note: note}
	if j.Record != nil || j.Table.Merged {
		row.Function = fnSearchMerged
	}
	m.branch(row, found, failed)
}

var arithmeticFunctions = map[views.Op]*Function{
	views.OpAdd: fnAdd, views.OpSubtract: fnSubtract, views.OpMultiply: fnMultiply, views.OpDivide: fnDivide,
}

// operand emits the joins and the arithmetic that a value needs. A record whose join fails goes to the label.
func (m *emitter) operand(e *views.Expr, failed *label) Operand {
	if !m.needsRows(e) || m.rows > maxRows {
		return m.describe(e)
	}
	switch e.Op {
	case views.OpLookup:
		if !slices.Contains(m.here.found, m.join(e.Join)) {
			found := new(label)
			m.search(e.Join, found, failed)
			m.place(found)
		}
		return m.describe(e)
	case views.OpAdd, views.OpSubtract, views.OpMultiply, views.OpDivide:
		left, right := m.operand(e.Args[0], failed), m.operand(e.Args[1], failed)
		result := m.accumulator(e)
		m.emit(&Row{Function: fnSet, Operands: []Operand{left}, Value: left.Value, note: "-> " + result.Label})
		m.emit(&Row{Function: arithmeticFunctions[e.Op], Operands: []Operand{right}, Value: result.Value, note: "-> " + result.Label})
		return result
	case views.OpSpan:
		operands, result := []Operand{m.operand(e.Args[0], failed), m.operand(e.Args[1], failed)}, m.accumulator(e)
		m.emit(&Row{Function: fnSpan, Operands: operands, Value: result.Value, note: "-> " + result.Label})
		return result
	case views.OpChoose, views.OpOtherwise:
		result := m.accumulator(e)
		m.alternatives(e, failed, func(operand Operand) {
			m.emit(&Row{Function: fnSet, Operands: []Operand{operand}, Value: result.Value, note: "-> " + result.Label})
		})
		return result
	}
	var first Operand
	for i, arg := range e.Args {
		if operand := m.operand(arg, failed); i == 0 {
			first = operand
		}
	}
	if first.Source == Accumulator {
		return Operand{Accumulator, first.Label, m.lower(e).value}
	}
	return m.describe(e)
}

// alternatives emits a branch for each way that a value can come about, and has store end each branch.
func (m *emitter) alternatives(e *views.Expr, failed *label, store func(Operand)) {
	otherwise, end := new(label), new(label)
	switch {
	case m.rows > maxRows:
		return
	case e.Op == views.OpOtherwise && m.lower(e.Args[0]).found == nil:
		m.alternatives(e.Args[0], failed, store)
		return
	case e.Op == views.OpOtherwise:
		m.alternatives(e.Args[0], otherwise, store)
	case e.Op == views.OpChoose && (e.Name == "" || m.needsRows(e)):
		then := new(label)
		m.condition(e.Args[0], then, otherwise)
		m.place(then)
		m.alternatives(e.Args[1], failed, store)
	default:
		store(m.operand(e, failed))
		return
	}
	m.jump(end)
	m.place(otherwise)
	m.alternatives(e.Args[len(e.Args)-1], failed, store)
	m.place(end)
}

// needsRows reports whether a value has a join or arithmetic in it. Reading a
// field, however it is laid out, is part of the row that uses it.
func (m *emitter) needsRows(e *views.Expr) bool {
	rowless, known := m.rowless[e]
	if !known {
		switch e.Op {
		case views.OpLookup, views.OpFound, views.OpAdd, views.OpSubtract, views.OpMultiply, views.OpDivide, views.OpSpan:
		case views.OpSlice:
			rowless = !m.needsRows(e.Args[0])
		case views.OpColumn, views.OpPrior, views.OpCarry:
			rowless = true
		default:
			rowless = !slices.ContainsFunc(e.Args, m.needsRows)
		}
		m.rowless[e] = rowless
	}
	return !rowless
}

func (m *emitter) accumulator(e *views.Expr) Operand {
	m.accumulators++
	return Operand{Accumulator, fmt.Sprint("g", m.accumulators), m.lower(e).value}
}

// describe names a value by where it comes from.
func (m *emitter) describe(e *views.Expr) Operand {
	operand, origin := Operand{Source: Event, Value: m.lower(e).value}, e
	for {
		if operand.Label == "" {
			operand.Label = origin.Name
		}
		switch origin.Op {
		case views.OpConstant, views.OpEmpty, views.OpFault:
			if operand.Source = Constant; operand.Label == "" {
				operand.Label = constantLabel(origin)
			}
		case views.OpColumn:
			if operand.Source = Column; operand.Label == "" {
				operand.Label = fmt.Sprint("COL.", origin.Index+1)
			}
		case views.OpLookup:
			if operand.Source = LookedUp; operand.Label == "" {
				operand.Label = origin.Join.Lookup + "." + origin.Args[0].Name
			}
		case views.OpPrior:
			operand.Source = Prior
		case views.OpConcat:
			operand.Source, operand.Label = Accumulator, "joined pieces"
		case views.OpChoose:
			if next := origin.Args[1]; origin.Args[0].Op != views.OpIsEmpty {
				origin = next
			} else {
				origin = origin.Args[2] // a field with a default
			}
			continue
		case views.OpCarry:
		default:
			if len(origin.Args) > 0 {
				origin = origin.Args[0]
				continue
			}
		}
		return operand
	}
}

func constantLabel(e *views.Expr) string {
	switch {
	case e.Op == views.OpFault && e.OnFault == views.Fail:
		return "(stops the run)"
	case e.Op == views.OpFault:
		return constantLabel(e.Args[0])
	case e.Op == views.OpEmpty:
		return "(empty)"
	case e.Type.Kind == value.KindCondition:
		return fmt.Sprint(!e.Int.IsZero())
	}
	return e.Type.Show(e.Int, e.Text)
}
