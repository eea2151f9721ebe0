package logictext

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/onepass/onepass/views"
)

// Conditions and values are parsed by the same rules, and told apart afterwards.
// That way an opening parenthesis, which can start either, needs no backtracking.

func (p *parser) value() Expr {
	p.operators = 0
	return mustBeValue(p.expression(orLevel))
}

func (p *parser) condition() Expr {
	p.operators = 0
	return p.mustBeCondition(p.expression(orLevel))
}

// levelOf is the level of the operator at the root of an expression.
func levelOf(e Expr) level {
	switch e := e.(type) {
	case *Binary:
		return binaryOperators[e.Op].level
	case *Unary:
		if e.Op == Not {
			return notLevel
		}
	case *Test:
		return testLevel
	case *Call:
		if functions[e.Function].test {
			return testLevel
		}
	}
	return signLevel
}

func mustBeValue(e Expr) Expr {
	if levelOf(e) <= testLevel {
		fail(e.Position(), "expected a value, found a condition", "join comparisons with AND or OR; choose between values with IF")
	}
	return e
}

func (p *parser) mustBeCondition(e Expr) Expr {
	if _, isName := e.(*Name); levelOf(e) > testLevel && (!isName || p.Dialect != PassFile) {
		p.unexpected("a comparison", wordOperators...)
	}
	return e
}

// expression parses operators that bind at least as tightly as the given level.
func (p *parser) expression(loosest level) Expr {
	x := p.prefixed()
	for {
		if loosest <= testLevel && p.atTest() {
			p.countOperator()
			x = p.test(x)
			continue
		}
		op := Operator(p.key)
		level := binaryOperators[op].level
		if level < loosest {
			return x
		}
		p.countOperator()
		check := mustBeValue
		if level < notLevel {
			check = p.mustBeCondition
		}
		check(x)
		at := p.advance().at
		y := check(p.expression(level + 1))
		if op == Concatenate && (isArithmetic(x) || isArithmetic(y)) {
			fail(at, "& does not mix with arithmetic", "")
		}
		x = &Binary{place{at}, op, x, y}
	}
}

func (p *parser) countOperator() {
	p.operators++
	if p.operators > maxOperators {
		fail(p.at, fmt.Sprintf("an expression has more than %d operators", maxOperators), "a lookup can replace a long list")
	}
}

func isArithmetic(e Expr) bool { return levelOf(e) == sumLevel || levelOf(e) == productLevel }

// prefixed parses an operand, with the NOT or the signs before it.
func (p *parser) prefixed() Expr {
	op := Operator(p.key)
	if op != Not && op != Add && op != Subtract {
		return p.primary()
	}
	defer p.nest()()
	at := place{p.advance().at}
	if op == Not {
		return &Unary{at, op, p.mustBeCondition(p.expression(notLevel))}
	}
	return &Unary{at, op, mustBeValue(p.prefixed())}
}

func (p *parser) primary() Expr {
	at := place{p.at}
	switch {
	case p.kind == numberToken:
		return &Number{at, p.advance().text}
	case p.kind == columnToken:
		return p.columnRef()
	case p.is("("):
		defer p.nest()()
		p.advance()
		x := p.expression(orLevel)
		p.expect(")")
		return x
	case p.Dialect == Workbench && p.context >= FormatCalculation:
		p.unexpected("COL.n or a number")
	case p.kind == stringToken || p.kind == hexToken:
		t := p.advance()
		return &String{at, t.text, t.kind == hexToken}
	case p.kind == dateToken:
		return &Date{place: at, Text: p.advance().text}
	case p.kind == castToken:
		return p.cast()
	case p.is("{"):
		return p.bracedField()
	case p.kind == wordToken && !slices.Contains(reserved, p.key):
		return p.word(p.Dialect == PassFile)
	}
	p.unexpected("a value")
	return nil
}

func (p *parser) columnRef() *ColumnRef {
	t := p.advance()
	ref := &ColumnRef{place{t.at}, wholeNumber(t)}
	if ref.Number == 0 {
		fail(t.at, "there is no COL.0", "columns count from 1")
	}
	return ref
}

func (p *parser) casts() Casts {
	var casts Casts
	for p.kind == castToken {
		t := p.advance()
		name := strings.ToUpper(t.text)
		if usage, known := castUsages[name]; known {
			casts.Usage = &usage
		} else if name == "NODTF" {
			casts.NoDate = true
		} else {
			fail(t.at, "unknown cast <"+t.text+">", views.DidYouMean(name, slices.Sorted(maps.Keys(castUsages))))
		}
	}
	return casts
}

func (p *parser) cast() Expr {
	defer p.nest()()
	c := &Cast{place: place{p.at}}
	c.Casts = p.casts()
	c.X = p.primary()
	switch x := c.X.(type) {
	case *Name, *ColumnRef:
		return c
	case *Call:
		if x.Function == Current || x.Function == Prior {
			return c
		}
	}
	fail(c.at, "a cast must stand before a field or a column", "")
	return nil
}
