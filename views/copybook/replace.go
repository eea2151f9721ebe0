package copybook

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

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
			rest = strings.TrimLeft(rest, " \t")
			if len(rest) == len(line)-end {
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

// replace applies COPY REPLACING to a line. It leaves a literal alone, unless a rule has the whole of it.
func replace(line string, rules []rule) string {
	if len(rules) == 0 {
		return line
	}
	var replaced strings.Builder
	for i := 0; i < len(line) && replaced.Len() <= maxBytes; {
		if match := slices.IndexFunc(rules, func(r rule) bool { return r.match(line, i) > 0 }); match >= 0 {
			replaced.WriteString(rules[match].to)
			i = rules[match].match(line, i)
			continue
		}
		end := i + 1
		if isQuote(rune(line[i])) {
			literal, _, closed := strings.Cut(line[end:], line[i:end])
			if end += len(literal); closed {
				end++
			}
		}
		replaced.WriteString(line[i:end])
		i = end
	}
	return replaced.String()
}

func inWord(b byte) bool {
	return b == '-' || b == '_' || b >= utf8.RuneSelf || unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b))
}

func pseudoText(text string) string {
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), "=="), "=="))
}
