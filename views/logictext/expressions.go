package logictext

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/onepass/onepass/internal/value"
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
		op := Operator(p.key)
		level := binaryOperators[op].level
		if level < loosest {
			return x
		}
		if p.operators++; p.operators > maxOperators {
			fail(p.at, fmt.Sprintf("an expression has more than %d operators", maxOperators), "a lookup can replace a long list")
		}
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
		return p.braced(false)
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
		return &Call{place: place{word.at}, Function: function, Args: []Expr{mustBeField(p.braced(false))}}
	case !p.is("("):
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
	name := p.name(word)
	name.Hyphenated = p.hyphenated(word)
	return name
}

func unknownFunction(word token) {
	hint := views.DidYouMean(word.text, slices.DeleteFunc(functionNames(), func(name string) bool { return name == word.key }))
	switch word.key {
	case "SUM", "COUNT", "MIN", "MAX", "AVG":
		hint = "a column is totalled by its aggregate key"
	case "YEAR", "MONTH":
		hint = `compare a date with DATE("202601", CCYYMM), or give a column date: CCYYMM`
	case "ROUND":
		hint = "a column or a derived field rounds to its decimals"
	case "COALESCE", "NVL", "IFNULL", "IFERROR":
		hint = "give the field or the column a default"
	case "TRIM", "RTRIM":
		hint = "trailing blanks count for nothing"
	case "CONCAT", "CONCATENATE":
		hint = "& joins text"
	}
	fail(word.at, "unknown function "+word.text, hint)
}

// name parses the rest of a name, after its first word.
func (p *parser) name(first token) *Name {
	name := &Name{place: place{first.at}, Field: first.text}
	if p.accept(".") {
		name.Lookup, name.Field = first.text, p.take(wordToken, "a field of the lookup").text
	}
	for p.Dialect == PassFile {
		switch {
		case p.accept("OF"):
			name.Of = append(name.Of, p.qualifier())
		case name.Subscripts == nil && p.accept("("):
			if p.kind != numberToken {
				unknownFunction(first)
			}
			for more := true; more; more = p.accept(",") || p.kind == numberToken {
				name.Subscripts = append(name.Subscripts, p.whole())
			}
			p.expect(")")
		default:
			return name
		}
	}
	return name
}

func (p *parser) qualifier() string {
	braced := p.accept("{")
	group := p.take(wordToken, "the name of a group").text
	if braced {
		p.expect("}")
	}
	return group
}

// braced parses {Field} or {Lookup.Field,date;symbols}, or if lookupAlone {Lookup,date;symbols}.
func (p *parser) braced(lookupAlone bool) *Name {
	defer p.nest()()
	at := p.advance().at
	name := p.name(p.take(wordToken, "a name"))
	name.at = at
	if lookupAlone || name.Lookup != "" {
		if p.accept(",") {
			name.Date = p.effectiveDate()
		}
		if p.accept(";") {
			name.Symbols = p.symbols()
		}
	}
	p.expect("}")
	if p.Dialect == PassFile && name.Lookup == "" && name.Of == nil && name.Subscripts == nil {
		rest := p.name(token{at: at, text: name.Field}) // {a-b} OF c, {a-b}(2) and {a-b}.c
		rest.Date, rest.Symbols = name.Date, name.Symbols
		return rest
	}
	return name
}

func (p *parser) effectiveDate() Expr {
	if p.kind == wordToken {
		return mustBeValue(p.word(true))
	}
	return mustBeValue(p.primary())
}

func (p *parser) symbols() []Symbol {
	var symbols []Symbol
	for p.kind == symbolToken {
		t := p.advance()
		p.expect("=")
		if p.kind != numberToken && p.kind != stringToken && p.kind != hexToken {
			p.unexpected("a number or text in double quotes")
		}
		symbols = append(symbols, Symbol{place{t.at}, t.text, p.primary()})
		p.accept(",")
	}
	return symbols
}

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
		var name *Name
		switch {
		case p.is("{"):
			name = p.braced(true)
		case p.Dialect == PassFile:
			name = p.name(p.take(wordToken, "a lookup"))
		default:
			p.unexpected("a lookup in braces")
		}
		if name.Lookup != "" || name.Of != nil || name.Subscripts != nil {
			fail(name.at, "expected a lookup, found the field "+name.String(), "give the lookup's name alone")
		}
		name.Lookup, name.Field = name.Field, ""
		return name
	}
	return mustBeValue(p.expression(orLevel))
}

func mustBeField(e Expr) Expr {
	if name, isName := e.(*Name); !isName || name.Lookup != "" {
		fail(e.Position(), "expected a field of the record", "")
	}
	return e
}

func (p *parser) clock(c *Clock) Expr {
	p.expect("(")
	if !p.is(")") {
		sign := 1
		if p.accept("-") {
			sign = -1
		} else {
			p.accept("+")
		}
		c.offset = sign * p.whole()
	}
	p.expect(")")
	return c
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
