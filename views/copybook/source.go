package copybook

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// The columns of fixed-form COBOL.
const (
	sequenceWidth = 6
	lastColumn    = 72
	cardWidth     = 80
)

// sourceLines returns the lines of a copybook, whatever its encoding and line ends. If it is
// EBCDIC it is taken to be in the page of the data, or else in cp037.
func sourceLines(content []byte, data value.Charset) []string {
	if !data.EBCDIC() {
		data = value.CP037
	}
	content = views.Document{Content: content}.Text()
	const ebcdicBlank = 0x40
	switch {
	case utf8.Valid(content):
	case bytes.Count(content, []byte{ebcdicBlank}) > bytes.Count(content, []byte(" ")):
		content = bytes.ReplaceAll(data.AppendUTF8(nil, content), []byte("\u0085"), []byte("\n"))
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
	// earlyLevel matches a line whose level number, COPY or first division starts before column 7, as only free form has it.
	earlyLevel = regexp.MustCompile(`^ {0,4}\d\d? +[^\s\d*/]|^ {5}\d\d +[^\s\d*/]|^ {0,5}(?i:COPY) +\S+(\.|$| +(?i:REPLACING|OF|IN)\b)|^ {0,5}(?i:(ID|IDENTIFICATION) +DIVISION)`)
	// laterLevel matches one that has a level number after a sequence area.
	laterLevel = regexp.MustCompile(`^.{6}[ *]\s*\d\d?\s`)
	// directive matches a directive to the compiler, perhaps after a sequence area.
	directive = regexp.MustCompile(`^(?:\w{6})?\s*>>\s*([\w-]*)`)
	// trailingTag matches what follows a complete entry in the identification area.
	trailingTag = regexp.MustCompile(`^\s*[^\s.]{1,8}\s*$`)
)

// codeLines blanks out sequence numbers, comments and the identification area, keeping all else in its column.
// A continuation line keeps its hyphen, as its first character that is not blank.
func codeLines(lines []string) []string {
	form := fixedForm
	if slices.ContainsFunc(lines, func(line string) bool { return earlyLevel.MatchString(line) && !laterLevel.MatchString(line) }) {
		form = freeForm
	}
	code := make([]string, len(lines))
	continued := false
	for i, line := range slices.Backward(lines) {
		code[i] = form.code(line, continued)
		if strings.TrimSpace(code[i]) != "" {
			continued = strings.HasPrefix(code[i], strings.Repeat(" ", sequenceWidth)+"-")
		}
	}
	return code
}

// isConditional reports whether a word is a directive that chooses which lines are compiled.
func isConditional(word string) bool {
	return slices.Contains([]string{">>IF", ">>EVALUATE", "$IF"}, word)
}

// sourceForm says whether a copybook keeps to the columns of a card.
type sourceForm uint8

const (
	fixedForm sourceForm = iota
	freeForm
)

// code returns the code of a line, which the next may continue.
func (form sourceForm) code(line string, continued bool) string {
	trimmed := strings.TrimSpace(line)
	if strings.HasPrefix(trimmed, "*") && !laterLevel.MatchString(line) {
		return "" // a comment, unless the * only tags a change
	}
	if found := directive.FindStringSubmatch(line); found != nil {
		if word := ">>" + strings.ToUpper(found[1]); isConditional(word) {
			return word
		}
		return ""
	}
	runes := []rune(line)
	area := runes[:min(sequenceWidth, len(runes))]
	numbered := len(area) == sequenceWidth && allDigits(string(area))
	if !slices.Contains(area, '\t') && (form == fixedForm || numbered) {
		if rest := string(runes[len(area):]); strings.HasPrefix(rest, "D ") || strings.HasPrefix(rest, "d ") {
			return "" // a debugging line
		}
		copy(area, []rune(strings.Repeat(" ", sequenceWidth)))
	}
	if rest := strings.TrimSpace(string(runes)); strings.HasPrefix(rest, "*") || strings.HasPrefix(rest, "/") {
		return ""
	}
	if len(runes) > lastColumn && (continued || form.identified(runes)) {
		runes = runes[:lastColumn]
	}
	return string(runes)
}

func allDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// identified reports whether what a line has past column 72 is no code. Copybooks that have
// been edited off the host often run on, and cutting those would change a picture in silence.
func (form sourceForm) identified(line []rune) bool {
	code, tail := string(line[:lastColumn]), string(line[lastColumn:])
	complete, tag := strings.HasSuffix(strings.TrimSpace(code), "."), strings.TrimSpace(tail)
	switch {
	case !trailingTag.MatchString(tail): // a remark, unless it ends an entry
		return form == fixedForm && complete && !strings.HasSuffix(tag, ".")
	case complete || len(tag) == cardWidth-lastColumn && allDigits(tag):
		return true
	}
	word := strings.ToUpper(tag)
	isCode := clauses[word] != nil || usageWords[word] != "" || strings.Contains(tag, "(")
	return form == fixedForm && strings.HasSuffix(code, " ") && !isCode
}
