package host

import (
	"errors"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// logic runs calculations and filters on a row's accumulators.
type logic struct {
	row []amount
	// undivided is set once a division by zero has had a part in a result.
	undivided bool
}

func calculate(e *views.Expr, row []amount) amount {
	l := logic{row: row}
	a := amountOf(l.number(e))
	a.undivided = l.undivided
	return a
}

func (l *logic) number(e *views.Expr) value.Number {
	switch e.Op {
	case views.OpConstant:
		return value.NumberOf(e.Int, e.Type.Scale)
	case views.OpColumn:
		l.undivided = l.undivided || l.row[e.Column].undivided
		return l.row[e.Column].number()
	case views.OpChoose:
		if l.holds(e.Args[0]) {
			return l.number(e.Args[1])
		}
		return l.number(e.Args[2])
	}
	a, b := l.number(e.Args[0]), l.number(e.Args[1])
	switch e.Op {
	case views.OpAdd:
		return a.Add(b, value.Decimal128)
	case views.OpSubtract:
		return a.Sub(b, value.Decimal128)
	case views.OpMultiply:
		return a.Mul(b, value.Decimal128)
	}
	l.undivided = l.undivided || b.IsZero()
	return a.Div(b, value.Decimal128)
}

func (l *logic) holds(e *views.Expr) bool {
	switch e.Op {
	case views.OpConstant:
		return !e.Int.IsZero()
	case views.OpAnd:
		return l.holds(e.Args[0]) && l.holds(e.Args[1])
	case views.OpOr:
		return l.holds(e.Args[0]) || l.holds(e.Args[1])
	case views.OpNot:
		return !l.holds(e.Args[0])
	}
	order, ordered := l.number(e.Args[0]).Cmp(l.number(e.Args[1]))
	if !ordered { // not-a-number
		return e.Relation == views.NotEqual
	}
	return e.Relation.Holds(order)
}

// columnsRead lists the columns that an expression reads, or says what it holds that format logic cannot.
func columnsRead(e *views.Expr) (columns []int, err error) {
	if e == nil {
		return nil, nil
	}
	for part := range e.Parts() {
		switch part.Op {
		case views.OpColumn:
			columns = append(columns, part.Column)
		case views.OpConstant, views.OpChoose, views.OpAdd, views.OpSubtract, views.OpMultiply, views.OpDivide,
			views.OpAnd, views.OpOr, views.OpNot, views.OpCompare:
		default:
			return nil, errors.New("format logic can hold only columns, numbers, arithmetic and comparisons")
		}
	}
	return columns, nil
}
