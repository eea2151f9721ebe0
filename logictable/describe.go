package logictable

import (
	"cmp"
	"fmt"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// describe returns the operand for a value that needs no rows. It looks through
// conversions and defaults to what the value comes from, and takes the first name on the way.
func (m *emitter) describe(e *views.Expr) Operand {
	operand := Operand{Source: Event, Value: m.lower(e).value}
	for origin := e; origin != nil; origin = comesFrom(origin) {
		operand.Label = cmp.Or(operand.Label, origin.Name)
		var unnamed string
		switch origin.Op {
		case views.OpConstant, views.OpEmpty, views.OpFault:
			operand.Source, unnamed = Constant, constantLabel(origin)
		case views.OpColumn:
			operand.Source, unnamed = Column, fmt.Sprint("COL.", origin.Column+1)
		case views.OpLookup:
			operand.Source, unnamed = LookedUp, origin.Join.Lookup+"."+origin.Args[0].Name
		case views.OpPrior:
			operand.Source = Prior
		case views.OpConcat:
			operand.Source, operand.Label = Accumulator, "joined pieces"
		case views.OpCarry:
		default:
			continue
		}
		operand.Label = cmp.Or(operand.Label, unnamed)
		break
	}
	return operand
}

// comesFrom returns the argument that a value is made of, or nil if it has none.
func comesFrom(e *views.Expr) *views.Expr {
	switch {
	case e.Op == views.OpChoose && e.Args[0].Op == views.OpIsEmpty:
		return e.Args[2] // a field with a default
	case e.Op == views.OpChoose:
		return e.Args[1]
	case len(e.Args) > 0:
		return e.Args[0]
	}
	return nil
}

// callNote names the function of a call, with its first few settings.
func callNote(e *views.Expr) string {
	const shown = 3
	if e.Op == views.OpExtreme {
		return map[views.Relation]string{views.Less: "LEAST", views.Greater: "GREATEST"}[e.Relation]
	}
	note := e.Function
	for _, setting := range e.Settings[:min(len(e.Settings), shown)] {
		note += " " + constantLabel(setting)
	}
	if len(e.Settings) > shown {
		note += fmt.Sprintf(" and %d more", len(e.Settings)-shown)
	}
	return note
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
