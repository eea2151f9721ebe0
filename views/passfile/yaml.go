package passfile

import (
	"bytes"
	"errors"
	"io"
	"strings"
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

// parseYAML returns the YAML documents in a file.
//
// The parser is go.yaml.in's because it is linear. goccy/go-yaml took twice as
// long on an ordinary pass, and 40 times as long on a mapping of 20,000 keys.
func (r *reader) parseYAML(file views.Document) (*document, []*yaml.Node) {
	doc := &document{path: file.Path, lines: []int{0}}
	if len(file.Content) > maxFileBytes {
		r.errorf(views.Position{File: file.Path}, "a pass file has at most %d MB", maxFileBytes>>20).Hint = "split it into a folder of files"
		return doc, nil
	}
	content := file.Text()
	content = bytes.ReplaceAll(bytes.TrimRight(content, "\x1a"), []byte("\r\n"), []byte("\n"))
	content = bytes.ReplaceAll(content, []byte("\r"), []byte("\n"))
	doc.runes = bytes.Runes(content)
	for i, c := range doc.runes {
		switch line := len(doc.lines); {
		case c == '\n':
			doc.lines = append(doc.lines, i+1)
		case c == utf8.RuneError || c < ' ' && c != '\t':
			r.errorf(doc.at(line, i-doc.lines[line-1]+1), "this is not UTF-8 text").Hint = "save the file as UTF-8"
			return doc, nil
		}
	}
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return doc, roots
		} else if err != nil {
			r.yamlError(doc, err)
			return doc, nil
		}
		roots = append(roots, node.Content...)
	}
}

func (d *document) at(line, column int) views.Position {
	return views.Position{File: d.path, Line: line, Column: column}
}

func (d *document) line(number int) string {
	if number < 1 || number > len(d.lines) {
		return ""
	}
	line, _, _ := strings.Cut(string(d.runes[d.lines[number-1]:]), "\n")
	return line
}

func (r *reader) yamlError(doc *document, err error) {
	load, isLoad := errors.AsType[*yaml.LoadError](err)
	if !isLoad {
		r.errorf(doc.at(0, 0), "%v", err)
		return
	}
	mark := load.Mark
	if strings.Contains(load.ContextMsg, "quoted") || strings.Contains(load.ContextMsg, "simple key") {
		mark = load.ContextMark // the parser notices these only further on
	}
	line := doc.line(mark.Line)
	indent := line[:len(line)-len(strings.TrimLeftFunc(line, unicode.IsSpace))]
	_, value, _ := strings.Cut(line, ": ")
	value = strings.TrimSpace(value)
	d := r.errorf(doc.at(mark.Line, mark.Column), "not valid YAML: %s", load.Message)
	switch {
	case strings.Trim(indent, " ") != "":
		d.Hint = "indent with plain spaces, not tabs"
	case strings.Contains(load.Message, "escape") || strings.Contains(load.Message, "hexadecimal"):
		d.Hint = `\ is an escape between double quotes: use single quotes, or / in a path`
	case strings.Contains(load.ContextMsg, "flow") && load.ContextMark.Line != mark.Line:
		d.At, d.Hint = doc.at(load.ContextMark.Line, load.ContextMark.Column), "close this bracket"
	case strings.Contains(load.ContextMsg, "flow"):
		d.Hint = "between { } or [ ], a value that has commas, braces or brackets needs single quotes"
	case value != "" && strings.ContainsAny(value[:1], `"{[*&%@,|`) || strings.Contains(value, ": "):
		d.Hint = "put the whole value in single quotes"
	default:
		d.Hint = "check the indentation, and that a colon and a space follow each key"
	}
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
	if c.done = offset; offset < len(c.value) {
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
