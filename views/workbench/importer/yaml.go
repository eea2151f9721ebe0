package importer

import (
	"strings"
	"unicode"
)

// entry is a YAML mapping, in the order that its keys were set.
type entry []pair

type pair struct{ key, value string }

// set adds a value that is already YAML, unless it is empty.
func (e *entry) set(key, value string) {
	if value != "" {
		*e = append(*e, pair{key, value})
	}
}

// setCondition adds a condition, unless it always holds.
func (e *entry) setCondition(key string, condition term) {
	if condition.text != always.text {
		e.set(key, logic(condition.text))
	}
}

func (e entry) flow() string {
	parts := make([]string, len(e))
	for i, p := range e {
		parts[i] = p.key + ": " + p.value
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// block spells the mapping a key to the line. A value of several lines stays as it is.
func (e entry) block() (lines []string) {
	for _, p := range e {
		if strings.Contains(p.value, "\n") {
			lines = append(lines, nested(p.key+": |", strings.Split(p.value, "\n"))...)
		} else {
			lines = append(lines, p.key+": "+p.value)
		}
	}
	return lines
}

// item spells the mapping as an item of a list, on one line if that is short.
func (e entry) item() []string {
	const longest = 110
	if flow := e.flow(); len(flow) <= longest && !strings.Contains(flow, "\n") {
		return []string{"- " + flow}
	}
	lines := indented("  ", e.block())
	lines[0] = "-" + lines[0][1:]
	return lines
}

// nested is a line, and others indented beneath it.
func nested(head string, body []string) []string {
	return append([]string{head}, indented("  ", body)...)
}

func indented(prefix string, lines []string) (result []string) {
	for _, line := range lines {
		result = append(result, strings.TrimRight(prefix+line, " "))
	}
	return result
}

// logic spells logic text as YAML.
func logic(text string) string {
	plain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(` _.+-*/()<>="`, r)
	}
	if text == "" || strings.Contains(text, "\n") || !strings.ContainsAny(text[:1], `"-*>`) && strings.TrimFunc(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// comment makes text safe to stand after a #.
func comment(text string) string {
	return "# " + strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }), " ")
}

// list spells one item as itself, and several as a sequence.
func list(items []string) string {
	if len(items) == 1 {
		return items[0]
	}
	return "[" + strings.Join(items, ", ") + "]"
}
