package copybook

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
)

// The columns of fixed-form COBOL.
const (
	sequenceWidth = 6
	lastColumn    = 72
	cardWidth     = 80
)

// sourceLines returns the lines of a copybook, whatever its encoding and line ends.
func sourceLines(content []byte) []string {
	content = views.Document{Content: content}.Text()
	const ebcdicBlank = 0x40
	switch {
	case utf8.Valid(content):
	case bytes.Count(content, []byte{ebcdicBlank}) > bytes.Count(content, []byte(" ")):
		content = bytes.ReplaceAll(value.CP037.AppendUTF8(nil, content), []byte("\u0085"), []byte("\n"))
	default:
		content = value.Latin1.AppendUTF8(nil, content)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x1a", "", "\x00", " ", "\u00a0", " ").Replace(string(content))
	if cards := []rune(text); !strings.Contains(text, "\n") && len(cards)%cardWidth == 0 {
		var lines []string // a member that came from the host as it is stored
		for card := range slices.Chunk(cards, cardWidth) {
			lines = append(lines, string(card))
		}
		return lines
	}
	return strings.Split(text, "\n")
}

var (
	// earlyLevel matches a line whose level number or COPY starts before column 7, as only free form has it.
	earlyLevel = regexp.MustCompile(`^ {0,4}\d\d? +[^\s\d*/]|^ {5}\d\d +[^\s\d*/]|^ {0,5}(?i:COPY) +\S+(\.|$| +(?i:REPLACING|OF|IN)\b)`)
	// laterLevel matches one that has a level number after a sequence area.
	laterLevel = regexp.MustCompile(`^.{6}[ *]\s*\d\d?\s`)
	// trailingTag matches what follows a complete entry in the identification area.
	trailingTag = regexp.MustCompile(`^\s*[^\s.]{1,8}\s*$`)
)

// codeLines blanks out sequence numbers, comments and the identification area, keeping all else in its column.
// A continuation line keeps its hyphen, as its first character that is not blank.
func codeLines(lines []string) []string {
	free := slices.ContainsFunc(lines, func(line string) bool { return earlyLevel.MatchString(line) && !laterLevel.MatchString(line) })
	code := make([]string, len(lines))
	for i, line := range lines {
		runes := []rune(line)
		area := runes[:min(sequenceWidth, len(runes))]
		if trimmed := strings.TrimSpace(line); strings.HasPrefix(trimmed, "*") && !laterLevel.MatchString(line) || strings.HasPrefix(trimmed, ">>") {
			continue
		}
		numbered := len(runes) >= sequenceWidth && strings.Trim(string(area), "0123456789") == ""
		if !slices.Contains(area, '\t') && (!free || numbered) {
			copy(area, []rune(strings.Repeat(" ", sequenceWidth)))
			if len(runes) > sequenceWidth+1 && (runes[sequenceWidth] == 'D' || runes[sequenceWidth] == 'd') && runes[sequenceWidth+1] == ' ' {
				continue // a debugging line
			}
		}
		if rest := strings.TrimSpace(string(runes)); strings.HasPrefix(rest, "*") || strings.HasPrefix(rest, "/") {
			continue
		}
		if len(runes) > lastColumn && identified(runes, free) {
			runes = runes[:lastColumn]
		}
		code[i] = string(runes)
	}
	return code
}

// identified reports whether what a line has past column 72 is no code. Copybooks that have
// been edited off the host often run on, and cutting those would change a picture in silence.
func identified(line []rune, free bool) bool {
	code, tail := string(line[:lastColumn]), string(line[lastColumn:])
	if !trailingTag.MatchString(tail) {
		return !free && strings.HasSuffix(strings.TrimSpace(code), ".") && !strings.HasSuffix(strings.TrimSpace(tail), ".")
	}
	tag := strings.TrimSpace(tail)
	numbered := len(tag) == cardWidth-lastColumn && strings.Trim(tag, "0123456789") == ""
	return numbered || strings.HasSuffix(strings.TrimSpace(code), ".") ||
		!free && strings.HasSuffix(code, " ") && clauses[strings.ToUpper(tag)] == nil && usageWords[strings.ToUpper(tag)] == "" && !strings.Contains(tag, "(")
}

// rule is one replacement. A tag such as :TAG: and a prefix or suffix such as WS- are
// replaced within words; anything else only as whole words, unless it is LEADING or TRAILING.
type rule struct {
	from, to          string
	leading, trailing bool
}

// match returns where the rule's text ends if the line has it at start, and otherwise 0. Any run of blanks is as good as another.
func (r rule) match(line string, start int) (end int) {
	end = start
	for word := range strings.FieldsSeq(r.from) {
		rest := line[end:]
		if end > start {
			if rest = strings.TrimLeft(rest, " \t"); len(rest) == len(line)-end {
				return 0
			}
		}
		if len(rest) < len(word) || !strings.EqualFold(rest[:len(word)], word) {
			return 0
		}
		end = len(line) - len(rest) + len(word)
	}
	if end == start {
		return 0
	}
	joinedBefore := start > 0 && inWord(line[start-1]) && inWord(line[start]) && line[start] != '-'
	joinedAfter := end < len(line) && inWord(line[end]) && inWord(line[end-1]) && line[end-1] != '-'
	if joinedBefore && !r.trailing || joinedAfter && !r.leading {
		return 0
	}
	return end
}

// replace applies COPY REPLACING to a line.
func replace(line string, rules []rule) string {
	if len(rules) == 0 {
		return line
	}
	var replaced strings.Builder
	for i := 0; i < len(line) && replaced.Len() <= MaxBytes; {
		if match := slices.IndexFunc(rules, func(r rule) bool { return r.match(line, i) > 0 }); match >= 0 {
			replaced.WriteString(rules[match].to)
			i = rules[match].match(line, i)
		} else {
			replaced.WriteByte(line[i])
			i++
		}
	}
	return replaced.String()
}

func inWord(b byte) bool {
	return b == '-' || b == '_' || b >= utf8.RuneSelf || unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b))
}

