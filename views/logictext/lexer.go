package logictext

import (
	"encoding/hex"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/onepass/onepass/views"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	numberToken
	stringToken
	hexToken
	dateToken   // 2026-01-31, in a pass file
	symbolToken // $name
	castToken
	columnToken // COL.n
	markToken   // punctuation, and any character that starts nothing else
)

type token struct {
	kind tokenKind
	// text is as typed, without the quotes, $, angle brackets or COL. that show its kind.
	text string
	// key is a word in capitals, or a mark; it is empty for other kinds.
	key        string
	start, end int
	at         views.Position
	// afterQuote is set if a comment that starts with ' comes just before.
	afterQuote bool
	// bare is set for a word outside braces.
	bare bool
}

type lexer struct {
	Source
	offset int
	// braces counts those that are open. Within them a name may have more kinds of character.
	braces int
	// last is the token before, which tells a comment from a slip.
	last token
}

var (
	// isoDate matches what nobody means as two subtractions.
	isoDate = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|(?:19|20)\d\d-\d\d?-\d\d?)($|[^\w.])`)
	// otherDate matches the other spellings of a day or a month that would pass for arithmetic.
	otherDate = regexp.MustCompile(`^(\d\d?[-/]\d\d?[-/](?:19|20)\d\d|(?:19|20)\d\d(?:/\d\d?/\d\d?|[-/](?:0[1-9]|1[0-2])))($|[^\w.])`)
)

// leading returns the first group of a date's pattern at the start of some text, or "".
func leading(date *regexp.Regexp, text string) string {
	const reach = len("2026-01-31") + 1
	if match := date.FindStringSubmatch(text[:min(len(text), reach)]); match != nil {
		return match[1]
	}
	return ""
}

var doubleMarks = []string{"<>", "<=", ">=", "==", "!=", "&&", "||"}

func (l *lexer) next() token {
	t := token{afterQuote: l.skipBlanks()}
	t.start, t.at = l.offset, l.Locate(l.offset)
	rest := l.Text[l.offset:]
	first, _ := utf8.DecodeRuneInString(rest)
	size := 0
	switch {
	case rest == "":
	case first == '"':
		size = l.quoted(&t, rest)
	case isColumnRef(rest):
		t.kind, t.text = columnToken, prefix(rest[len(columnPrefix):], isDigit)
		size = len(columnPrefix) + len(t.text)
	case isDigit(first) && l.Dialect == PassFile && leading(isoDate, rest) != "":
		t.kind, t.text = dateToken, leading(isoDate, rest)
		size = len(t.text)
	case isDigit(first) && l.Dialect == PassFile && binaryOperators[Operator(l.last.key)].level < sumLevel && leading(otherDate, rest) != "":
		fail(t.at, leading(otherDate, rest)+" looks like a date, but is arithmetic", `write a day as 2026-01-31 and a month as DATE("202601", CCYYMM), or put blanks round the operator`)
	case inName(first):
		size = l.wordOrNumber(&t, rest)
	case first == '$' && prefix(rest[1:], inName) != "":
		t.kind, t.text = symbolToken, prefix(rest[1:], inName)
		size = len("$") + len(t.text)
	case first == '<' && isCast(rest):
		t.kind, t.text = castToken, prefix(rest[1:], unicode.IsLetter)
		size = len("<>") + len(t.text)
	default:
		size = l.mark(&t, rest)
	}
	l.offset += size
	t.end = l.offset
	l.last = t
	return t
}

func (l *lexer) mark(t *token, rest string) (size int) {
	first, size := utf8.DecodeRuneInString(rest)
	for _, mark := range doubleMarks {
		if strings.HasPrefix(rest, mark) {
			size = len(mark)
		}
	}
	t.kind = markToken
	t.text, t.key = rest[:size], rest[:size]
	switch first {
	case '{':
		l.braces++
	case '}':
		l.braces--
	}
	return size
}

var closingHints = map[Dialect]string{
	Workbench: `end it with " on the same line`,
	PassFile:  `end it with " on the same line; if it holds a #, put the whole value in single quotes`,
}

func (l *lexer) quoted(t *token, rest string) (size int) {
	t.kind, t.text = stringToken, prefix(rest[1:], func(r rune) bool { return r != '"' && inLine(r) })
	size = len(`""`) + len(t.text)
	if size > len(rest) || rest[size-1] != '"' {
		fail(t.at, "this text has no closing quote", closingHints[l.Dialect])
	}
	digits, isHex := strings.CutPrefix(t.text, `\x`)
	if isHex || l.Dialect == Workbench && strings.HasPrefix(t.text, `\`) {
		data, err := hex.DecodeString(digits)
		if err != nil || len(data) == 0 {
			fail(t.at, "malformed hex string", `write \x and pairs of hex digits, as in "\xC1F0"`)
		}
		t.kind, t.text = hexToken, string(data)
	}
	return size
}

func (l *lexer) wordOrNumber(t *token, rest string) (size int) {
	t.text = prefix(rest, inName)
	if l.braces > 0 && l.Dialect == PassFile {
		t.text = prefix(rest, func(r rune) bool { return inName(r) || r == '-' || r == '#' || r == '@' })
	}
	whole := prefix(rest, isDigit)
	if whole != t.text {
		if whole != "" && l.braces <= 0 {
			fail(t.at, t.text+" is neither a number nor a name", "a name that starts with a digit needs braces")
		}
		t.kind, t.key, t.bare = wordToken, strings.ToUpper(t.text), l.braces <= 0
		return len(t.text)
	}
	t.kind = numberToken
	if fraction, hasPoint := strings.CutPrefix(rest[len(whole):], "."); hasPoint {
		decimals := prefix(fraction, isDigit)
		if decimals == "" {
			fail(t.at, "a decimal point needs digits on both sides", "write "+whole+" or "+whole+".0")
		}
		t.text = rest[:len(whole)+len(".")+len(decimals)]
	}
	return len(t.text)
}

// hyphenated returns the run of words joined by hyphens that a word is part of, or "" if it stands alone.
func (l *lexer) hyphenated(word token) string {
	const reach = 64 // longer than any COBOL name
	joined := func(r rune) bool { return inName(r) || r == '-' }
	before := l.Text[max(word.start-reach, 0):word.start]
	after := l.Text[word.end:min(word.end+reach, len(l.Text))]
	start := word.start - len(before) + len(strings.TrimRightFunc(before, joined))
	run := strings.Trim(l.Text[start:word.end+len(prefix(after, joined))], "-")
	if run == word.text {
		return ""
	}
	return run
}

const columnPrefix = "COL."

func isColumnRef(text string) bool {
	n := len(columnPrefix)
	return len(text) > n && strings.EqualFold(text[:n], columnPrefix) && isDigit(rune(text[n]))
}

func isCast(text string) bool {
	letters := prefix(text[1:], unicode.IsLetter)
	return letters != "" && strings.HasPrefix(text[1+len(letters):], ">")
}

// prefix returns the longest start of text whose characters all pass the test.
func prefix(text string, test func(rune) bool) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, test))]
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }
func inName(r rune) bool  { return r == '_' || isDigit(r) || unicode.IsLetter(r) }
func inLine(r rune) bool  { return r != '\n' && r != '\r' }
