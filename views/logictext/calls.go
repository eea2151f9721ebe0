package logictext

import (
	"regexp"
	"slices"
	"strings"

	"github.com/onepass/onepass/value"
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
	case word.key == "CASE" && p.Dialect == PassFile && p.startsChoice():
		return p.choice(word)
	case p.is("{") && signature.operand == aField: // as the GenevaERS manual writes it
		return &Call{place: place{word.at}, Function: function, Args: []Expr{mustBeField(p.bracedField())}}
	case !p.is("("): // a name
	case isClock:
		clock.at = word.at
		return p.clock(&clock)
	case word.key == "DATE":
		return p.date(word)
	case isFunction && (p.Dialect == PassFile && !signature.exportOnly || p.Dialect == Workbench && !signature.passFileOnly):
		return p.call(&Call{place: place{word.at}, Function: function, Negated: negated}, word.key+signature.usage)
	case p.Dialect == Workbench:
		fail(word.at, "unknown function "+word.text, views.DidYouMean(word.text, slices.DeleteFunc(FunctionNames(), func(name string) bool { return name == word.key })))
	case !subscripts.MatchString(p.Text[p.start:]):
		return &Call{place: place{word.at}, Function: Function(word.key), Args: p.list()}
	}
	if !bare {
		fail(word.at, "expected a value, found "+word.text, "a field is written {"+word.text+"}")
	}
	return p.name(word)
}

// subscripts matches what may follow the name of a table. If the file has no such table, the reader takes it for a call.
var subscripts = regexp.MustCompile(`^\(\s*\d{1,9}(\s*[\s,]\s*[1-9]\d{0,8}|\s*[\s,]\s*0\d?)*\s*\)`)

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

// date parses DATE( ), which is a constant if its text is one, and otherwise a call.
func (p *parser) date(word token) Expr {
	defer p.nest()()
	p.expect("(")
	if p.Dialect == Workbench && p.kind != stringToken {
		p.unexpected(`a date in double quotes, as in DATE("20260131", CCYYMMDD)`)
	}
	var text Expr
	if p.Dialect == Workbench {
		text = p.primary()
	} else {
		text = mustBeValue(p.expression(orLevel))
	}
	call, layout := &Call{place: place{word.at}, Function: "DATE", Args: []Expr{text}}, new(String)
	if p.Dialect == Workbench || !p.is(")") {
		p.expect(",")
		layout.at = p.at
		if p.Dialect == PassFile && p.kind == stringToken {
			layout.Text = p.advance().text
		} else {
			layout.Text = p.oneOf(dateLayouts...)
		}
		call.Args = append(call.Args, layout)
	}
	p.expect(")")
	if constant, isConstant := text.(*String); isConstant {
		return &Date{call.place, constant.Text, value.DateLayout(layout.Text)}
	}
	return call
}
