package workbench

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/value/zos"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

func (s *scope) condition(e logictext.Expr) *views.Expr { return s.test(e, false) }

// test lowers a condition, or if not is set its opposite.
func (s *scope) test(e logictext.Expr, not bool) *views.Expr {
	var holds *views.Expr
	switch e := e.(type) {
	case *logictext.Unary:
		return s.test(e.X, !not)
	case *logictext.Call:
		if not = not != e.Negated; e.Function != logictext.IsFound {
			return whereFound(s.classTest(e), not)
		}
		holds = s.found(e.Args[0].(*logictext.Name))
	case *logictext.Binary:
		switch e.Op.Operation() {
		case views.OpAnd:
			holds = views.And(s.condition(e.X), s.condition(e.Y))
		case views.OpOr:
			holds = views.Or(s.condition(e.X), s.condition(e.Y))
		case views.OpCompare:
			holds = s.compare(s.operand(e.X), e.Op.Relation(), s.operand(e.Y))
		default:
			return whereFound(s.match(e), not)
		}
	}
	if not {
		return views.Not(holds)
	}
	return holds
}

// whereFound is a test or its opposite, which are both false if a lookup in the test fails.
func whereFound(test *views.Expr, not bool) *views.Expr {
	if !not {
		return test
	}
	opposite := views.Not(test)
	for _, join := range lookupsOf(test) {
		opposite = views.And(views.Found(join), opposite)
	}
	return opposite
}

func (s *scope) classTest(e *logictext.Call) *views.Expr {
	x := s.operand(e.Args[0])
	switch {
	case x.form != item:
		if x.form != broken {
			s.refuse(x.at, "", "%s needs a field or a column", e.Function)
		}
		return views.Truth(false)
	case e.Function == logictext.IsSpaces:
		return views.IsFilled(x.bytes(), zos.Charset.Blank())
	case e.Function == logictext.IsNull:
		return views.IsFilled(x.bytes(), 0)
	case x.isText():
		return views.IsNumeric(x.bytes(), textFormat(x.format.Length))
	case x.format.Usage != value.Zoned && !s.readsAsNumber(x.format, x.at):
		return views.Truth(false)
	}
	routine := s.rules.IsNumeric(x.format)
	s.differs(x.at, routine.Defect)
	return s.apply(routine, x.bytes())
}

func (s *scope) match(e *logictext.Binary) *views.Expr {
	whole, part := s.textual(e.X, string(e.Op)), s.textual(e.Y, string(e.Op))
	switch {
	case whole.form == broken || part.form == broken:
		return views.Truth(false)
	case part.format.Length > whole.format.Length:
		s.refuse(e.Position(), "", "the text after %s has %d bytes, and the text before it only %d", e.Op, part.format.Length, whole.format.Length)
		return views.Truth(false)
	case e.Op == logictext.Contains:
		return views.Match(views.OpContains, whole.bytes(), part.bytes())
	case whole.form == literal || e.Op == logictext.BeginsWith:
		return views.Match(e.Op.Operation(), whole.bytes(), part.bytes())
	}
	return views.Compare(whole.read(whole.format.Length-part.format.Length, part.format.Length), views.Equal, part.bytes())
}

func mirrored(relation views.Relation) views.Relation {
	return relation&views.Equal | relation&views.Less<<2 | relation&views.Greater>>2
}

func (s *scope) compare(x operand, relation views.Relation, y operand) *views.Expr {
	switch {
	case x.form == broken || y.form == broken:
		return views.Truth(false)
	case x.form == result || y.form == result:
		return s.compareNumbers(x, relation, y)
	case x.form != item && y.form != item:
		return s.compareConstants(x, relation, y)
	case x.form != item:
		return s.compare(y, mirrored(relation), x)
	case y.form == item:
		return s.compareItems(x, relation, y)
	case y.form == moment:
		return s.compareWithMoment(x, relation, y)
	case y.form == numeral && x.isText():
		s.warn(y.at, "<ZONED> before the field compares its value", "text is compared with the characters of %s, not with its value", spelling(y.number))
		y = literalOf(s.encode(spelling(y.number), y.at), y.at)
	}
	if y = y.filled(x.format.Length); x.isText() || y.hex {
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
	if needed := len(value.Trim(y.text, zos.Charset.Blank())); needed > length {
		if s.differs(y.at, fmt.Sprintf("z/OS cuts the string to the %d bytes that it is compared with", length)); !s.settings.Mainframe {
			length = needed
		}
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
		s.differs(x.at, fmt.Sprintf("z/OS compares %d bytes of both sides, although the right one has %d", length, y.format.Length))
		if s.settings.Mainframe {
			return views.Compare(x.bytes(), relation, y.read(0, length))
		}
	}
	length := max(x.format.Length, y.format.Length)
	return views.Compare(x.fitted(length), relation, y.fitted(length))
}

// compareConstants decides a comparison at once. z/OS compares even numbers as text.
func (s *scope) compareConstants(x operand, relation views.Relation, y operand) *views.Expr {
	text := func(o, other operand) []byte {
		switch {
		case o.form == numeral:
			return s.encode(spelling(o.number), o.at)
		case o.form == moment && other.form != moment:
			return s.spelled(o, o.format.Date)
		case o.form == moment:
			layout, _ := s.rules.CommonLayout(o.format.Date, other.format.Date)
			return s.spelled(o, cmp.Or(layout, dayLayout))
		}
		return o.filled(max(len(o.text), len(other.text))).text
	}
	a, b := text(x, y), text(y, x)
	length := max(len(a), len(b))
	holds := relation.Holds(bytes.Compare(padded(a, length), padded(b, length)))
	if x.form == numeral && y.form == numeral {
		order, _ := value.NumberOf(x.number.Int, x.number.Type.Scale).Cmp(value.NumberOf(y.number.Int, y.number.Type.Scale))
		if relation.Holds(order) != holds {
			s.differs(x.at, "z/OS compares two constants as text")
			holds = holds == s.settings.Mainframe
		}
	}
	return views.Truth(holds)
}
