package copybook

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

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

// mayBeLevel reports whether the token is a whole number that starts its line.
func (t token) mayBeLevel() bool {
	_, err := strconv.Atoi(t.key)
	return err == nil && t.first
}

func (t token) spelling() string {
	if t.key != "" {
		return t.text
	}
	return t.prefix + "'" + strings.ReplaceAll(t.text, "'", "''") + "'"
}

// tokenise returns a copybook's tokens, and its size after the replacements. It gives up once that is more than the room.
func tokenise(document views.Document, charset value.Charset, rules []rule, room int) (tokens []token, size int) {
	t := &tokeniser{at: views.Position{File: document.Path}}
	size = len(document.Content)
	if size > room {
		return nil, size
	}
	for i, line := range codeLines(sourceLines(document.Content, charset)) {
		t.at.Line = i + 1
		replaced := replace(line, rules)
		size += len(replaced) - len(line)
		if size > room {
			return nil, size
		}
		t.line([]rune(replaced))
	}
	return t.tokens, size
}

type tokeniser struct {
	tokens []token
	at     views.Position
}

func (t *tokeniser) line(line []rune) {
	const longestContinued = cardWidth * cardWidth // which keeps the joining of continuations linear
	first, continued := true, false
	for i := 0; i < len(line); {
		r := line[i]
		switch {
		case unicode.IsSpace(r) || r != '.' && isSeparator(line, i) || (r == ',' || r == ';') && i > 0 && isQuote(line[i-1]):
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
		if last := len(t.tokens) - 1; continued && len(t.tokens[last].text) < longestContinued && next.key != "." {
			t.tokens[last].text += next.text
			t.tokens[last].key += next.key
		} else {
			t.tokens = append(t.tokens, next)
		}
		first, continued = false, false
	}
}

func endsWord(line []rune, i int) bool { return i >= len(line) || unicode.IsSpace(line[i]) }

func isQuote(r rune) bool { return r == '\'' || r == '"' }

// read reads the token that starts at an index, and returns where it ends.
func (t *token) read(line []rune, start int) int {
	if line[start] == '.' && endsWord(line, start+1) {
		t.text, t.key = ".", "."
		return start + 1
	}
	i := start
	for !endsWord(line, i) && !isQuote(line[i]) && (i == start || !isSeparator(line, i)) {
		i++
	}
	const longestPrefix = len("NX")
	word := string(line[start:i])
	if i < len(line) && isQuote(line[i]) && len(word) <= longestPrefix {
		t.prefix = strings.ToUpper(word)
		return t.readLiteral(line, i)
	}
	t.text, t.key = word, strings.ToUpper(word)
	return i
}

// readLiteral reads from an opening quote. A quote that is doubled stands for itself.
func (t *token) readLiteral(line []rune, start int) int {
	var text []rune
	quote := line[start]
	for i := start + 1; i < len(line); i++ {
		if line[i] == quote {
			i++
			if i == len(line) || line[i] != quote {
				t.text = string(text)
				return i
			}
		}
		text = append(text, line[i])
	}
	t.text = string(text) + strings.Repeat(" ", max(lastColumn-len(line), 0)) // to be continued
	return len(line)
}

// isSeparator reports whether there is punctuation at an index, rather than a part of a picture or a number.
func isSeparator(line []rune, i int) bool {
	return strings.ContainsRune(".,;", line[i]) && endsWord(line, i+1)
}

// stream is the tokens that are left to parse.
type stream struct {
	tokens []token
	// split come first. They are the parts of a token that has been taken.
	split []token
	// end stands for the tokens after the last. It is a period, since a copybook may lack its last one.
	end token
}

func (s *stream) peek() token {
	if len(s.split) > 0 {
		return s.split[0]
	}
	if len(s.tokens) == 0 {
		return s.end
	}
	return s.tokens[0]
}

// take takes a token, whatever it is.
func (s *stream) take() token {
	t := s.peek()
	if len(s.split) > 0 {
		s.split = s.split[1:]
	} else {
		s.tokens = s.tokens[min(1, len(s.tokens)):]
	}
	return t
}

// atPeriod reports whether the entry or statement has come to its end.
func (s *stream) atPeriod() bool { return s.peek().key == "." }

// next takes a token, but never the period that ends the entry.
func (s *stream) next() token {
	if s.atPeriod() {
		return s.peek()
	}
	return s.take()
}

// accept takes the next token if it is one of the words.
func (s *stream) accept(words ...string) bool {
	found := slices.Contains(words, s.peek().key)
	if found {
		s.next()
	}
	return found
}

// skip takes any of the words, which COBOL allows for readability.
func (s *stream) skip(words ...string) {
	for s.accept(words...) {
	}
}
