package logictext

import (
	"fmt"
	"regexp"
	"slices"
)

// This file parses the forms that pass files take from SQL. None of their words is reserved:
// each counts only where no name could stand, so a field may be called in, case or end.

// maxList is the most values between one pair of parentheses.
const maxList = 100_000

var testWords = []string{string(In), string(Between), string(Like), string(Matches)}

// atTest reports whether the token after a value starts the rest of a Test.
func (p *parser) atTest() bool {
	return p.Dialect == PassFile && (p.is("NOT") || slices.Contains(testWords, p.key))
}

// test parses the rest of a Test.
func (p *parser) test(x Expr) Expr {
	t := &Test{place: place{p.at}, X: mustBeValue(x), Negated: p.accept("NOT")}
	if !slices.Contains(testWords, p.key) {
		fail(t.at, "after a value, NOT goes with IN, BETWEEN, LIKE or MATCHES", foreignHints["NOT"])
	}
	operand := func() Expr { return mustBeValue(p.expression(testLevel + 1)) }
	switch t.Op = Operator(p.advance().key); t.Op {
	case In:
		if t.Others = p.list(); t.Others == nil {
			fail(t.at, "IN needs at least one value", "")
		}
	case Between:
		low := operand()
		p.expect("AND")
		t.Others = []Expr{low, operand()}
	default:
		t.Others = []Expr{operand()}
	}
	return t
}

// zeroGroup matches 1,000 and 12,050.5, which nobody means as two values.
var zeroGroup = regexp.MustCompile(`^[1-9]\d?(,\d{3})*,0\d\d\b|^[1-9]\d\d(,\d{3})*,000\b`)

// list parses values in parentheses.
func (p *parser) list() (values []Expr) {
	defer p.nest()()
	p.expect("(")
	for more := !p.is(")"); more; more = p.accept(",") {
		if len(values) == maxList {
			fail(p.at, fmt.Sprintf("a list has at most %d values", maxList), "put them in a file, and look them up")
		}
		const reach = 24
		if number := zeroGroup.FindString(p.Text[p.start:min(p.start+reach, len(p.Text))]); number != "" {
			fail(p.at, number+" looks like one number, but a comma parts values", "leave out thousands marks, or put a blank after the comma")
		}
		value := mustBeValue(p.expression(orLevel))
		if !isLiteral(value) {
			p.countOperator()
		}
		values = append(values, value)
	}
	p.expect(")")
	return values
}

func isLiteral(e Expr) bool {
	switch e := e.(type) {
	case *Number, *Date:
		return true
	case *String:
		return !e.Hex
	case *Unary:
		return isLiteral(e.X)
	}
	return false
}

// afterName are the words that can follow a name.
var afterName = slices.Concat(reserved, wordOperators, testWords, []string{"OF", "COLUMN", "END"})

// startsChoice reports whether the token after the word CASE shows that to be no name.
func (p *parser) startsChoice() bool {
	return p.is("{") || p.kind == columnToken || p.kind == wordToken && !slices.Contains(afterName, p.key)
}

// choice parses the rest of a Case.
func (p *parser) choice(word token) Expr {
	defer p.nest()()
	value := func() Expr { return mustBeValue(p.expression(orLevel)) }
	c, when := &Case{place: place{word.at}}, func() Expr { return p.mustBeCondition(p.expression(orLevel)) }
	if !p.is("WHEN") {
		c.Subject, when = value(), value
	}
	p.expect("WHEN")
	for more := true; more; more = p.accept("WHEN") {
		p.countOperator()
		c.Whens = append(c.Whens, when())
		p.expect("THEN")
		c.Thens = append(c.Thens, value())
	}
	if p.accept("ELSE") {
		c.Else = value()
	}
	if p.kind == endToken {
		fail(c.at, "this CASE has no END", "")
	}
	p.expect("END")
	return c
}
