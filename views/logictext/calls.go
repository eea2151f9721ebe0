package logictext

import (
	"cmp"
	"slices"
	"strings"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
)

// word parses what starts with a word: a call, or a name if it may go without braces.
// A function's name counts as one only before its arguments, so that a field may share it.
func (p *parser) word(bare bool) Expr {
	word := p.advance()
	function, negated := Function(word.key), false
	if test, found := strings.CutPrefix(word.key, "ISNOT"); found {
		function, negated = Function("IS"+test), true
	}
	signature, isFunction := functions[function]
	clock, isClock := clocks[word.key]
	switch {
	case p.is("{") && signature.operand == aField: // as the GenevaERS manual writes it
		return &Call{place: place{word.at}, Function: function, Args: []Expr{mustBeField(p.bracedField())}}
	case !p.is("("): // a name
	case isClock:
		clock.at = word.at
		return p.clock(&clock)
	case word.key == "DATE":
		return p.date(word)
	case isFunction && (p.Dialect == PassFile || !signature.passFileOnly):
		return p.call(&Call{place: place{word.at}, Function: function, Negated: negated}, word.key+signature.usage)
	case !bare:
		unknownFunction(word)
	}
	if !bare {
		fail(word.at, "expected a value, found "+word.text, "a field is written {"+word.text+"}")
	}
	return p.name(word)
}

func unknownFunction(word token) {
	near := views.DidYouMean(word.text, slices.DeleteFunc(functionNames(), func(name string) bool { return name == word.key }))
	fail(word.at, "unknown function "+word.text, cmp.Or(foreignFunctionHint(word.key), near))
}

// call parses the arguments of a call. The usage is shown if they are too few or too many.
func (p *parser) call(c *Call, usage string) Expr {
	defer p.nest()()
	signature := functions[c.Function]
	separator := func(mark string) {
		if p.is(",") && mark == ")" || p.is(")") && mark == "," {
			fail(p.at, "wrong number of arguments", "write "+usage)
		}
		p.expect(mark)
	}
	p.expect("(")
	for i := range signature.operands {
		if i > 0 {
			separator(",")
		}
		c.Args = append(c.Args, p.argument(signature.operand))
	}
	for range signature.counts {
		separator(",")
		c.Counts = append(c.Counts, p.whole())
	}
	separator(")")
	return c
}

func (p *parser) argument(form operand) Expr {
	switch form {
	case aField:
		return mustBeField(p.primary())
	case aString:
		if p.kind != stringToken && p.kind != hexToken {
			p.unexpected("text in double quotes")
		}
		return p.primary()
	case aLookup:
		return p.lookup()
	}
	return mustBeValue(p.expression(orLevel))
}

func mustBeField(e Expr) Expr {
	if name, isName := e.(*Name); !isName || name.Lookup != "" {
		fail(e.Position(), "expected a field of the record", "")
	}
	return e
}

func (p *parser) date(word token) Expr {
	p.expect("(")
	d := &Date{place: place{word.at}, Text: p.take(stringToken, `a date in double quotes, as in DATE("20260131", CCYYMMDD)`).text}
	if p.Dialect == Workbench || !p.is(")") {
		p.expect(",")
		if p.Dialect == PassFile && p.kind == stringToken {
			d.Layout = value.DateLayout(p.advance().text)
		} else {
			d.Layout = value.DateLayout(p.oneOf(dateLayouts...))
		}
	}
	p.expect(")")
	return d
}
