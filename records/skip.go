package records

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// Skip is a file's patterns for the lines that are no records. A nil *Skip matches no line.
type Skip struct {
	patterns []pattern
	// totalWords are those that the patterns spell, such as Total.
	totalWords []string
	// Complete says that no other row is a total. So does a Skip with no patterns.
	Complete bool
}

type pattern struct {
	*regexp.Regexp
	// literal is text that every match has. Looking for it first spares most lines the regular expression.
	literal []byte
}

// words matches the words of a regular expression, and its escapes.
var words = regexp.MustCompile(`\\.|\pL+`)

// Add adds a regular expression, which sees a line in UTF-8 without its line end.
func (s *Skip) Add(expression string) error {
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return err
	}
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return err
	}
	if compiled.MatchString("") && compiled.MatchString("Any record, 1") {
		return errors.New("it matches every line")
	}
	p, parts := pattern{Regexp: compiled}, []*syntax.Regexp{tree}
	if tree.Op == syntax.OpConcat {
		parts = tree.Sub
	}
	for _, part := range parts {
		if text := string(part.Rune); part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 && len(text) > len(p.literal) {
			p.literal = []byte(text)
		}
	}
	s.patterns = append(s.patterns, p)
	for _, word := range words.FindAllString(expression, -1) {
		if isTotalWord(word) && !slices.Contains(s.totalWords, word) {
			s.totalWords = append(s.totalWords, word)
		}
	}
	return nil
}

// Matches reports whether a line, in UTF-8, is to be skipped.
func (s *Skip) Matches(line []byte) bool {
	return s != nil && slices.ContainsFunc(s.patterns, func(p pattern) bool { return bytes.Contains(line, p.literal) && p.Match(line) })
}

func (s *Skip) deniesTotals() bool { return s != nil && (s.Complete || len(s.patterns) == 0) }

func (s *Skip) hasPatterns() bool { return s != nil && len(s.patterns) > 0 }

// patternFor returns a pattern for the lines that start with some text or, if whole is set, have nothing else.
func patternFor(text string, whole bool) string {
	const longest = 120
	if runes := []rune(text); len(runes) > longest {
		text, whole = string(runes[:longest]), false
	}
	expression := "^" + strings.NewReplacer("\t", `\t`, "\n", `\n`, "\r", `\r`, "\f", `\f`).Replace(regexp.QuoteMeta(strings.ToValidUTF8(text, "\uFFFD")))
	if whole {
		expression += "$"
	}
	return strings.ReplaceAll(expression, "\uFFFD", ".")
}

// skipSetting spells the key that skips what a pattern matches.
func skipSetting(expression string) string {
	return fmt.Sprintf("`skip: ['%s']`", strings.ReplaceAll(expression, "'", "''"))
}
