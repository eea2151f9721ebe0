package workbench

import (
	"fmt"
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// numeral is a numeric constant, without the zeros that end its decimals.
func (v *viewReader) numeral(e *logictext.Number) *views.Expr {
	const mostDigits = 31
	text := e.Text
	if strings.Contains(text, ".") {
		text = strings.TrimRight(text, "0")
	}
	n, scale, err := value.ParseDecimal(text)
	if err != nil || max(n.Digits(), scale) > mostDigits {
		v.refuse(e.Position(), "", "a number can have at most %d digits", mostDigits)
		return views.Integer(1)
	}
	return views.Number(n, scale)
}

// spelling is the text of a numeric constant.
func spelling(number *views.Expr) string {
	return string(value.AppendDecimal(nil, number.Int, number.Type.Scale))
}

// cut returns a constant for a place where z/OS keeps only so many decimals. Only mainframe rules drop the others.
func (v *viewReader) cut(number *views.Expr, decimals int, at views.Position) *views.Expr {
	if number.Type.Scale <= decimals {
		return number
	}
	n, _ := value.Rescale(number.Int, number.Type.Scale, decimals, value.Cut)
	short := views.Number(n, decimals)
	if v.repeatsDefect(at, fmt.Sprintf("z/OS cuts the constant %s to %s", spelling(number), spelling(short))) {
		return short
	}
	return number
}

// inArithmetic is a numeric constant as an operand of arithmetic.
func (v *viewReader) inArithmetic(number *views.Expr, at views.Position) *views.Expr {
	return v.cut(number, zos.CalculatedDecimals, at)
}

func negated(x *views.Expr) *views.Expr {
	if x.Op == views.OpConstant {
		return views.Number(x.Int.Neg(), x.Type.Scale)
	}
	return views.Arithmetic(views.OpSubtract, views.Integer(0), x, value.Decimal128)
}

func (s *scope) signed(e *logictext.Unary) operand {
	x := s.operand(e.X)
	if x.form == dateFunction {
		s.refuse(e.Position(), "an offset goes inside, as in RUNDAY(-1)", "a date cannot have a sign")
		return operand{}
	}
	if x.form != numeral {
		x = operand{form: result, at: x.at, number: s.term(x)}
		if x.number == nil {
			return operand{}
		}
	}
	if e.Op == logictext.Subtract {
		x.number = negated(x.number)
	}
	return x
}

func (s *scope) arithmetic(e *logictext.Binary) operand {
	left := s.operand(e.X)
	x, y := s.term(left), s.term(s.operand(e.Y))
	switch {
	case x == nil || y == nil:
		return operand{}
	case e.Op == logictext.Divide && y.Op == views.OpConstant && y.Int.IsZero():
		s.refuse(e.Position(), "", "division by zero")
		return operand{}
	}
	return operand{form: result, at: left.at, number: s.withFaultRule(views.Arithmetic(e.Op.Operation(), x, y, value.Decimal128)).Placed(e.Position())}
}

// term is an operand of arithmetic, or nil.
func (s *scope) term(x operand) *views.Expr {
	switch {
	case x.form == numeral:
		return s.inArithmetic(x.number, x.at)
	case x.form == filler || x.isText():
		s.refuse(x.at, "give the field its type and decimals in the logical record; <ZONED> before it reads its digits as a whole number", "arithmetic needs a number, and this is text")
		return nil
	}
	return s.number(x)
}

// number is the value of an operand, or nil. Text is read as zoned, and a string as an edited number.
func (s *scope) number(x operand) *views.Expr {
	switch {
	case x.number != nil:
		return x.number
	case x.form == item && s.readsAsNumber(x.format, x.at):
		return s.apply(s.rules.Number(x.format), x.bytes()).Placed(x.at)
	case x.form == dateFunction:
		return s.number(s.asLiteral(x, x.format.Date))
	case x.form == literal || x.form == filler:
		n, scale, err := zos.ParseEdited(x.text)
		if err == nil {
			return views.Number(n, scale)
		}
		s.refuse(x.at, "", "%v", err)
	}
	return nil
}

// asNumeral is a literal or a date function as the number that it spells.
func (s *scope) asNumeral(x operand) operand {
	if number := s.number(x); number != nil {
		return operand{form: numeral, at: x.at, number: number}
	}
	return operand{}
}

// longestNumbers is the most bytes from which z/OS takes a number. An edited one can have any.
var longestNumbers = map[value.Usage]int{
	value.Text: 30, value.Zoned: 32, value.Masked: 32, value.Packed: 16, value.SortablePacked: 16, value.BCD: 16,
	value.Binary: 8, value.SortableBinary: 8,
}

// readsAsNumber refuses a format that z/OS cannot take a number from.
func (s *scope) readsAsNumber(f value.Format, at views.Position) bool {
	if most, limited := longestNumbers[f.Usage]; limited && f.Length > most {
		s.refuse(at, "", "a %s item of %d bytes is too long to be used as a number: the most is %d", f.Usage, f.Length, most)
		return false
	}
	return true
}
