package workbench

import (
	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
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
		not = not != e.Negated
		if e.Function != logictext.IsFound {
			return s.falseIfNotFound(s.classTest(e), not)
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
			return s.falseIfNotFound(s.match(e), not)
		}
	}
	if not {
		return views.Not(holds)
	}
	return holds
}

// falseIfNotFound returns a test, or its opposite if not is set. Either is false where a lookup in the test fails.
func (s *scope) falseIfNotFound(test *views.Expr, not bool) *views.Expr {
	if !not {
		return test
	}
	return views.Both(s.needs.Met(test.Args...), views.Not(test))
}

// classTest is ISSPACES, ISNULL or ISNUMERIC.
func (s *scope) classTest(e *logictext.Call) *views.Expr {
	x := s.operand(e.Args[0])
	switch {
	case x.form != item:
		if x.form != broken {
			s.refuse(x.at, "", "%s needs a field or a column", e.Function)
		}
		return views.Truth(false)
	case e.Function == logictext.IsSpaces:
		return views.IsFilled(x.bytes(), zos.Blank)
	case e.Function == logictext.IsNull:
		return views.IsFilled(x.bytes(), 0)
	case x.isText():
		return views.IsNumeric(x.bytes(), textFormat(x.format.Length))
	case x.format.Usage != value.Zoned && !s.readsAsNumber(x.format, x.at):
		return views.Truth(false)
	}
	routine := s.rules.IsNumeric(x.format)
	s.warnOfDefect(x.at, routine.Defect)
	return s.apply(routine, x.bytes())
}

// match is CONTAINS, BEGINS_WITH or ENDS_WITH, which count trailing blanks.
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
