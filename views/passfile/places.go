package passfile

import (
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// document is the text of one pass file.
type document struct {
	path  string
	runes []rune
	// lines holds the index in runes at which each line starts.
	lines []int
}

func (d *document) at(line, column int) views.Position {
	return views.Position{File: d.path, Line: line, Column: column}
}

// line returns a line by its number from 1, or "" if there is none.
func (d *document) line(number int) string {
	switch {
	case number < 1 || number > len(d.lines):
		return ""
	case number == len(d.lines):
		return string(d.runes[d.lines[number-1]:])
	}
	return string(d.runes[d.lines[number-1] : d.lines[number]-1])
}

// source returns the text as logic text, with its places in the file.
func (t text) source() logictext.Source {
	s := logictext.Source{Text: t.value, Dialect: logictext.PassFile, Locate: func(int) views.Position { return t.at }}
	if t.doc == nil || t.at.Line < 1 || t.at.Line > len(t.doc.lines) {
		return s
	}
	c := &cursor{doc: t.doc, value: t.value, line: t.at.Line, index: t.doc.lines[t.at.Line-1] + t.at.Column - 1, style: t.style}
	c.skipProperties()
	switch {
	case t.style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 && c.line < len(t.doc.lines):
		c.index = t.doc.lines[c.line]
		c.line++
	case t.style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		c.index++
	}
	s.Locate = c.locate
	return s
}

// cursor finds the characters of a YAML value in the file. Quoting, folding and
// indentation add and drop blanks and a few marks, but keep all else in order.
// The lexer relies on it to end a comment with its line, which folding has joined to the next.
type cursor struct {
	doc   *document
	value string
	style yaml.Style
	// done is how much of value has been found, and index and line are just past that.
	done, index, line int
}

func (c *cursor) locate(offset int) views.Position {
	for _, r := range c.value[c.done:offset] {
		if !unicode.IsSpace(r) {
			c.skipBlanks()
			_, length := c.peek()
			c.index += length
		}
	}
	c.done = offset
	if offset < len(c.value) {
		c.skipBlanks()
	}
	return c.doc.at(c.line, c.index-c.doc.lines[c.line-1]+1)
}

// peek reports whether what comes next in the file adds only white space to the value, and how many characters it takes there.
func (c *cursor) peek() (blank bool, length int) {
	rest := c.doc.runes[min(c.index, len(c.doc.runes)):]
	switch {
	case len(rest) == 0:
		return false, 0
	case rest[0] == '\'' && c.style&yaml.SingleQuotedStyle != 0:
		return false, len("''")
	case rest[0] != '\\' || c.style&yaml.DoubleQuotedStyle == 0 || len(rest) == 1:
		return unicode.IsSpace(rest[0]), 1
	case rest[1] == '\n':
		return true, 1
	}
	length = min(2+map[rune]int{'x': 2, 'u': 4, 'U': 8}[rest[1]], len(rest))
	code, err := strconv.ParseInt(string(rest[2:length]), 16, 32)
	return err == nil && unicode.IsSpace(rune(code)) || strings.ContainsRune("tnvfrNLP_ \t", rest[1]), length
}

func (c *cursor) skipBlanks() {
	for blank, length := c.peek(); blank; blank, length = c.peek() {
		if c.doc.runes[c.index] == '\n' {
			c.line++
		}
		c.index += length
	}
}

// skipProperties moves over the anchor and the tag that may stand before a value, and any YAML comment after them.
func (c *cursor) skipProperties() {
	for runes := c.doc.runes; c.index < len(runes) && strings.ContainsRune("&!#", runes[c.index]); c.skipBlanks() {
		comment := runes[c.index] == '#'
		for c.index < len(runes) && runes[c.index] != '\n' && (comment || !unicode.IsSpace(runes[c.index])) {
			c.index++
		}
	}
}
