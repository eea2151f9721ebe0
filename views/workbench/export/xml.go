package export

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/onepass/onepass/internal/value/zos"
	"github.com/onepass/onepass/views"
)

// The depths of an export's elements. Anything deeper is ignored.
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
	tables   tables
	path     string
	document int
	text     []byte

	depth  int
	rooted bool
	table  string
	row    *row
	cell   cell
	value  []byte
}

func (t tables) scan(document views.Document, index int) *views.Diagnostic {
	text := inUTF8(document.Content)
	s := &scanner{Decoder: xml.NewDecoder(bytes.NewReader(text)), tables: t, path: document.Path, document: index, text: text}
	// The declared encoding seldom survives the transfer from z/OS, so inUTF8 went by the bytes.
	s.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	for {
		token, err := s.Token()
		switch {
		case errors.Is(err, io.EOF) && s.rooted:
			return nil
		case errors.Is(err, io.EOF):
			return &views.Diagnostic{At: views.Position{File: s.path}, Message: "this is not a Workbench export: it has no <" + rootName + "> element"}
		case err != nil:
			if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
				err = errors.New(syntax.Msg)
			}
			return &views.Diagnostic{At: s.position(), Message: "the XML is damaged: " + err.Error(), Hint: "export it again, and transfer the whole file"}
		}
		if fault := s.take(token); fault != nil {
			return fault
		}
	}
}

func (s *scanner) position() views.Position {
	line, column := s.InputPos()
	return views.Position{File: s.path, Line: line, Column: column}
}

func (s *scanner) take(token xml.Token) *views.Diagnostic {
	switch t := token.(type) {
	case xml.StartElement:
		s.depth++
		return s.open(t.Name.Local)
	case xml.CharData:
		if s.depth >= cellDepth {
			s.value = append(s.value, t...)
		}
	case xml.EndElement:
		if s.depth == cellDepth && len(s.value) > 0 {
			s.cell.text = string(s.value)
			s.row.cells = append(s.row.cells, s.cell)
		}
		s.depth--
	}
	return nil
}

func (s *scanner) open(name string) *views.Diagnostic {
	at := s.position()
	switch s.depth {
	case rootDepth:
		if s.rooted = name == rootName; !s.rooted {
			return &views.Diagnostic{At: at, Message: fmt.Sprintf("this is not a Workbench export: its root is <%s>, not <%s>", name, rootName),
				Hint: "export the views from the Workbench as XML; VDP XML cannot be read"}
		}
	case tableDepth:
		s.table = name
	case rowDepth:
		at.Column = 0
		s.row = &row{table: s.table, document: s.document, at: at}
		s.tables[s.table] = append(s.tables[s.table], s.row)
	case cellDepth:
		if bytes.HasPrefix(s.text[s.InputOffset():], []byte(cdataStart)) {
			at.Column += len(cdataStart)
		}
		s.cell, s.value = cell{name: name, line: at.Line, column: at.Column}, s.value[:0]
	case maxDepth + 1:
		return &views.Diagnostic{At: at, Message: fmt.Sprintf("elements are nested more than %d deep, which no export is", maxDepth)}
	}
	return nil
}

// ebcdicStart matches blanks, line ends and a < in EBCDIC.
var ebcdicStart = regexp.MustCompile(`^[\x40\x15\x25\x0D]*\x4C`)

// inUTF8 undoes what a binary transfer from z/OS, or an editor on Windows, does to an export.
func inUTF8(content []byte) []byte {
	switch {
	case bytes.HasPrefix(content, []byte("\xFF\xFE")), bytes.HasPrefix(content, []byte("\xFE\xFF")):
		content, _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Bytes(content) // replaces what it cannot read
	case utf8.Valid(content):
	case ebcdicStart.Match(content):
		content = bytes.ReplaceAll(zos.Charset.AppendUTF8(nil, content), []byte("\u0085"), []byte("\n"))
	default:
		content, _ = charmap.Windows1252.NewDecoder().Bytes(content) // every byte is a character
	}
	return bytes.TrimPrefix(content, []byte("\uFEFF"))
}
