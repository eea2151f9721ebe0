package passfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/views/logictext"
)

// mayBeOneName refuses a subtraction without blanks, such as AMOUNT-1, that is also spelt like a name.
// The first word of that name has the error. It reports whether n is any of its words.
func (s *scope) mayBeOneName(n *logictext.Name) bool {
	words := strings.Split(n.Hyphenated, "-")
	own := slices.Index(words, n.Field)
	if own < 0 {
		return false
	}
	for _, first := range slices.Compact([]int{0, own}) {
		for end := len(words); end > max(first+1, own); end-- {
			name := strings.Join(words[first:end], "-")
			if !s.canName(n.Lookup, name) {
				continue
			}
			if first == own || startsWithDigit(name) {
				prefix := strings.TrimPrefix(n.Lookup+".", ".")
				s.errorf(n.Position(), "%s is a name, but a hyphen subtracts", name).Hint =
					fmt.Sprintf("write %[1]s%[2]s or {%[1]s%[3]s} for the name, or %[1]s%[4]s to subtract", prefix, foldName(name), name, strings.Join(words[first:end], " - "))
			}
			return true
		}
	}
	return false
}

// canName reports whether an expression could use a name, alone or after a lookup's. No value can use its own.
func (s *scope) canName(lookup, name string) bool {
	switch {
	case lookup != "":
		l := s.lookups.get(lookup)
		return l != nil && l.file() != nil && l.file().named(name) != nil
	case s.params.get(name) != nil:
		return true
	case s.file == nil:
		c := s.view.columns.get(name)
		return c != nil && !c.calculating.circular()
	}
	return slices.ContainsFunc(s.file.named(name), func(it *item) bool { return it.derived == nil || !it.fields[0].value.circular() })
}
