package export

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/onepass/onepass/internal/value/zos"
	"github.com/onepass/onepass/views"
)

// The depths of an export's elements. The tags of anything deeper are ignored.
const (
	rootDepth = 1 + iota
	tableDepth
	rowDepth
	cellDepth
	maxDepth = 32
)

const rootName = "safrxml"

// tables holds the rows of all the documents, in the order read, by table name.
type tables map[string][]*row

// scanner cuts one document into rows.
type scanner struct {
	tokenizer
	tables tables
	path   string
	// document is the index of this one among those read.
	document int
	rooted   bool

	// row and cell are those being read, and content is the cell's so far.
	row     row
	cell    cell
	content []byte

	// Lines are counted up to the offset counted, which is on the line that starts at lineStart.
	counted, lines, lineStart int
}

// scan adds the rows of a document, or says why it is no export.
func (t tables) scan(document views.Document, index int) *views.Diagnostic {
	s := &scanner{tokenizer: tokenizer{text: textOf(document)}, tables: t, path: document.Path, document: index}
	for {
		kind, text, err := s.next()
		switch {
		case errors.Is(err, io.EOF) && s.rooted:
			return s.checkCharacters()
		case errors.Is(err, io.EOF):
			return &views.Diagnostic{At: views.Position{File: s.path}, Message: "this is not a Workbench export: it has no <" + rootName + "> element"}
		case err != nil:
			return s.damaged(err)
		case kind == startTag:
			if fault := s.begin(text); fault != nil {
				return fault
			}
		case kind == endTag:
			s.end()
		case kind == characters && len(s.open) >= cellDepth:
			s.content = append(s.content, text...)
		}
	}
}

func (s *scanner) begin(name string) *views.Diagnostic {
	switch len(s.open) {
	case rootDepth:
		if name != rootName {
			return &views.Diagnostic{
				At: s.position(), Message: fmt.Sprintf("this is not a Workbench export: its root is <%.40s>, not <%s>", name, rootName),
				Hint: "export the views from the Workbench as XML; VDP XML cannot be read",
			}
		}
		s.rooted = true
	case rowDepth:
		at := views.Position{File: s.path, Line: s.position().Line}
		s.row = row{table: s.open[tableDepth-1], document: s.document, at: at, cells: s.row.cells[:0]}
	case cellDepth:
		at := s.position()
		if strings.HasPrefix(s.text[s.at:], cdataStart) {
			at.Column += len(cdataStart)
		}
		s.cell, s.content = cell{name: name, line: at.Line, column: at.Column}, s.content[:0]
	case maxDepth + 1:
		return &views.Diagnostic{At: s.position(), Message: fmt.Sprintf("elements are nested more than %d deep, which no export is", maxDepth)}
	}
	return nil
}

// end keeps the cell or the row that has just ended, unless it is empty.
func (s *scanner) end() {
	switch depth := len(s.open) + 1; {
	case depth == cellDepth && len(s.content) > 0:
		s.cell.text = string(s.content)
		s.row.cells = append(s.row.cells, s.cell)
	case depth == rowDepth && len(s.row.cells) > 0:
		kept := s.row
		kept.cells = slices.Clone(kept.cells)
		s.tables[kept.table] = append(s.tables[kept.table], &kept)
	}
}

// position is that of the next token.
func (s *scanner) position() views.Position {
	passed := s.text[s.counted:s.at]
	if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
		s.lines += strings.Count(passed, "\n")
		s.lineStart = s.counted + last + 1
	}
	s.counted = s.at
	return views.Position{File: s.path, Line: s.lines + 1, Column: s.at - s.lineStart + 1}
}

// checkCharacters refuses the control characters that XML cannot hold, such as a failed transfer leaves.
func (s *scanner) checkCharacters() *views.Diagnostic {
	for i, b := range []byte(s.text) {
		if b < ' ' && b != '\n' && b != '\t' {
			s.at, s.counted, s.lines, s.lineStart = i, 0, 0, 0
			return s.damaged(fmt.Errorf("it has the control character %U", b))
		}
	}
	return nil
}

func (s *scanner) damaged(cause error) *views.Diagnostic {
	return &views.Diagnostic{At: s.position(), Message: "the XML is damaged: " + cause.Error(), Hint: "export it again, and transfer the whole file"}
}

// ebcdicStart matches blanks, line ends and a < in EBCDIC.
var ebcdicStart = regexp.MustCompile(`^[\x40\x15\x25\x0D]*\x4C`)

// textOf undoes what a binary transfer from z/OS, or an editor on Windows, does to an export.
// The encoding that the XML declares seldom survives either, so it goes by the bytes.
func textOf(document views.Document) string {
	text := document.Text()
	switch {
	case utf8.Valid(text):
	case ebcdicStart.Match(text):
		text = bytes.ReplaceAll(zos.Charset.AppendUTF8(nil, text), []byte("\u0085"), []byte("\n"))
	default:
		text, _ = charmap.Windows1252.NewDecoder().Bytes(text) // every byte is a character
	}
	return strings.ReplaceAll(strings.ReplaceAll(string(text), "\r\n", "\n"), "\r", "\n")
}
