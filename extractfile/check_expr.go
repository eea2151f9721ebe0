package extractfile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/function"
)

// checkFilter checks a condition that a view may do without.
func checkFilter(v *views.View, e *views.Expr) error {
	if e == nil {
		return nil
	}
	return checkCondition(v, e)
}

func checkCondition(v *views.View, e *views.Expr) error {
	if err := checkExpr(v, e); err != nil {
		return err
	}
	return require(condition(e), "a condition")
}

// checkExpr makes sure that an expression is one for the format phase, and that its types fit together.
func checkExpr(v *views.View, e *views.Expr) error {
	if e == nil {
		return require(false, "a missing expression")
	}
	for _, arg := range slices.Concat(e.Args, e.Settings) {
		if err := checkExpr(v, arg); err != nil {
			return err
		}
	}
	if err := cmp.Or(checkType(e.Type), checkFormat(e.Format)); err != nil {
		return err
	}
	settings := within(e.Offset, widest) && within(e.Length, widest)
	return require(settings && wellTyped(v, e), "an expression ("+constantNames[e.Op]+")")
}

func condition(e *views.Expr) bool { return e.Type.Kind == value.KindCondition }
func number(e *views.Expr) bool    { return e.Type.Kind == value.KindNumber }
func date(e *views.Expr) bool      { return e.Type.Kind == value.KindDate }
func spanned(e *views.Expr) bool {
	return e.Type.Kind == value.KindText || e.Type.Kind == value.KindBytes
}
func anything(*views.Expr) bool { return true }

func numeric(e *views.Expr) bool {
	return number(e) || e.Type.Kind == value.KindReal || e.Type.Kind == value.KindFraction
}

func oneKind(a, b *views.Expr) bool {
	return a.Type.Kind == b.Type.Kind || numeric(a) && numeric(b) || spanned(a) && spanned(b)
}

func wellTyped(v *views.View, e *views.Expr) bool {
	args := e.Args
	// is tests the result, and then each argument.
	is := func(tests ...func(*views.Expr) bool) bool {
		return slices.EqualFunc(append([]*views.Expr{e}, args...), tests, func(x *views.Expr, test func(*views.Expr) bool) bool { return test(x) })
	}
	switch e.Op {
	case views.OpConstant, views.OpEmpty:
		return is(anything) && (e.Type.Width == 0 || len(e.Text) <= e.Type.Width)
	case views.OpColumn:
		return is(anything) && hasColumn(v, e.Column) && (alike(e.Type, v.Columns[e.Column].Type) || v.Host != nil && numeric(e))
	case views.OpAdd, views.OpSubtract, views.OpMultiply, views.OpDivide:
		return is(numeric, numeric, numeric) && alike(e.Type, views.Arithmetic(e.Op, args[0], args[1], e.Precision).Type)
	case views.OpAbs:
		return is(numeric, numeric) && alike(e.Type, views.Abs(args[0]).Type)
	case views.OpRound:
		return is(number, numeric) && within(e.Digits, value.MaxDigits)
	case views.OpCompare:
		return is(condition, anything, anything) && oneKind(args[0], args[1]) && !condition(args[0]) && e.Relation != 0
	case views.OpContains, views.OpBeginsWith, views.OpEndsWith:
		return is(condition, spanned, spanned)
	case views.OpIsFilled:
		return is(condition, spanned)
	case views.OpIsNumeric:
		return is(condition, spanned) && e.Format.Validate() == nil
	case views.OpIsEmpty:
		return is(condition, anything)
	case views.OpAnd, views.OpOr:
		return is(condition, condition, condition)
	case views.OpNot:
		return is(condition, condition)
	case views.OpChoose:
		return is(anything, condition, anything, anything) && oneKind(args[1], args[2]) && alike(e.Type, views.Unify(args[1].Type, args[2].Type))
	case views.OpSubstring, views.OpRight, views.OpPad, views.OpRecode:
		return is(spanned, spanned)
	case views.OpConcat:
		return spanned(e) && len(args) > 0 && !slices.ContainsFunc(args, func(arg *views.Expr) bool { return !spanned(arg) })
	case views.OpRegrain, views.OpLastDay:
		return is(date, date)
	case views.OpRetype:
		whole := func(x *views.Expr) bool { return number(x) || date(x) }
		return is(spanned, spanned) || is(whole, whole)
	case views.OpSpan:
		return is(number, date, date) && e.Unit <= value.Year
	case views.OpDecode:
		return is(anything, spanned) && e.Format.Validate() == nil && e.Format.Length == 0 && alike(e.Type, e.Format.Type())
	case views.OpCall:
		return function.WellFormed(e)
	case views.OpExtreme:
		return is(anything, anything, anything) && oneKind(args[0], args[1]) && !condition(e) && alike(e.Type, views.Unify(args[0].Type, args[1].Type)) &&
			(e.Relation == views.Less || e.Relation == views.Greater)
	case views.OpFault:
		return len(args) > 0 && alike(e.Type, args[0].Type)
	}
	return false
}

// checkOrder makes sure that no calculation needs its own result, however indirectly.
func checkOrder(v *views.View) error {
	const unseen, open, done = 0, 1, 2
	state := make([]uint8, len(v.Columns))
	var settled func(column int) bool
	settled = func(column int) bool {
		if c := &v.Columns[column]; c.Area == views.NotExtracted && state[column] == unseen {
			state[column] = open
			if !slices.ContainsFunc(c.Reads(), func(read int) bool { return !settled(read) }) {
				state[column] = done
			}
		}
		return state[column] != open
	}
	for i, c := range v.Columns {
		if !settled(i) {
			return fmt.Errorf("column %q is calculated from itself", c.Name)
		}
	}
	return nil
}
