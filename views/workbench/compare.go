package workbench

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// compare picks z/OS's rule for a pair of forms.
func (s *scope) compare(x operand, relation views.Relation, y operand) *views.Expr {
	switch {
	case x.form == broken || y.form == broken:
		return views.Truth(false)
	case x.form == result || y.form == result:
		return s.compareNumbers(x, relation, y)
	case x.form != item && y.form != item:
		return s.compareConstants(x, relation, y)
	case x.form != item:
		return s.compare(y, relation.Mirrored(), x)
	case y.form == item:
		return s.compareItems(x, relation, y)
	case y.form == dateFunction:
		return s.compareWithDateFunction(x, relation, y)
	case y.form == numeral && x.isText():
		s.warn(y.at, "<ZONED> before the field compares its digits as a whole number", "text is compared with the characters of %s, not with its value", spelling(y.number))
		y = literalOf(s.encode(spelling(y.number), y.at), y.at)
	}
	y = y.filled(x.format.Length)
	if x.isText() || y.hex {
		return s.compareWithString(x, relation, y)
	}
	number := s.number(y)
	if number == nil {
		return views.Truth(false)
	}
	return s.compareNumbers(x, relation, operand{form: numeral, number: s.cut(number, x.format.Decimals, y.at)})
}

func (s *scope) compareNumbers(x operand, relation views.Relation, y operand) *views.Expr {
	a, b := s.number(x), s.number(y)
	if a == nil || b == nil {
		return views.Truth(false)
	}
	return views.Compare(a, relation, b)
}

func (s *scope) compareWithString(x operand, relation views.Relation, y operand) *views.Expr {
	length := x.format.Length
	if y.trimmedLength() > length && !s.repeatsDefect(y.at, fmt.Sprintf("z/OS cuts the string to the %d bytes that it is compared with", length)) {
		length = y.trimmedLength()
	}
	return views.Compare(x.fitted(length), relation, y.fitted(length))
}

func (s *scope) compareItems(x operand, relation views.Relation, y operand) *views.Expr {
	switch {
	case x.format.Date != "" && y.format.Date != "":
		if holds := s.compareDates(x, relation, y); holds != nil {
			return holds
		}
	case x.format.Date != y.format.Date:
		s.warn(x.at, "z/OS refuses to load this", "only one side has a date code, which is ignored")
	}
	if !x.isText() || !y.isText() {
		return s.compareNumbers(x, relation, y)
	}
	if length := x.format.Length; length != y.format.Length && x.pieces == nil && y.pieces == nil {
		if s.repeatsDefect(x.at, fmt.Sprintf("z/OS compares %d bytes of both sides, although the right one has %d", length, y.format.Length)) {
			return views.Compare(x.bytes(), relation, y.read(0, length))
		}
	}
	length := max(x.format.Length, y.format.Length)
	return views.Compare(x.fitted(length), relation, y.fitted(length))
}

// compareDates compares two items that both have a date code. It returns nil
// where the stored values are to be compared, as if there were no codes.
func (s *scope) compareDates(x operand, relation views.Relation, y operand) *views.Expr {
	a, b := x.format, y.format
	if a.Date == b.Date && a.Usage == b.Usage {
		if !orders(relation) || zos.StoredInOrder(a.Date) {
			return nil
		}
		if s.repeatsDefect(x.at, fmt.Sprintf("z/OS compares dates stored as %s by their bytes, which are not in date order", a.Date)) {
			return nil
		}
	}
	layout, defect := s.rules.CommonLayout(a.Date, b.Date)
	s.warnOfDefect(x.at, defect)
	if layout == "" && defect != "" {
		return views.Truth(relation&views.Equal != 0) // z/OS compares no part of two times
	}
	if layout == "" {
		s.refuse(x.at, "", "dates stored as %s and %s have no part in common to compare", a.Date, b.Date)
		return views.Truth(false)
	}
	return views.Compare(s.dateNumber(x, layout), relation, s.dateNumber(y, layout))
}

// compareWithDateFunction compares an item with a date function.
func (s *scope) compareWithDateFunction(x operand, relation views.Relation, y operand) *views.Expr {
	layout := x.format.Date
	if layout == "" {
		return s.compare(x, relation, s.asLiteral(y, y.format.Date))
	}
	if !zos.Assignable(y.format.Date, layout) {
		s.warn(y.at, "", "a date stored as %s is compared with one that has only %s", layout, y.format.Date)
	}
	if order := zos.OrderLayout(layout); orders(relation) && order != layout {
		return views.Compare(s.dateNumber(x, order), relation, s.number(s.asLiteral(y, order)))
	}
	// The date function takes the item's layout, and the two are compared in the item's type.
	x.format.Date, y = "", s.asLiteral(y, layout)
	if x.isText() {
		y = literalOf(padded(y.text, x.format.Length), y.at)
	}
	return s.compare(x, relation, y)
}

// orders reports whether a relation asks more than whether its sides are equal.
func orders(relation views.Relation) bool {
	return relation != views.Equal && relation != views.NotEqual
}

// compareConstants decides a comparison at once. z/OS compares even numbers as text.
func (s *scope) compareConstants(x operand, relation views.Relation, y operand) *views.Expr {
	text := func(o, other operand) []byte {
		switch {
		case o.form == numeral:
			return s.encode(spelling(o.number), o.at)
		case o.form == dateFunction && other.form != dateFunction:
			return s.asLiteral(o, o.format.Date).text
		case o.form == dateFunction:
			layout, _ := s.rules.CommonLayout(o.format.Date, other.format.Date)
			return s.asLiteral(o, cmp.Or(layout, dayLayout)).text
		}
		return o.filled(max(len(o.text), len(other.text))).text
	}
	a, b := text(x, y), text(y, x)
	length := max(len(a), len(b))
	holds := relation.Holds(bytes.Compare(padded(a, length), padded(b, length)))
	if x.form == numeral && y.form == numeral {
		order, _ := value.NumberOf(x.number.Int, x.number.Type.Scale).Cmp(value.NumberOf(y.number.Int, y.number.Type.Scale))
		if byValue := relation.Holds(order); byValue != holds && !s.repeatsDefect(x.at, "z/OS compares two constants as text") {
			holds = byValue
		}
	}
	return views.Truth(holds)
}
