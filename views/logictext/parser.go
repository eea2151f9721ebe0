package logictext

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/views"
)

// These limits bound the depth of a tree, so that whatever walks one may recurse.
const (
	maxNesting   = 200
	maxOperators = 4000
)

// Dialect says which freedoms the text may take.
type Dialect uint8

// The dialects. A pass file's names need no braces, and may have hyphens within
// braces, OF and subscripts. A name alone can be a condition, DATE needs no
// layout, and there are a few more functions; but there is no WRITE and no COL.n =.
const (
	Workbench Dialect = iota
	PassFile
)

// Source is a piece of logic text.
type Source struct {
	Text    string
	Dialect Dialect
	// Locate returns the place of a byte of Text. A parse asks for offsets in ascending order.
	Locate func(offset int) views.Position
}

// StartingAt returns a Locate for text that stands in its file as it is, from a position on.
func StartingAt(at views.Position, text string) func(offset int) views.Position {
	done := 0
	return func(offset int) views.Position {
		for _, r := range text[done:offset] {
			at.Column++
			if r == '\n' {
				at.Line, at.Column = at.Line+1, 1
			}
		}
		done = offset
		return at
	}
}

// Parse parses the statements of a context. Text that is empty, or all comments, has none.
// Like ParseValue and ParseCondition, it stops at the first error.
func Parse(source Source, context Context) ([]Statement, *views.Diagnostic) {
	return parse(source, func(p *parser) []Statement {
		p.context = context
		return p.block()
	})
}

// ParseValue parses one value.
func ParseValue(source Source) (Expr, *views.Diagnostic) { return parse(source, (*parser).value) }

// ParseCondition parses one condition, which may be wrapped in SELECTIF or SKIPIF, or spelt as IFs with SELECT or SKIP.
func ParseCondition(source Source) (Expr, *views.Diagnostic) {
	return parse(source, func(p *parser) Expr {
		if !p.is("SELECTIF") && !p.is("SKIPIF") && !p.is("IF") {
			return p.condition()
		}
		return p.filter()
	})
}

// IsProgram reports whether text starts with IF or an assignment, rather than with a value.
func IsProgram(text string) bool {
	text = strings.TrimSpace(text)
	word := prefix(text, inName)
	return strings.EqualFold(word, "IF") ||
		strings.EqualFold(word, "COLUMN") && strings.HasPrefix(strings.TrimSpace(text[len(word):]), "=")
}

type parser struct {
	lexer
	token
	context            Context
	nesting, operators int
	// decision is the first SELECTIF, SKIPIF, SELECT or SKIP.
	decision string
}

// syntaxError unwinds the parser to parse, which spares every rule a check after every step.
type syntaxError views.Diagnostic

func fail(at views.Position, message, hint string) {
	panic(&syntaxError{At: at, Message: message, Hint: hint})
}

func parse[T any](source Source, rule func(*parser) T) (tree T, fault *views.Diagnostic) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *syntaxError:
			fault = (*views.Diagnostic)(cause)
		default:
			panic(cause)
		}
	}()
	p := &parser{lexer: lexer{Source: source}, context: ColumnLogic}
	p.advance()
	parsed := rule(p)
	if p.kind != endToken {
		p.unexpected("an operator or the end", wordOperators...)
	}
	return parsed, nil
}

// advance returns the current token, and moves on to the next.
func (p *parser) advance() token {
	current := p.token
	p.token = p.next()
	return current
}

func (p *parser) is(key string) bool { return p.key == key }

func (p *parser) accept(key string) bool {
	found := p.is(key)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(key string) {
	if !p.accept(key) {
		p.unexpected(key, append([]string{key}, wordOperators...)...)
	}
}

// take returns the current token, which must be of that kind.
func (p *parser) take(kind tokenKind, wanted string) token {
	if p.kind != kind {
		p.unexpected(wanted)
	}
	return p.advance()
}

var thousandsMark = regexp.MustCompile(`^\d,\d`)

// unexpected fails at the current token, which may be a misspelling of one of the words.
func (p *parser) unexpected(wanted string, words ...string) {
	found, hint := p.Text[p.start:p.end], foreignHints[p.key]
	if p.Dialect == PassFile && slices.Contains(testWords, p.key) {
		hint = ""
	}
	switch {
	case p.Dialect == Workbench && (p.is("LIKE") || p.is("MATCHES")):
		fail(p.at, p.key+" is not supported", hint)
	case found == "," && thousandsMark.MatchString(p.Text[max(p.start-1, 0):]):
		hint = "a number has no thousands marks, and its decimal mark is a point"
	case wanted == "}" && p.kind == wordToken && p.Dialect == PassFile:
		hint = "write _ for a blank in a name"
	case p.afterQuote:
		hint = cmp.Or(hint, `' starts a comment; text goes in double quotes`)
	case p.kind == wordToken && len(p.text) > 2:
		hint = cmp.Or(hint, views.DidYouMean(p.text, slices.DeleteFunc(slices.Clone(words), p.is)))
	}
	fail(p.at, fmt.Sprintf("expected %s, found %s", wanted, cmp.Or(found, "the end of the text")), hint)
}

// whole parses a whole number without a sign.
func (p *parser) whole() int { return wholeNumber(p.take(numberToken, "a whole number")) }

func wholeNumber(t token) int {
	const maxDigits = 9
	n, err := strconv.Atoi(t.text)
	if err != nil || len(strings.TrimLeft(t.text, "0")) > maxDigits {
		fail(t.at, fmt.Sprintf("expected a whole number of at most %d digits, found %s", maxDigits, t.text), "")
	}
	return n
}

// nest goes one level deeper, until the function that it returns is called.
func (p *parser) nest() func() {
	p.nesting++
	if p.nesting > maxNesting {
		fail(p.at, fmt.Sprintf("logic is nested more than %d deep", maxNesting), "a lookup can replace a long chain of IFs")
	}
	return func() { p.nesting-- }
}

// oneOf returns the current word, which must be one of those given.
func (p *parser) oneOf(words ...string) string {
	if !slices.Contains(words, p.key) {
		p.unexpected("one of "+strings.Join(words, ", "), words...)
	}
	return p.advance().key
}
