package logictext

import (
	"slices"
	"strings"
)

// Context is the place of logic text in a view, which settles the statements that it may have.
type Context uint8

// The contexts. In a Workbench export, those of the format phase have only COL.n and numbers as operands.
const (
	ExtractFilter Context = iota
	ColumnLogic
	RecordLogic
	FormatCalculation
	FormatFilter
)

var contexts = [...]struct {
	name       string
	statements []string
	// single contexts have at most one statement in a block.
	single bool
}{
	ExtractFilter:     {"an extract filter", []string{"IF", "SELECTIF", "SKIPIF", "SELECT", "SKIP", "WRITE"}, false},
	ColumnLogic:       {"column logic", []string{"IF", "COLUMN", "COL.n", "WRITE"}, false},
	RecordLogic:       {"record logic", []string{"IF", "COL.n", "WRITE"}, false},
	FormatCalculation: {"a calculation", []string{"IF", "COLUMN"}, true},
	FormatFilter:      {"a format filter", []string{"SELECTIF", "SKIPIF"}, true},
}

// block parses statements up to the end of the text or of a branch.
func (p *parser) block() []Statement {
	var block []Statement
	for p.kind != endToken && !p.is("ELSE") && !p.is("ENDIF") {
		if context := contexts[p.context]; context.single && len(block) > 0 {
			fail(p.at, context.name+" has only one statement", "")
		}
		block = append(block, p.statement())
	}
	if p.nesting == 0 && p.kind != endToken {
		fail(p.at, p.key+" has no IF", "")
	}
	return block
}

func (p *parser) statement() Statement {
	opening := p.key
	switch p.kind {
	case castToken:
		opening = "COLUMN"
	case columnToken:
		opening = "COL.n"
	}
	context := contexts[p.context]
	var rule func() Statement
	switch opening {
	case "IF":
		rule = p.branch
	case "SELECTIF", "SKIPIF", "SELECT", "SKIP":
		rule = func() Statement { return p.selection() }
	case "COLUMN", "COL.n":
		rule = p.assignment
	case "WRITE":
		rule = p.write
	default:
		allowed := context.statements
		p.unexpected("a statement such as "+strings.Join(allowed[:2], " or "), append([]string{"ELSE", "ENDIF"}, allowed...)...)
	}
	if !slices.Contains(context.statements, opening) {
		fail(p.at, opening+" cannot stand in "+context.name, "")
	}
	if p.Dialect == PassFile && (opening == "WRITE" || opening == "COL.n") {
		fail(p.at, opening+" cannot start a statement in a pass file", "a column's logic gives only its own COLUMN a value")
	}
	return rule()
}

func (p *parser) branch() Statement {
	defer p.nest()()
	s := &If{place: place{p.advance().at}}
	s.Condition = p.condition()
	p.expect("THEN")
	s.Then = p.block()
	if p.accept("ELSE") {
		s.Else = p.block()
	}
	if p.kind == endToken {
		fail(s.at, "this IF has no ENDIF", "every IF needs its own, even after ELSE")
	}
	p.expect("ENDIF")
	return s
}

func (p *parser) selection() *Select {
	word := p.advance()
	s := &Select{place: place{word.at}, Skip: strings.HasPrefix(word.key, "SKIP")}
	conditional := strings.HasSuffix(word.key, "IF")
	if p.decision != "" && (conditional || p.decision != word.key) {
		fail(word.at, word.key+" cannot follow "+p.decision+" in one filter", "join the conditions with AND or OR")
	}
	p.decision = word.key
	if conditional {
		p.expect("(")
		s.Condition = p.condition()
		p.expect(")")
	}
	return s
}

func (p *parser) assignment() Statement {
	s := &Assign{place: place{p.at}}
	if p.kind == columnToken {
		s.Column = p.columnRef().Number
	} else {
		s.Casts = p.casts()
		p.expect("COLUMN")
	}
	p.expect("=")
	s.Value = p.value()
	return s
}

func (p *parser) write() Statement {
	s := &Write{place: place{p.advance().at}}
	p.expect("(")
	for more := !p.is(")"); more; more = p.accept(",") {
		option := p.oneOf("SOURCE", "DEST", "DESTINATION", "USEREXIT", "PROC", "PROCEDURE")
		p.expect("=")
		switch option {
		case "SOURCE":
			s.Source = WriteSource(p.oneOf("INPUT", "DATA", "VIEW"))
		case "DEST", "DESTINATION":
			p.destination(s)
		default:
			s.Exit = p.exit()
			s.Exit.ByModule = option != "USEREXIT"
		}
	}
	p.expect(")")
	return s
}

func (p *parser) destination(s *Write) {
	switch p.oneOf("DEFAULT", "EXT", "EXTRACT", "FILE") {
	case "DEFAULT":
		s.Destination = ToDefault
	case "FILE":
		s.Destination = ToFile
		p.expect("=")
		p.expect("{")
		s.LogicalFile = p.take(wordToken, "a logical file").text
		if p.accept(".") {
			s.PhysicalFile = p.take(wordToken, "a physical file").text
		}
		p.expect("}")
	default:
		s.Destination = ToExtract
		if p.accept("=") {
			s.Extract = p.whole()
		}
	}
}

// exit parses {name} or ({name}, "parameter").
func (p *parser) exit() *Exit {
	hasParameter := p.accept("(")
	p.expect("{")
	exit := &Exit{Name: p.take(wordToken, "the name of an exit").text}
	p.expect("}")
	if hasParameter {
		p.expect(",")
		exit.Parameter = p.take(stringToken, "the exit's parameter in double quotes").text
		p.expect(")")
	}
	return exit
}
