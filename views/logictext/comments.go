package logictext

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// skipBlanks passes over white space and comments, and reports whether a comment started with a quote.
func (l *lexer) skipBlanks() (quote bool) {
	for {
		l.offset += len(prefix(l.Text[l.offset:], unicode.IsSpace))
		rest := l.Text[l.offset:]
		if rest == "" || rest[0] != '\'' && rest[0] != '\\' {
			return quote
		}
		quote = rest[0] == '\''
		if l.Dialect == PassFile {
			l.skipPassFileComment()
		} else {
			l.offset += len(prefix(rest, inLine))
		}
	}
}

// skipPassFileComment ends a comment where its line ends in the file, though YAML may have folded the next line onto it.
func (l *lexer) skipPassFileComment() {
	rest, at := l.Text[l.offset:], l.Locate(l.offset)
	end := len(rest)
	for i, r := range rest {
		if !inLine(r) || !unicode.IsSpace(r) && l.Locate(l.offset+i).Line != at.Line {
			end = i
			break
		}
	}
	if message, hint := l.slip(rest[:end]); message != "" && l.last.at.Line == at.Line {
		fail(at, message, hint)
	}
	l.offset += end
}

var (
	thousands = regexp.MustCompile(`^'(\d| \d{3}\s*$)`)
	// divisor matches what could go on an expression after a /: one operand, and then an operator, a keyword or the end.
	divisor = regexp.MustCompile(`^\\\s*[-+]?([({<]|[\pL\d_.]+\s*($|[-+*/<>=&,()'\\]|\s(?i:AND|OR|NOT|OF|IN|BETWEEN|IF|WHEN|THEN|ELSE|END|ENDIF|COLUMN)\b))`)
	// quotedText matches text between single quotes, as SQL writes it.
	quotedText = regexp.MustCompile(`^'[^']*'\s*($|[,)&])`)
)

// slip says why a comment may be a mistyped number, operator or text constant. It returns "" for a plain comment.
func (l *lexer) slip(comment string) (message, hint string) {
	last := l.last
	afterOperand := last.kind == numberToken || last.kind == columnToken || last.key == ")" || last.key == "}" ||
		last.kind == wordToken && !slices.Contains(reserved, last.key)
	switch {
	case last.kind == numberToken && thousands.MatchString(comment):
		return "' starts a comment, so this number ends at " + last.text, "write a number without thousands marks; before a comment, put two blanks after the '"
	case afterOperand && divisor.MatchString(comment):
		return `\ starts a comment, so this divides nothing`, "write / to divide, or start the comment with '"
	case last.kind == markToken && !afterOperand && quotedText.MatchString(comment):
		return "' starts a comment, so " + comment[:strings.IndexByte(comment[1:], '\'')+2] + " is no text", "text goes in double quotes"
	}
	return "", ""
}
