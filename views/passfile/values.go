package passfile

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// value lowers an expression that the parser has found to be a value.
func (s *scope) value(tree logictext.Expr) *views.Expr {
	if r, isField := s.reading(tree); isField {
		return s.read(r, tree)
	}
	switch e := tree.(type) {
	case *logictext.Name:
		if s.isCall(e) {
			return s.call(e.AsCall())
		}
		return s.name(e)
	case *logictext.Case:
		return s.choice(e)
	case *logictext.Number:
		n, scale, err := value.ParseDecimal(e.Text)
		if err != nil {
			s.errorf(e.Position(), "%s: %v", e.Text, err)
			return nil
		}
		return views.Number(n, scale)
	case *logictext.String:
		return s.text(e, 1)
	case *logictext.Date:
		return s.dateConstant(e)
	case *logictext.Clock:
		return s.clock(e)
	case *logictext.ColumnRef:
		return s.columnRef(e)
	case *logictext.Cast:
		s.errorf(e.Position(), "a cast needs a field that is stored in the record")
	case *logictext.Unary:
		return s.signed(e)
	case *logictext.Binary:
		if e.Op == logictext.Concatenate {
			return s.concatenation(e)
		}
		x, y := s.number(e.X), s.number(e.Y)
		if x != nil && y != nil {
			return s.arithmetic(e.Op.Operation(), x, y).Placed(e.Position())
		}
	case *logictext.Call:
		return s.call(e)
	}
	return nil
}

func (s *scope) read(r reading, tree logictext.Expr) *views.Expr {
	switch {
	case r.field == nil:
		return nil
	case r.field.condition != nil:
		s.errorf(tree.Position(), "%s is a level-88 condition, not a value", r.field.label()).Hint = "test it alone, as in IF " + r.field.label() + " THEN"
		return nil
	}
	return r.value()
}

// text lowers a string, repeated. The bytes of a hex string are in the file's charset.
func (s *scope) text(e *logictext.String, times int) *views.Expr {
	if times > maxTextLength || len(e.Text)*times > maxTextLength {
		s.errorf(e.Position(), "a text constant has at most %d bytes", maxTextLength)
		return nil
	}
	charset := value.UTF8
	if e.Hex && s.file != nil {
		charset = s.file.framing.Charset
	}
	return storedText([]byte(strings.Repeat(e.Text, times)), charset, s.collation)
}

func (s *scope) columnRef(e *logictext.ColumnRef) *views.Expr {
	if s.view == nil {
		s.errorf(e.Position(), "COL.%d needs a view", e.Number)
		return nil
	}
	columns := s.view.columns.all
	if e.Number > len(columns) {
		s.errorf(e.Position(), "there is no COL.%d: the view has %d columns", e.Number, len(columns))
		return nil
	}
	switch c := columns[e.Number-1]; {
	case s.file == nil:
		return s.view.finished(c, e.Position())
	case e.Number > s.view.extracted || c.Area == views.NotExtracted:
		s.errorf(e.Position(), "COL.%d has no value yet", e.Number).Hint = "a column's logic can read the columns before it, except those that calculate"
	case !c.bad:
		s.view.readsColumns = true
		return s.view.asRead(c, views.ColumnValue(c.index, c.Type))
	}
	return nil
}

func (s *scope) signed(e *logictext.Unary) *views.Expr {
	x := s.number(e.X)
	switch {
	case x == nil || e.Op == logictext.Add:
		return x
	case x.Op == views.OpConstant:
		return views.Number(x.Int.Neg(), x.Type.Scale)
	}
	return s.arithmetic(views.OpSubtract, views.Integer(0), x).Placed(e.Position())
}

// arithmetic on finished rows gives empty where that on a record is a fault: of an empty operand, and in a division by zero.
func (s *scope) arithmetic(op views.Op, x, y *views.Expr) *views.Expr {
	result := views.Arithmetic(op, x, y, value.Exact)
	result.Type.Optional = s.file == nil && (op == views.OpDivide || x.Type.Optional || y.Type.Optional)
	return result
}

// number lowers an operand that must be a number.
func (s *scope) number(tree logictext.Expr) *views.Expr {
	x := s.value(tree)
	if x == nil || isNumeric(x.Type) {
		return x
	}
	hint := "& joins text; if the field holds numbers, give it a type and its decimals"
	if x.Type.Kind == value.KindDate {
		hint = "DAYSBETWEEN(a, b) counts days, and ADDDAYS(a, n) adds them"
	}
	s.errorf(tree.Position(), "expected a number, found %s", describe(x)).Hint = hint
	return nil
}

// characters lowers an operand that must be text.
func (s *scope) characters(tree logictext.Expr) *views.Expr {
	x := s.value(tree)
	if x == nil || x.Type.Kind == value.KindText {
		return x
	}
	s.errorf(tree.Position(), "expected text, found %s", describe(x)).Hint = "TEXT(value) spells a number or a date"
	return nil
}

// anyDate lowers an operand that must be a day, a month, a year or a moment.
func (s *scope) anyDate(tree logictext.Expr) *views.Expr {
	x := s.asDate(s.value(tree), tree, value.Day)
	if x != nil && (x.Type.Kind != value.KindDate || x.Type.Grain.Dateless()) {
		s.errorf(tree.Position(), "expected a date, found %s", describe(x)).Hint = dateHint
		return nil
	}
	return x
}

const dateHint = "give the field its layout, as in date: CCYYMMDD"

// asDate returns as a date a constant or a field that can be taken for one, and anything else as it is.
func (s *scope) asDate(x *views.Expr, tree logictext.Expr, grain value.Grain) *views.Expr {
	if x == nil || x.Type.Kind == value.KindDate {
		return x
	}
	if x.Op == views.OpConstant {
		date, err := views.ParseDate(spell(x), grain)
		if err != nil {
			s.errorf(tree.Position(), "%q: %v", spell(x), err)
		}
		return date
	}
	if r, _ := s.reading(tree); r.field != nil && (grain == value.Day || grain.Timed()) {
		if dated, ok := r.asDate(); ok {
			return dated.value()
		}
	}
	return x
}

// concatenation lowers a whole chain of & as one operation. The chain leans left, so its pieces come last first.
func (s *scope) concatenation(e *logictext.Binary) *views.Expr {
	var pieces []*views.Expr
	for {
		pieces = append(pieces, s.characters(e.Y))
		left, chained := e.X.(*logictext.Binary)
		if !chained || left.Op != logictext.Concatenate {
			break
		}
		e = left
	}
	pieces = append(pieces, s.characters(e.X))
	if slices.Contains(pieces, nil) {
		return nil
	}
	slices.Reverse(pieces)
	joined := views.Concat(pieces...)
	if joined.Type.Width > maxTextLength*utf8.UTFMax {
		s.errorf(e.Position(), "joined text has at most %d characters", maxTextLength)
		return nil
	}
	return joined
}

// filled lowers ALL("text") to a length, and reports false for any other expression.
func (s *scope) filled(tree logictext.Expr, length int) (*views.Expr, bool) {
	call, isCall := tree.(*logictext.Call)
	if !isCall || call.Function != logictext.All || length == 0 {
		return nil, false
	}
	pattern := *call.Args[0].(*logictext.String)
	if pattern.Hex {
		pattern.Text = string(fill([]byte(pattern.Text), length))
	} else {
		pattern.Text = string(fill([]rune(pattern.Text), length))
	}
	return s.text(&pattern, 1), true
}
