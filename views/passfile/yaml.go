package passfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/onepass/onepass/views"
)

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
	content := bytes.TrimRight(file.Text(), "\x1a") // the end-of-file mark of DOS and of some transfers
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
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
	roots, err := decodeAll(content)
	if err != nil {
		r.diagnostics = append(r.diagnostics, doc.explain(doc.firstError(err)))
	}
	return doc, roots
}

func decodeAll(content []byte) (roots []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, node.Content...)
	}
}

// firstError returns an error from before the line of the one reported, if there is one. After
// a bracket that is left open the parser looks far ahead, and fails there on a line that is right.
func (d *document) firstError(reported error) error {
	load, isLoad := errors.AsType[*yaml.LoadError](reported)
	if !isLoad || load.Mark.Line < 2 || load.Mark.Line > len(d.lines) {
		return reported
	}
	_, err := decodeAll([]byte(string(d.runes[:d.lines[load.Mark.Line-1]])))
	if earlier, isLoad := errors.AsType[*yaml.LoadError](err); isLoad && earlier.Mark.Line < load.Mark.Line {
		return err
	}
	return reported
}

// explain turns the parser's error into one that names the place to mend, and the cure.
func (d *document) explain(err error) views.Diagnostic {
	load, isLoad := errors.AsType[*yaml.LoadError](err)
	if !isLoad {
		return views.Diagnostic{At: d.at(0, 0), Message: err.Error()}
	}
	mark, context := load.Mark, load.ContextMsg
	if strings.Contains(context, "quoted") || strings.Contains(context, "simple key") {
		mark = load.ContextMark // the parser notices these only further on
	}
	fault := views.Diagnostic{At: d.at(mark.Line, mark.Column), Message: "not valid YAML: " + load.Message}
	line := d.line(mark.Line)
	lead := string([]rune(line)[:min(max(mark.Column-1, 0), utf8.RuneCountInString(line))])
	switch {
	case strings.Trim(indentOf(line), " ") != "":
		fault.Hint = "indent with plain spaces, not tabs"
	case strings.Contains(load.Message, "escape") || strings.Contains(load.Message, "hexadecimal"):
		fault.Hint = `\ is an escape between double quotes: use single quotes, or / in a path`
	case strings.Contains(context, "flow") && load.ContextMark.Line != mark.Line:
		fault.At = d.at(load.ContextMark.Line, load.ContextMark.Column)
		fault.Hint = "close this bracket"
	case strings.Contains(context, "flow"):
		fault.Hint = "between { } or [ ], commas part the entries, and a value that has commas, braces or brackets needs single quotes"
	case strings.Contains(context, "quoted"):
		fault.Hint = "close this quote"
	case strings.Contains(lead, ": "): // the trouble lies within a value
		fault.Hint = "put the whole value in single quotes"
	case strings.Contains(load.Message, "mapping values"):
		fault.At, fault.Hint = d.runOn(mark.Line)
	default:
		fault.Hint = cmp.Or(spacingHint(line), "line this up with the keys, or the dashes, that it goes with")
	}
	return fault
}

// runOn explains a line that YAML took for more of the value on the line before it.
func (d *document) runOn(number int) (at views.Position, hint string) {
	before := number - 1
	for before > 1 && blankLine.MatchString(d.line(before)) {
		before--
	}
	if hint := spacingHint(d.line(before)); hint != "" {
		return d.startOf(before), hint
	}
	return d.startOf(number), fmt.Sprintf("YAML reads this as more of the value on line %d: check the indentation of both", before)
}

var (
	blankLine = regexp.MustCompile(`^\s*(#|$)`)
	tightDash = regexp.MustCompile(`^\s*-\S`)
	// entryStart matches a line that starts with a key, or with the dash of a list.
	entryStart = regexp.MustCompile(`^\s*-(\s|$)|:(\s|$)`)
)

// spacingHint returns the cure for a line that is neither a key nor an entry of a list; "" for one that is.
func spacingHint(line string) string {
	switch {
	case tightDash.MatchString(line):
		return "put a space after the dash"
	case !entryStart.MatchString(line):
		return "write key: value, with a colon and a space"
	}
	return ""
}

func indentOf(line string) string {
	return line[:len(line)-len(strings.TrimLeftFunc(line, unicode.IsSpace))]
}

// startOf is the place of a line's first character that is not blank.
func (d *document) startOf(number int) views.Position {
	return d.at(number, utf8.RuneCountInString(indentOf(d.line(number)))+1)
}
