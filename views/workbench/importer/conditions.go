package importer

import (
	"slices"
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// always and never are the conditions that need no record.
var always, never = term{text: "0 = 0", precedence: comparison}, term{text: "0 = 1", precedence: comparison}

func both(x, y term) term {
	switch {
	case x.text == always.text || y.text == never.text:
		return y
	case y.text == always.text || x.text == never.text:
		return x
	}
	return term{text: x.asOperand(conjunction).text + " AND " + y.asOperand(conjunction).text, precedence: conjunction}
}

func either(x, y term) term {
	switch {
	case x.text == never.text || y.text == always.text:
		return y
	case y.text == never.text || x.text == always.text:
		return x
	}
	return term{text: x.text + " OR " + y.text, precedence: disjunction}
}

func not(x term) term {
	y := derive(unknown, "NOT %s", x.asOperand(primary))
	y.precedence = comparison
	return y
}

func related(x term, op any, y term) term {
	test := derive(unknown, "%s %s %s", x, op, y)
	test.precedence = comparison
	return test
}

// falseIfNotFound is a test that is false where one of its lookups fails, as on z/OS. A pass file would stop there.
func falseIfNotFound(test term) term {
	for _, name := range slices.Backward(test.lookups) {
		test = both(term{text: "ISFOUND(" + name + ")"}, test)
	}
	return test
}

func (b *branch) condition(e logictext.Expr) term { return b.bounded(b.test(e, false)) }

// test rewrites a condition, or its opposite. Where a lookup fails, the opposite of a
// comparison holds, but that of a class test or a match does not.
func (b *branch) test(e logictext.Expr, opposite bool) term {
	var holds term
	switch e := e.(type) {
	case *logictext.Unary:
		return b.test(e.X, !opposite)
	case *logictext.Call:
		opposite = opposite != e.Negated
		if e.Function != logictext.IsFound {
			holds = b.classTest(e)
		} else if l := b.lookup(e.Args[0].(*logictext.Name)); l != nil {
			holds = term{text: "ISFOUND(" + l.name + ")"}
		}
	case *logictext.Binary:
		switch e.Op.Operation() {
		case views.OpAnd:
			holds = both(b.condition(e.X), b.condition(e.Y))
		case views.OpOr:
			holds = either(b.condition(e.X), b.condition(e.Y))
		case views.OpCompare:
			orders := e.Op != logictext.Equal && e.Op != logictext.NotEqual
			x, y := b.comparable(b.term(e.X), b.term(e.Y), orders)
			b.ordersText = b.ordersText || orders && x.kind == text
			holds = falseIfNotFound(related(x, e.Op, y))
		default:
			holds = match(b.textual(e.X), e.Op, b.textual(e.Y))
		}
	}
	if opposite {
		holds = not(holds)
	}
	return falseIfNotFound(holds)
}

// classTest is ISSPACES, ISNULL or ISNUMERIC.
func (b *branch) classTest(e *logictext.Call) term {
	x := undated(b.term(e.Args[0]))
	f := x.format
	switch numeric := e.Function == logictext.IsNumeric; {
	case x.isField:
		if numeric && f.Usage == value.Zoned && !f.Signed { // z/OS then allows no sign.
			x = b.characters(x)
		}
		if numeric && (f.Usage == value.Edited || f.Usage == value.Packed && !f.Signed) {
			b.differs("ISNUMERIC holds for some signs and marks in %s that z/OS refuses", x.text)
		}
		return derive(unknown, "%s(%s)", e.Function, x)
	case numeric && f.Usage != value.Text && x.kind == number && (x.digitsUnknown == "" || f.Signed) && x.origin != nil && x.origin.kind == number:
		b.forbidSign(x)
		return always
	case numeric && f.Usage != value.Zoned && f.Usage != value.Text || numeric && f.Signed:
		b.differs("ISNUMERIC of %s holds, since a view's rows have no bytes to test", x.text)
		return always
	case numeric:
		return related(b.characters(x), "MATCHES", derive(text, `"^[0-9]{%d}$"`, f.Length))
	case e.Function == logictext.IsNull:
		b.differs("ISNULL of %s does not hold, since a view's rows have no bytes to test", x.text)
		return never
	}
	return related(b.characters(x), "=", literal(""))
}

// comparable converts two terms to one kind, by z/OS's rule for their forms. orders is set for <, <=, > and >=.
func (b *branch) comparable(x, y term, orders bool) (term, term) {
	switch {
	case x.kind == unknown || y.kind == unknown:
		return x, y
	case x.form == result || y.form == result || x.isNumeral() && y.isNumeral():
		if x.recurring && y.recurring {
			b.differs("z/OS rounds quotients to 34 digits before it compares them")
		}
		return b.numeric(x), b.numeric(y)
	case x.form != item && y.form != item:
		return b.constantText(x, y), b.constantText(y, x)
	case x.form != item:
		y, x = b.comparable(y, x, orders)
		return x, y
	case y.form == dateFunction:
		return b.withDateFunction(x, y, orders)
	case y.form == item && x.format.Date != "" && y.format.Date != "":
		return b.comparableDates(x, y, orders)
	}
	return b.undatedPair(x, y)
}

// undatedPair brings an item and another value to one kind, whatever their date codes.
func (b *branch) undatedPair(x, y term) (term, term) {
	y = y.filled(x.format.Length)
	switch {
	case y.isHex && x.isField:
		y.text = y.hex()
		return x, y
	case y.isHex && strings.HasSuffix(y.value, "\x00"):
		b.differs("X'00' at the end of %s is padding", x.text)
	case y.isNumeral() && x.isText():
		y = literal(y.value)
	case !y.isHex && (!x.isText() || !y.isText()):
		return b.numeric(x), b.numeric(y)
	}
	return b.characters(x), b.characters(y)
}

// constantText is a constant as z/OS compares it with another: as text.
func (b *branch) constantText(x, other term) term {
	switch {
	case x.form == dateFunction && other.form == dateFunction:
		layout, _ := zos.Rules{}.CommonLayout(x.format.Date, other.format.Date)
		if layout == "" {
			layout = dayLayout
		}
		return b.spell(x, layout)
	case x.form == dateFunction:
		return b.spell(x, x.format.Date)
	case x.isNumeral():
		return literal(x.value)
	}
	return x.filled(max(x.format.Length, other.format.Length))
}

// areLikeDates reports whether a pass file compares two terms as z/OS does. Without a century, z/OS's order starts at 00 and a pass file's at 51.
func areLikeDates(x, y term, orders bool) bool {
	return x.kind == date && y.kind == date && y.text != "" && sameParts(x.format.Date, y.format.Date) && (hasCentury(x.format.Date) || !orders)
}

func (b *branch) comparableDates(x, y term, orders bool) (term, term) {
	switch from := x.format.Date; {
	case areLikeDates(x, y, orders):
		return x, y
	case from == y.format.Date && x.format.Usage == y.format.Usage && (!orders || zos.StoredInOrder(from)):
		return b.undatedPair(x, y)
	}
	layout, _ := zos.Rules{}.CommonLayout(x.format.Date, y.format.Date)
	if layout == "" {
		return b.fail("dates stored as %s and %s have no part in common", x.format.Date, y.format.Date), y
	}
	return b.spell(x, layout), b.spell(y, layout)
}

// withDateFunction compares an item with a date function, which takes the item's layout.
func (b *branch) withDateFunction(x, y term, orders bool) (term, term) {
	switch layout := x.format.Date; {
	case layout == "":
		return b.undatedPair(x, b.spell(y, y.format.Date))
	case areLikeDates(x, y, orders):
		return x, y
	case orders && zos.OrderLayout(layout) != layout:
		return b.spell(x, zos.OrderLayout(layout)), b.spell(y, zos.OrderLayout(layout))
	default:
		return b.undatedPair(x, b.spell(y, layout))
	}
}

// match is CONTAINS, BEGINS_WITH or ENDS_WITH. On z/OS they count trailing blanks, and in a pass file they do not.
func match(whole term, op logictext.Operator, part term) term {
	spare := whole.format.Length - part.format.Length
	switch {
	case op == logictext.EndsWith && spare >= 0:
		return related(whole.part(spare, part.format.Length), "=", part)
	case part.form == constant && !strings.HasSuffix(part.value, " "):
		return related(whole, op, part)
	case op == logictext.BeginsWith:
		return related(whole.part(0, part.format.Length), "=", part)
	}
	// Blanks become a character that EBCDIC lacks, so that the match counts trailing ones.
	visible := func(x term) term { return derive(text, `RPAD(REPLACE(%s, " ", "␣"), %d, "␣")`, x, x.format.Length) }
	return related(visible(whole), op, visible(part))
}
