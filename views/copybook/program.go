package copybook

import (
	"slices"
	"strings"

	"github.com/onepass/onepass/views"
)

// phraseAt returns the index of the first token from which the words follow, or -1.
func phraseAt(tokens []token, words ...string) int {
	for i := 0; i+len(words) <= len(tokens); i++ {
		if slices.EqualFunc(tokens[i:i+len(words)], words, func(t token, word string) bool { return t.key == word }) {
			return i
		}
	}
	return -1
}

func isProgram(tokens []token) bool {
	return slices.ContainsFunc([]string{"IDENTIFICATION", "ID", "PROCEDURE"}, func(name string) bool { return phraseAt(tokens, name, "DIVISION") >= 0 })
}

// inputRecords returns the entries under the FD of a program's only file, or of the only one that it opens
// for input. It reports false after an error.
func (p *parser) inputRecords(program []token, at views.Position) ([]token, bool) {
	const ownCopybook = "save the entries of the record as a copybook of their own"
	start := phraseAt(program, "FILE", "SECTION", ".")
	if start < 0 {
		p.errorf(at, "this is a program without a FILE SECTION, so it does not say which of its items is the record").Hint = ownCopybook
		return nil, false
	}
	if phraseAt(program[:start], "DECIMAL-POINT") >= 0 {
		p.options.DecimalComma = true
	}
	section := program[start+3:]
	if end := slices.IndexFunc(section, func(t token) bool { return t.key == "SECTION" || t.key == "DIVISION" }); end > 0 {
		section = section[:end-1]
	}
	var names []string
	entries := map[string][]token{}
	for i, t := range section {
		if (t.key == "FD" || t.key == "SD") && (i == 0 || section[i-1].key == ".") && i+1 < len(section) {
			names = append(names, section[i+1].key)
		}
		if len(names) > 0 {
			entries[names[len(names)-1]] = append(entries[names[len(names)-1]], t)
		}
	}
	chosen := names
	if len(names) > 1 {
		chosen = openedForInput(program, entries)
	}
	if len(chosen) != 1 {
		p.errorf(at, "this is a program with the files [%s], and not just one of them is its input", strings.Join(names, ", ")).Hint = ownCopybook
		return nil, false
	}
	return entries[chosen[0]], true
}

// openedForInput returns those of the files that a statement opens as INPUT or I-O.
func openedForInput(program []token, files map[string][]token) (opened []string) {
	input := false
	for _, t := range program {
		switch {
		case files[t.key] == nil:
			input = t.key == "INPUT" || t.key == "I-O"
		case input && !slices.Contains(opened, t.key):
			opened = append(opened, t.key)
		}
	}
	return opened
}