// token is a word, a picture, a literal, or the period that ends an entry.
type token struct {
	// text is as written; a literal's is without its quotes.
	text string
	// key is a word in capitals, or "."; it is empty for a literal.
	key string
	// prefix is that of a literal, such as the X of X'00'.
	prefix string
	at     views.Position
	// first is set for the first token of a line.
	first bool
}

// tokenise returns a copybook's tokens, and its size after the replacements. It gives up once that is more than the room.
func tokenise(document views.Document, rules []rule, room int) (tokens []token, size int) {
	t := &tokeniser{at: views.Position{File: document.Path}}
	if size = len(document.Content); size > room {
		return nil, size
	}
	for i, line := range codeLines(sourceLines(document.Content)) {
		t.at.Line = i + 1
		replaced := replace(line, rules)
		if size += len(replaced) - len(line); size > room {
			return nil, size
		}
		t.line([]rune(replaced))
	}
	return t.tokens, size
}

func pseudoText(text string) string {
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), "=="), "=="))
}

type tokeniser struct {
	tokens []token
	at     views.Position
}

func (t *tokeniser) line(line []rune) {
	first, continued := true, false
	for i := 0; i < len(line); {
		r := line[i]
		switch {
		case unicode.IsSpace(r) || (r == ',' || r == ';') && endsWord(line, i+1):
			i++
			continue
		case r == '*' && i+1 < len(line) && line[i+1] == '>':
			return
		case r == '-' && first && i == sequenceWidth && len(t.tokens) > 0:
			continued = true
			i++
			continue
		}
		t.at.Column = i + 1
		next := token{at: t.at, first: first}
		i = next.read(line, i)
		if last := len(t.tokens) - 1; continued && len(t.tokens[last].text) < cardWidth*cardWidth && next.key != "." {
			t.tokens[last].text += next.text
			t.tokens[last].key += next.key
		} else {
			t.tokens = append(t.tokens, next)
		}
		first, continued = false, false
	}
}

func endsWord(line []rune, i int) bool { return i >= len(line) || unicode.IsSpace(line[i]) }
func isQuote(r rune) bool              { return r == '\'' || r == '"' }

// read reads the token that starts at an index, and returns where it ends.
func (t *token) read(line []rune, start int) int {
	if line[start] == '.' && endsWord(line, start+1) {
		t.text, t.key = ".", "."
		return start + 1
	}
	i := start
	for !endsWord(line, i) && !isQuote(line[i]) && (i == start || !strings.ContainsRune(".,;", line[i]) || !endsWord(line, i+1)) {
		i++
	}
	const longestPrefix = len("NX")
	if word := string(line[start:i]); i == len(line) || !isQuote(line[i]) || len(word) > longestPrefix {
		t.text, t.key = word, strings.ToUpper(word)
		return i
	}
	t.prefix = strings.ToUpper(string(line[start:i]))
	var text []rune
	quote := line[i]
	for i++; i < len(line); i++ {
		if line[i] == quote {
			if i++; i == len(line) || line[i] != quote {
				t.text = string(text)
				return i
			}
		}
		text = append(text, line[i])
	}
	t.text = string(text) + strings.Repeat(" ", max(lastColumn-len(line), 0)) // to be continued
	return i
}
