package workbench

import (
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// constantCell is the bytes that a numeral, a literal or a moment gives a column, or nil.
func (s *scope) constantCell(x operand, to value.Format, output zos.Output) *views.Expr {
	switch {
	case x.form == moment && to.Date != "":
		return s.momentCell(x, to, output)
	case x.form == moment && to.Usage == value.Text:
		x = s.asLiteral(x, x.format.Date)
	case x.form == moment:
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

// faultyConstant is a converted constant, which is a fault for any record that uses it if the conversion lost something.
func (s *scope) faultyConstant(stored []byte, fault zos.Fault, at views.Position) *views.Expr {
	if fault == "" {
		return constant(stored)
	}
	s.warn(at, "under strict rules the first record that uses it stops the run", "%s", fault)
	return s.ruled(views.Fault(constant(stored), string(fault))).Placed(at)
}

// holds refuses a numeral that has more digits than a column, counting its decimals.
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

// momentCell is the bytes that a moment gives a dated column.
func (s *scope) momentCell(x operand, to value.Format, output zos.Output) *views.Expr {
	impossible := s.overshoots(x, to.Date)
	stored, fault := s.rules.Assign(momentFormat, to, output).Once(x.text)
	if fault == zos.InvalidDate && !impossible {
		fault = "" // it is what the logic asked for, such as 99999999 for no end
	}
	return s.faultyConstant(stored, fault, x.at)
}
