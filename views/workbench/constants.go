package workbench

import (
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// constantCell is the bytes that a numeral, a literal or a date function gives a column, or nil.
func (s *scope) constantCell(x operand, to value.Format, output zos.Output) *views.Expr {
	switch {
	case x.form == dateFunction && to.Date != "":
		return s.dateFunctionCell(x, to, output)
	case x.form == dateFunction && to.Usage == value.Text:
		x = s.asLiteral(x, x.format.Date)
	case x.form == dateFunction:
		x = s.asNumeral(x)
	}
	switch {
	case x.form == numeral && s.holds(to, x):
		stored, fault := s.rules.NumberConstant(x.number.Int, x.number.Type.Scale, to, output)
		return s.faultyConstant(stored, fault, x.at)
	case x.form == numeral || x.form == broken:
		return nil
	case to.Usage != value.Text && !x.hex:
		s.refuseString(x)
		return nil
	case x.trimmedLength() > to.Length:
		s.warn(x.at, "", "the string is cut to the column's %d bytes", to.Length)
	}
	return x.fitted(to.Length)
}

func (s *scope) refuseString(x operand) {
	s.refuse(x.at, "write a number without quotes", "a string cannot be assigned to a numeric column")
}

// faultyConstant returns a converted constant. If the conversion had a fault, each record that uses the constant gets that fault.
func (s *scope) faultyConstant(stored []byte, fault zos.Fault, at views.Position) *views.Expr {
	if fault == "" {
		return constant(stored)
	}
	s.warn(at, "under strict rules the first record that uses it stops the run", "%s", fault)
	return s.withFaultRule(views.Fault(constant(stored), string(fault))).Placed(at)
}

// holds reports whether a column has room for a numeral's digits, decimals included. If not, it reports an error.
func (s *scope) holds(to value.Format, x operand) bool {
	text, capacity := spelling(x.number), to.Capacity()
	if to.Usage == value.SortableBinary || to.Usage == value.Binary {
		capacity = value.Format{Usage: value.Binary, Length: to.Length}.Capacity()
	}
	digits := len(strings.TrimLeft(strings.TrimPrefix(text, "-"), "0")) - strings.Count(text, ".")
	if digits > capacity && to.Date == "" {
		s.refuse(x.at, "", "the constant %s has more digits than the column's %d", text, capacity)
		return false
	}
	return true
}

// dateFunctionCell is the bytes that a date function gives a dated column.
func (s *scope) dateFunctionCell(x operand, to value.Format, output zos.Output) *views.Expr {
	impossible := s.showsPastMonthEnd(x, to.Date)
	stored, fault := s.rules.Assign(dateFunctionFormat, to, output).Once(x.text)
	if fault == zos.InvalidDate && !impossible {
		fault = "" // it is what the logic asked for, such as 99999999 for no end
	}
	return s.faultyConstant(stored, fault, x.at)
}
