package passfile

import (
	"strings"
	"unicode/utf8"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// condition lowers an expression that the parser has found to be a condition.
func (s *scope) condition(tree logictext.Expr) *views.Expr {
	switch e := tree.(type) {
	case *logictext.Name:
		return s.conditionName(e)
	case *logictext.Unary:
		if x := s.condition(e.X); x != nil {
			return views.Not(x)
		}
	case *logictext.Call:
		return s.test(e)
	case *logictext.Test:
		return s.wordTest(e)
	case *logictext.Binary:
		return s.binaryCondition(e)
	}
	return nil
}

func (s *scope) binaryCondition(e *logictext.Binary) *views.Expr {
	switch op := e.Op.Operation(); op {
	case views.OpAnd, views.OpOr:
		// On its left, an ISFOUND keeps the records whose lookup fails from the test. On its right, it decides their outcome all the same.
		x, y := s.guardedBy(e.Y, op == views.OpAnd).condition(e.X), s.condition(e.Y)
		switch {
		case x == nil || y == nil:
		case op == views.OpAnd:
			return views.And(x, y)
		default:
			return views.Or(x, y)
		}
	case views.OpCompare:
		if y, x, done := s.againstPattern(e.Y, e.X); done {
			return s.compared(e.Position(), x, e.Op.Relation(), y)
		}
		return s.comparison(e.Position(), s.value(e.X), e.X, e.Op.Relation(), e.Y)
	default:
		whole, part := s.characters(e.X), s.characters(e.Y)
		if whole == nil || part == nil {
			return nil
		}
		if op == views.OpEndsWith && part.Op == views.OpConstant {
			part = storedText(value.Trim(part.Text, part.Type.Charset.Blank()), part.Type.Charset, s.collation)
		}
		return s.testOf(views.Match(op, whole, part).Placed(e.Position()), whole, part)
	}
	return nil
}

// comparison lowers a comparison whose first side, x, has been lowered from its tree already.
func (s *scope) comparison(at views.Position, x *views.Expr, tree logictext.Expr, relation views.Relation, other logictext.Expr) *views.Expr {
	x, y := s.comparands(at, x, tree, other)
	return s.compared(at, x, relation, y)
}

func (s *scope) compared(at views.Position, x *views.Expr, relation views.Relation, y *views.Expr) *views.Expr {
	if x == nil || y == nil {
		return nil
	}
	s.checkFit(at, relation, x, y)
	return s.testOf(views.Compare(x, relation, y).Placed(at), x, y)
}

// checkFit warns of a test for a constant that is too long for its field. On z/OS the constant would be cut.
func (s *scope) checkFit(at views.Position, relation views.Relation, field, constant *views.Expr) {
	if relation != views.Equal && relation != views.NotEqual {
		return
	}
	if field.Op != views.OpDecode || field.Type.Kind != value.KindText || field.Type.Width == 0 || constant.Op != views.OpConstant {
		return
	}
	if text := strings.TrimRight(spell(constant), " "); utf8.RuneCountInString(text) > field.Type.Width {
		s.warnf(at, "%s has at most %d characters, so it never equals %q", field.Name, field.Type.Width, text)
	}
}

// conditionName lowers a name that stands alone as a condition, which only a level-88 name can.
func (s *scope) conditionName(n *logictext.Name) *views.Expr {
	r, isField := s.reading(n)
	if r.field != nil && r.field.condition != nil {
		condition := r.field.condition
		r.field = r.field.group
		r.format = r.field.format
		r.bare = n.Lookup == "" && s.readsBare(r.field)
		return s.testOf(r.holds(condition), r.bytes())
	}
	if r.field != nil || !isField && s.name(n) != nil {
		s.errorf(n.Position(), "%s is a value, not a condition", n).Hint = "compare it with something"
	}
	return nil
}

// comparands lowers the other side of a comparison with x, and brings the two to one kind.
func (s *scope) comparands(at views.Position, x *views.Expr, tree, other logictext.Expr) (_, y *views.Expr) {
	if x, y, done := s.againstPattern(tree, other); done {
		return x, y
	}
	y = s.value(other)
	if x == nil || y == nil {
		return nil, nil
	}
	if y.Type.Kind == value.KindDate {
		x, y = s.againstDate(x, tree, y)
	} else if x.Type.Kind == value.KindDate {
		y, x = s.againstDate(y, other, x)
	}
	if x == nil || y == nil {
		return nil, nil
	}
	if !canCompare(x.Type, y.Type) {
		s.errorf(at, "cannot compare %s with %s", describe(x), describe(y)).Hint = mismatchHint(x, y)
		return nil, nil
	}
	if x.Type.Kind == value.KindDate {
		grain := coarser(x.Type.Grain, y.Type.Grain)
		return regrain(x, grain), regrain(y, grain)
	}
	return x, y
}

// againstPattern lowers a field that is compared with a hex string or with ALL, which stand for its bytes.
// It is not done if the comparison is of another sort.
func (s *scope) againstPattern(field, pattern logictext.Expr) (x, y *views.Expr, done bool) {
	written, _ := pattern.(*logictext.String)
	if call, isCall := pattern.(*logictext.Call); isCall && call.Function == logictext.All {
		written = call.Args[0].(*logictext.String)
	} else if written == nil || !written.Hex {
		return nil, nil, false
	}
	r, isField := s.reading(field)
	if !r.hasBytes() || r.format.Length == 0 {
		return nil, nil, isField && r.field == nil
	}
	y, isAll := s.filled(pattern, r.format.Length)
	if !isAll {
		y = s.text(written, 1)
	}
	if y == nil {
		return nil, nil, true
	}
	if !written.Hex {
		r.file.relyOnCharset()
		y = inCharset(y, r.format.Charset)
	}
	return r.bytes(), paddedBytes(y.Text, r.format.Length, r.format.Charset), true
}

// againstDate brings a value and the date that it is compared with to one kind, if it can.
// A number is compared with the date's digits, so that a zero in it is no fault.
func (s *scope) againstDate(x *views.Expr, tree logictext.Expr, date *views.Expr) (_, _ *views.Expr) {
	if _, isField := s.reading(tree); !isField || !hasDigitsOf(x.Type, date.Type.Grain) {
		return s.asDate(x, tree, date.Type.Grain), date
	}
	if date.Op == views.OpConstant {
		return x, views.Number(date.Int, 0)
	}
	return x, views.Retype(date, value.Type{Kind: value.KindNumber, Digits: len(date.Type.Grain.Layout())})
}

// hasDigitsOf reports whether a number is as long as dates of that grain, and no others.
// A packed number has a digit to spare, and a fullword two.
func hasDigitsOf(t value.Type, grain value.Grain) bool {
	spare := t.Digits - len(grain.Layout())
	return grain.Spelled() && t.Kind == value.KindNumber && t.Scale == 0 && (spare == 0 || spare == 1 || spare == 2 && grain == value.Day)
}

func mismatchHint(x, y *views.Expr) string {
	if x.Op == views.OpConstant || y.Type.Kind == value.KindDate {
		x, y = y, x
	}
	switch {
	case x.Type.Kind == value.KindDate && y.Op == views.OpDivide:
		return "write a date as 2026-01-31"
	case x.Type.Kind == value.KindDate:
		return dateHint
	case y.Op == views.OpConstant && y.Type.Kind == value.KindText:
		return "write a number without quotes"
	case y.Op == views.OpConstant:
		return "write text in double quotes, with any leading zeros that the file has"
	}
	return "if the field holds numbers, give it a type and its decimals"
}
