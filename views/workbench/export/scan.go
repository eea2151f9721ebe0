package export

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/onepass/onepass/codec/zos"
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

const (
	rootName   = "safrxml"
	cdataStart = "<![CDATA["
)

// tables holds the rows of all the documents, in the order read, by table name.
type tables map[string][]*row

// scanner cuts one document into rows.
type scanner struct {
	*xml.Decoder
	text   string
	tables tables
	path   string
	// document is the index of this one among those read.
	document int
	rooted   bool

	// depth is that of the innermost open element. It lies in table, row and cell, and content is the cell's so far.
	depth   int
	table   string
	row     row
	cell    cell
	content []byte
}

// scan adds the rows of a document, or says why it is no export.
func (t tables) scan(document views.Document, index int) *views.Diagnostic {
	text := textOf(document)
	if lostLineEnds(document.Content) {
		// A comment in logic text would swallow the statements after it.
		return &views.Diagnostic{At: views.Position{File: document.Path}, Message: "the export is in z/OS records, and has no line ends", Hint: "transfer it again as text"}
	}
	if ebcdicStart.Match(document.Content) && strings.Contains(text, "CDATA") && !strings.Contains(text, cdataStart) {
		// The brackets show that it is another page, but several pages have them in the same places.
		return &views.Diagnostic{At: views.Position{File: document.Path}, Message: "the export is in an EBCDIC page other than cp1047", Hint: "transfer it again as text"}
	}
	s := &scanner{Decoder: xml.NewDecoder(strings.NewReader(text)), text: text, tables: t, path: document.Path, document: index}
	// The text is in UTF-8 by now, whatever it declares.
	s.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	for {
		token, err := s.Token()
		switch {
		case errors.Is(err, io.EOF) && s.rooted:
			return nil
		case errors.Is(err, io.EOF):
			return &views.Diagnostic{At: views.Position{File: s.path}, Message: "this is not a Workbench export: it has no <" + rootName + "> element"}
		case err != nil:
			return s.damaged(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if fault := s.begin(token.Name.Local); fault != nil {
				return fault
			}
		case xml.EndElement:
			s.end()
		case xml.CharData:
			if s.depth >= cellDepth {
				s.content = append(s.content, token...)
			}
		}
	}
}

func (s *scanner) begin(name string) *views.Diagnostic {
	s.depth++
	switch s.depth {
	case rootDepth:
		if name != rootName {
			return &views.Diagnostic{
				At: s.position(), Message: fmt.Sprintf("this is not a Workbench export: its root is <%.40s>, not <%s>", name, rootName),
				Hint: "export the views from the Workbench as XML; VDP XML cannot be read",
			}
		}
		s.rooted = true
	case tableDepth:
		s.table = name
	case rowDepth:
		at := views.Position{File: s.path, Line: s.position().Line}
		s.row = row{table: s.table, document: s.document, at: at, cells: s.row.cells[:0]}
	case cellDepth:
		at := s.position()
		if strings.HasPrefix(s.text[s.InputOffset():], cdataStart) {
			at.Column += len(cdataStart)
		}
		s.cell = cell{name: name, line: at.Line, column: at.Column}
		s.content = s.content[:0]
	case maxDepth + 1:
		return &views.Diagnostic{At: s.position(), Message: fmt.Sprintf("elements are nested more than %d deep, which no export is", maxDepth)}
	}
	return nil
}

// end keeps the cell or the row that has just ended, unless it is empty.
func (s *scanner) end() {
	switch {
	case s.depth == cellDepth && len(s.content) > 0:
		s.cell.text = string(s.content)
		s.row.cells = append(s.row.cells, s.cell)
	case s.depth == rowDepth && len(s.row.cells) > 0:
		kept := s.row
		kept.cells = slices.Clone(kept.cells)
		s.tables[kept.table] = append(s.tables[kept.table], &kept)
	}
	s.depth--
}

// position is that of the next token.
func (s *scanner) position() views.Position {
	line, column := s.InputPos()
	return views.Position{File: s.path, Line: line, Column: column}
}

func (s *scanner) damaged(cause error) *views.Diagnostic {
	if syntax, ok := errors.AsType[*xml.SyntaxError](cause); ok {
		cause = errors.New(syntax.Msg) // without its own line number
	}
	return &views.Diagnostic{At: s.position(), Message: "the XML is damaged: " + cause.Error(), Hint: "export it again, and transfer the whole file"}
}

// ebcdicStart matches blanks, line ends and a < in EBCDIC.
var ebcdicStart = regexp.MustCompile(`^[\x40\x15\x25\x0D]*\x4C`)

// xmlStart matches the start of an export's text, and hostXML that of one in EBCDIC, after any length words.
var (
	xmlStart = regexp.MustCompile(`^\s*<(\?xml|!--|` + rootName + `)`)
	hostXML  = [][]byte{zos.Encode("<?xml"), zos.Encode("<" + rootName)}
)

// HeadLength is how many of a file's first bytes Is needs.
const HeadLength = 512

// Is reports whether a document starts as an export does, in any encoding that an export can have.
func Is(document views.Document) bool {
	document.Content = document.Content[:min(len(document.Content), HeadLength)]
	return xmlStart.MatchString(textOf(document)) || hostStart(document.Content) >= 0
}

// hostStart returns where the XML starts in an export in EBCDIC, or -1.
func hostStart(content []byte) int {
	const lengthWords = 8
	for at := range min(len(content), lengthWords+1) {
		if slices.ContainsFunc(hostXML, func(start []byte) bool { return bytes.HasPrefix(content[at:], start) }) {
			return at
		}
	}
	return -1
}

// lostLineEnds reports whether a binary transfer has left an export's lines behind length words, or padded to one length.
func lostLineEnds(content []byte) bool {
	switch at := hostStart(content); {
	case at < 0:
		return false
	case bytes.IndexByte(content[:at], 0) >= 0:
		return true
	}
	return !bytes.ContainsAny(content, "\x15\x25") && bytes.Contains(content, zos.Encode(">        "))
}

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
	return string(text)
}
