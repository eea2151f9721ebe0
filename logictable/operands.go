package logictable

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/views"
)

var arithmeticFunctions = map[views.Op]*Function{
	views.OpAdd: fnAdd, views.OpSubtract: fnSubtract, views.OpMultiply: fnMultiply, views.OpDivide: fnDivide,
}

// newOperand emits the rows of a value, without looking for an earlier emission of it.
func (m *emitter) newOperand(e *views.Expr, failed *label) Operand {
	switch e.Op {
	case views.OpLookup:
		if !m.here.found.has(m.join(e.Join)) {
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
		operands := []Operand{m.operand(e.Args[0], failed), m.operand(e.Args[1], failed)}
		result := m.accumulator(e)
		m.emit(&Row{Function: fnSpan, Operands: operands, Value: result.Value, note: "-> " + result.Label})
		return result
	case views.OpCall, views.OpExtreme:
		var operands []Operand
		for _, arg := range e.Args {
			operands = append(operands, m.operand(arg, failed))
		}
		result := m.accumulator(e)
		m.emit(&Row{Function: fnCall, Operands: operands, Value: result.Value, note: callNote(e) + " -> " + result.Label})
		return result
	case views.OpChoose, views.OpOtherwise:
		result := m.accumulator(e)
		m.branches(e, failed, func(operand Operand) {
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

// branches does the work of alternatives, without looking for an earlier emission.
func (m *emitter) branches(e *views.Expr, failed *label, store func(Operand)) {
	otherwise, end := new(label), new(label)
	switch {
	case m.rows > maxRows:
		return
	case e.Op == views.OpOtherwise && m.lower(e.Args[0]).found == nil:
		m.branches(e.Args[0], failed, store)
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
		case views.OpLookup, views.OpFound, views.OpAdd, views.OpSubtract, views.OpMultiply, views.OpDivide, views.OpSpan, views.OpCall, views.OpExtreme:
		case views.OpSlice:
			rowless = !m.needsRows(e.Args[0])
		case views.OpColumn, views.OpPrior, views.OpCarry, views.OpInherited:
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
