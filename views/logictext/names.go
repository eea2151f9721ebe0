package logictext

// name parses the rest of a name, after its first word.
func (p *parser) name(first token) *Name {
	name := &Name{place: place{first.at}, Field: first.text}
	last := first
	if p.accept(".") {
		name.Lookup = first.text
		last = p.take(wordToken, "a field of the lookup")
		name.Field = last.text
	}
	if last.bare {
		name.Hyphenated = p.hyphenated(last)
	}
	for p.Dialect == PassFile {
		switch {
		case p.accept("OF"):
			name.Of = append(name.Of, p.qualifier())
		case name.Subscripts == nil && p.accept("("):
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

// bracedField parses {Field} or {Lookup.Field,date;symbols}.
func (p *parser) bracedField() *Name {
	return p.braced(func(name *Name) {
		if name.Lookup != "" {
			p.lookupOptions(name)
		}
	})
}

// braced parses a name in braces. The rule parses whatever else may stand in them.
func (p *parser) braced(rule func(*Name)) *Name {
	defer p.nest()()
	at := p.advance().at
	name := p.name(p.take(wordToken, "a name"))
	name.at = at
	rule(name)
	p.expect("}")
	if p.Dialect == PassFile && name.Lookup == "" && name.Of == nil && name.Subscripts == nil {
		rest := p.name(token{at: at, text: name.Field}) // {a-b} OF c, {a-b}(2) and {a-b}.c
		rest.Date, rest.Symbols = name.Date, name.Symbols
		return rest
	}
	return name
}

// lookupOptions parses the ,date and the ;symbols that may follow a lookup or its field.
func (p *parser) lookupOptions(name *Name) {
	if p.accept(",") {
		name.Date = p.effectiveDate()
	}
	if p.accept(";") {
		name.Symbols = p.symbols()
	}
}

// lookup parses the name of a lookup alone.
func (p *parser) lookup() *Name {
	var name *Name
	switch {
	case p.is("{"):
		name = p.braced(p.lookupOptions)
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
