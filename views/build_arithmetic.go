package views

import "github.com/onepass/onepass/value"

// Arithmetic applies OpAdd, OpSubtract, OpMultiply or OpDivide to numbers,
// reals or fractions. A quotient is a fraction, and so is whatever has a real
// or a fraction as an operand. In the extract phase, an empty operand and a
// division by zero are faults.
func Arithmetic(op Op, a, b *Expr, precision value.Precision) *Expr {
	x, y := a.Type, b.Type
	t := value.Type{Kind: value.KindNumber}
	switch {
	case op == OpDivide || x.Kind != value.KindNumber || y.Kind != value.KindNumber:
		t.Kind = value.KindFraction
	case op == OpMultiply:
		t.Scale, t.Digits = x.Scale+y.Scale, x.Digits+y.Digits
	default:
		t.Scale = max(x.Scale, y.Scale)
		t.Digits = max(x.Digits-x.Scale, y.Digits-y.Scale) + 1 + t.Scale
	}
	if t.Scale > value.MaxDigits {
		t = value.Type{Kind: value.KindFraction}
	}
	t.Digits = min(t.Digits, value.MaxDigits)
	return &Expr{Op: op, Type: t, Args: []*Expr{a, b}, Precision: precision}
}

// Abs is the magnitude of a number, real or fraction.
func Abs(x *Expr) *Expr {
	t := x.Type
	if t.Kind == value.KindReal {
		t = value.Type{Kind: value.KindFraction}
	}
	return derive(OpAbs, t, x)
}

// Round makes a number with that scale of a number, real or fraction. A result
// of more than the given digits is a fault, which if tolerated keeps the low
// ones. Infinity and not-a-number become zero.
func Round(x *Expr, scale, digits int, rounding value.Rounding) *Expr {
	t := value.Type{Kind: value.KindNumber, Scale: scale, Digits: digits}
	if from := x.Type; from.Kind == value.KindNumber && from.Digits < value.MaxDigits {
		needed := from.Digits - from.Scale + scale
		if scale < from.Scale {
			needed++ // for the carry
		}
		t.Digits = min(digits, max(needed, 1))
	}
	e := derive(OpRound, t, x)
	e.Digits, e.Rounding = digits, rounding
	return e
}

// Regrain gives a date another grain, dropping parts or adding the first month, day and hour.
func Regrain(x *Expr, grain value.Grain) *Expr {
	if x.Type.Grain == grain {
		return x
	}
	return derive(OpRegrain, value.Type{Kind: value.KindDate, Grain: grain}, x)
}

// LastDay is the last day of a month or a year, and the day of any finer date.
func LastDay(x *Expr) *Expr {
	e := Regrain(x, value.Day)
	if x.Type.Grain == value.Month || x.Type.Grain == value.Year {
		e.Op = OpLastDay
	}
	return e
}

// Retype is x under another type, unchanged: text as bytes, bytes as text, or a date as its digits.
func Retype(x *Expr, t value.Type) *Expr { return derive(OpRetype, t, x) }

// Span is the days, months or years from one date of grain Day to another. Months
// and years are the difference of their numbers, whatever the day.
func Span(unit value.Grain, from, to *Expr) *Expr {
	const digits = 7 // of the days in 9,999 years
	e := derive(OpSpan, value.Type{Kind: value.KindNumber, Digits: digits}, from, to)
	e.Unit = unit
	return e
}
