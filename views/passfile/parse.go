package passfile

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/onepass/onepass/views/logictext"
)

const quoteHint = `a text constant alone is written '"%s"', since YAML takes off the outer quotes`

// parseValue parses a key's value. A name alone needs no braces for its hyphens or blanks, unless it could be a subtraction.
func (s *scope) parseValue(t text) logictext.Expr {
	if t.bad {
		return nil
	}
	first, _, hyphenated := strings.Cut(t.value, "-")
	subtracts := hyphenated && (first == "" || s.knows(first))
	if s.knows(t.value) && !subtracts && !startsWithDigit(t.value) {
		return logictext.NewName(t.at, t.value)
	}
	tree, fault := logictext.ParseValue(t.source())
	if fault != nil {
		if t.style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0 && !strings.ContainsAny(t.value, `"(+*`) {
			fault.Hint = fmt.Sprintf(quoteHint, t.value)
		}
		s.diagnostics = append(s.diagnostics, *fault)
	}
	return tree
}

func startsWithDigit(name string) bool { return name != "" && name[0] >= '0' && name[0] <= '9' }

// parseName parses a key's value that is most likely just a name, whatever its characters.
func (s *scope) parseName(t text) logictext.Expr {
	if !t.bad && (s.knows(t.value) || !strings.ContainsAny(t.value, "{(.") && !qualifier.MatchString(t.value)) {
		return logictext.NewName(t.at, t.value)
	}
	if name, subscripts, found := strings.Cut(t.value, "("); found && s.knows(name) {
		t.value, t.doc = "{"+name+"}("+subscripts, nil
	}
	return s.parseValue(t)
}

// parseCondition parses a key's condition. A name alone needs no braces for its hyphens or blanks.
func (s *scope) parseCondition(t text) logictext.Expr {
	if t.bad {
		return nil
	}
	if s.knows(t.value) && !s.joinsNames(t.value) {
		return logictext.NewName(t.at, t.value)
	}
	tree, fault := logictext.ParseCondition(t.source())
	if fault != nil {
		s.diagnostics = append(s.diagnostics, *fault)
	}
	return tree
}

// joinsNames reports whether text is names under NOT, AND or OR. If so, it means that:
// NOT ACTIVE is not the level-88 name NOT-ACTIVE, though a blank may stand for a hyphen.
func (s *scope) joinsNames(written string) bool {
	words := strings.Fields(strings.ToUpper(written))
	names := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "NOT" || word == "AND" || word == "OR" })
	return len(names) < len(words) && !slices.ContainsFunc(names, func(name string) bool { return !s.knows(name) })
}

// knows reports whether a name means anything here.
func (s *scope) knows(name string) bool {
	if s.file == nil {
		return s.params.get(name) != nil || s.view.columns.get(name) != nil
	}
	return s.params.get(name) != nil || s.file.named(name) != nil
}
