package passfile

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// test lowers ISFOUND, ISEMPTY and the class tests.
func (s *scope) test(e *logictext.Call) *views.Expr {
	if e.Function == logictext.IsFound {
		return s.found(e)
	}
	var subject, test *views.Expr
	if r, _ := s.reading(e.Args[0]); r.hasBytes() && e.Function != logictext.IsEmpty {
		subject = r.bytes()
		test = s.fieldTest(e, r, subject)
	} else if subject = s.value(e.Args[0]); subject != nil {
		test = s.valueTest(e, subject)
	}
	return s.negatable(test, e.Negated, subject)
}

// fieldTest lowers a class test of a field's stored bytes.
func (s *scope) fieldTest(e *logictext.Call, r reading, stored *views.Expr) *views.Expr {
	if r.join != nil {
		s.tested[r.identity()] = true
		s.testedLate = s.testedLate || r.field.decodedAtLoad
	}
	if e.Function == logictext.IsSpaces || e.Function == logictext.IsNumeric && r.format.Usage != value.Packed {
		r.file.relyOnCharset()
	}
	switch {
	case e.Function == logictext.IsSpaces && r.format.Usage == value.National:
		return views.Compare(r.decoded(), views.Equal, views.Text("", s.collation))
	case e.Function == logictext.IsNull && r.file.record == nil:
		s.warnf(e.Position(), "ISNULL tests for X'00' bytes, which a CSV cell does not have").Hint = "ISEMPTY tests for an empty cell"
	}
	return classTest(e.Function, stored, r.format)
}

func classTest(function logictext.Function, stored *views.Expr, format value.Format) *views.Expr {
	switch function {
	case logictext.IsSpaces:
		return views.IsFilled(stored, format.Charset.Blank())
	case logictext.IsNull:
		return views.IsFilled(stored, 0x00)
	case logictext.IsHighValues:
		return views.IsFilled(stored, 0xFF)
	}
	return views.IsNumeric(stored, format)
}

// valueTest lowers a test of something that has no bytes in the record.
func (s *scope) valueTest(e *logictext.Call, x *views.Expr) *views.Expr {
	isText := x.Type.Kind == value.KindText
	blank := views.Compare(x, views.Equal, views.Text("", s.collation))
	switch {
	case e.Function == logictext.IsEmpty && isText:
		return views.Or(views.IsEmpty(x), blank)
	case e.Function == logictext.IsEmpty:
		return views.IsEmpty(x)
	case e.Function == logictext.IsSpaces && isText:
		return blank
	case isText:
		return classTest(e.Function, asBytes(x), value.Format{Charset: x.Type.Charset})
	}
	s.errorf(e.Position(), "%s tests a stored field or text, not %s", e.Function, describe(x)).Hint = "ISEMPTY tests any value"
	return nil
}

func (s *scope) found(e *logictext.Call) *views.Expr {
	name := e.Args[0].(*logictext.Name)
	if s.file == nil {
		s.errorf(e.Position(), "lookups are made in the extract phase").Hint = "test it in where, or in a hidden column"
		return nil
	}
	l := s.lookups.find(name.Lookup, name.Position())
	if l == nil {
		return nil
	}
	switch join := s.join(l, name); {
	case join == nil:
		return nil
	case e.Negated:
		return views.Not(views.Found(join))
	default:
		return views.Found(join)
	}
}
