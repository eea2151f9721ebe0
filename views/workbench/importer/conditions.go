package importer

import (
	"fmt"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// always and never are conditions that need no text.
var always, never = term{}, term{text: "0 = 1", looseness: comparison}

func both(x, y term) term {
	switch {
	case x == always || y == never:
		return y
	case y == always || x == never:
		return x
	}
	return term{text: x.within(conjunction) + " AND " + y.within(conjunction), looseness: conjunction}
}

func either(x, y term) term {
	switch {
	case x == never || y == always:
		return y
	case y == never || x == always:
		return x
	}
	return term{text: x.text + " OR " + y.text, looseness: disjunction}
}

func not(x term) term { return term{text: "NOT " + x.within(tight), looseness: comparison} }

func (b *branch) condition(e logictext.Expr) term {
	switch e := e.(type) {
	case *logictext.Unary:
		x := b.condition(e.X)
		if x.lookedUp {
			b.differs("NOT makes a test of text hold where its lookup fails, and on z/OS it does not")
		}
		return not(x)
	case *logictext.Call:
		function := string(e.Function)
		if e.Negated {
			function = strings.Replace(function, "IS", "ISNOT", 1)
		}
		if e.Function == logictext.IsFound {
			_, lookup := b.lookup(e.Args[0].(*logictext.Name))
			return term{text: function + "(" + lookup + ")"}
		}
		x := b.term(e.Args[0])
		return term{text: function + "(" + x.text + ")", lookedUp: x.lookedUp}
	}
	switch e := e.(*logictext.Binary); e.Op.Operation() {
	case views.OpAnd:
		return both(b.condition(e.X), b.condition(e.Y))
	case views.OpOr:
		return either(b.condition(e.X), b.condition(e.Y))
	case views.OpCompare:
		x, y := b.comparable(b.term(e.X), b.term(e.Y), e.Op)
		return term{text: fmt.Sprint(x.text, " ", e.Op, " ", y.text), looseness: comparison}
	default:
		return b.matching(b.textual(e.X), e.Op, b.textual(e.Y))
	}
}

// comparable brings two terms to one kind, as z/OS does.
func (b *branch) comparable(x, y term, op logictext.Operator) (term, term) {
	if x.code != "" && y.code != "" {
		windowed := (x.code.Parts()&y.code.Parts())&value.PartCentury == 0
		switch {
		case x.kind == date && y.kind == date && windowed && op != logictext.Equal && op != logictext.NotEqual:
			b.differs("dates without a century are ordered as if 51 came first and 50 last, and z/OS starts at 00")
		case x.kind == date && y.kind == date && x.code.Parts() != y.code.Parts() && (x.constant || y.constant):
			b.differs("dates of different precision are compared at the coarser one")
		case x.kind == date && y.kind == date:
		case x.code != y.code:
			b.fail("a pass file cannot compare dates stored as %s and %s", x.code, y.code)
		}
		return x, y
	}
	x, y = x.undated(), y.undated()
	switch {
	case x.kind == y.kind:
	case x.kind == text && !x.constant && y.constant:
		y = y.quoted()
	case y.kind == text && !y.constant && x.constant:
		x = x.quoted()
	case x.kind != date && y.kind != date && !strings.Contains(x.text+y.text, `"\x`):
		x, y = b.numeric(x), b.numeric(y)
	}
	return x, y
}

func (b *branch) matching(whole term, op logictext.Operator, part term) term {
	test := term{text: fmt.Sprint(whole.text, " ", op, " ", part.text), looseness: comparison, lookedUp: whole.lookedUp || part.lookedUp}
	switch {
	case op == logictext.EndsWith:
		// A pass file's ENDS_WITH would pass over trailing blanks.
		test.text = whole.part(whole.length-part.length+1, part.length).text + " = " + part.text
	case op == logictext.Contains && (!part.constant || strings.HasSuffix(part.text, ` "`)):
		b.differs("CONTAINS passes over trailing blanks, and z/OS counts them")
	}
	return test
}

// filter is the condition under which a record gets past some statements of an
// extract filter. In one that says SELECT, it is that of reaching a SELECT.
func (b *branch) filter(program []logictext.Statement, selecting bool) term {
	result, join := always, both
	if selecting {
		result, join = never, either
	}
	for _, statement := range program {
		switch s := statement.(type) {
		case *logictext.If:
			c := b.condition(s.Condition)
			then := b.filter(s.Then, selecting)
			otherwise := b.filter(s.Else, selecting)
			switch {
			case then == always:
				result = join(result, either(c, otherwise))
			case otherwise == always:
				result = join(result, either(not(c), then))
			default:
				result = join(result, either(both(c, then), both(not(c), otherwise)))
			}
		case *logictext.Select:
			result = join(result, b.selection(s))
		default:
			b.fail("a pass file cannot WRITE from a filter")
		}
	}
	return result
}

func (b *branch) selection(s *logictext.Select) term {
	switch {
	case s.Condition == nil && s.Skip:
		return never
	case s.Condition == nil:
		return always
	case s.Skip:
		return not(b.condition(s.Condition))
	}
	return b.condition(s.Condition)
}
