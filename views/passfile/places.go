package passfile

import (
	"unicode"
	"unicode/utf8"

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
	if t.doc == nil || t.at.Line > len(t.doc.lines) {
		return s
	}
	c := &cursor{doc: t.doc, value: t.value, line: t.at.Line, index: t.doc.lines[t.at.Line-1] + t.at.Column - 1}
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
type cursor struct {
	doc   *document
	value string
	// done is how much of value has been found, and index and line are just past that.
	done, index, line int
}

func (c *cursor) locate(offset int) views.Position {
	for _, r := range c.value[c.done:offset] {
		if !unicode.IsSpace(r) {
			c.seek(r)
			c.index++
		}
	}
	c.done = offset
	if offset < len(c.value) {
		r, _ := utf8.DecodeRuneInString(c.value[offset:])
		c.seek(r)
	}
	return c.doc.at(c.line, c.index-c.doc.lines[c.line-1]+1)
}

// seek moves over blanks and escape marks, towards a character.
func (c *cursor) seek(wanted rune) {
	for ; c.index < len(c.doc.runes); c.index++ {
		switch r := c.doc.runes[c.index]; {
		case r == '\n':
			c.line++
		case r == wanted || !unicode.IsSpace(r) && r != '\'' && r != '\\':
			return
		}
	}
}
