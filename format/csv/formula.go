package csv

import (
	"bytes"
	"unicode"
)

// formulaStarts are the characters with which a spreadsheet starts a formula.
const formulaStarts = "=+-@"

// IsFormula reports whether a spreadsheet would run the text. A sign alone is
// not enough: "-12 units" and "+44 (0)20 7946 0000" must stay as they are.
func IsFormula(text []byte) bool {
	if len(text) == 0 {
		return false
	}
	switch text[0] {
	case '=':
		return true
	case '+', '-', '@':
		return holdsCall(text) || holdsLink(text)
	default:
		return false
	}
}

// holdsCall looks for a name, in any language, with a bracket straight after it.
func holdsCall(text []byte) bool {
	inName := false
	for _, r := range string(text) {
		if r == '(' && inName {
			return true
		}
		inName = unicode.IsLetter(r) || inName && (unicode.IsDigit(r) || r == '.' || r == '_')
	}
	return false
}

// holdsLink looks for an address, or a reference to a sheet, a workbook or a
// program: cmd|'/c calc'!A0.
func holdsLink(text []byte) bool {
	afterMark := false
	for _, r := range string(text) {
		if afterMark && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '$' || r == '\'' || r == '_') {
			return true
		}
		afterMark = r == '!'
	}
	_, topic, _ := bytes.Cut(text, []byte("|"))
	return bytes.ContainsRune(topic, '!') || bytes.Contains(text, []byte("://")) || bytes.Contains(text, []byte(`\\`))
}
