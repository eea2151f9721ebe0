package cell

import (
	"encoding/binary"
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// Field is one cell of a line.
type Field struct {
	// Column indexes a batch's vectors.
	Column int
	Look
	// Lead comes first, always. Before and After enclose a value, and Empty
	// stands for all three where there is none.
	Lead, Before, After, Empty string
	// Blank stands for a value that prints as nothing.
	Blank string
}

// Syntax is what a file format does to text.
type Syntax struct {
	// Special lists the ASCII characters that Escape might change, besides the
	// control characters, and Suspect those that matter only at the start.
	Special, Suspect string
	// Escape appends UTF-8 text as the format wants it, and says if the user
	// should hear of the change. Text with none of those characters, and none
	// beyond ASCII, goes into the file without it.
	Escape func(dst, text []byte) (out []byte, noted bool)
}

// Layout prints batches as lines. It is safe from several threads at once.
//
// It works on a strip of rows at a time: a tight loop for each column leaves
// its cells in an arena, with a span for each, and one more loop joins them.
// No loop has a branch that hangs on an ordinary value.
type Layout struct {
	fields []printer
	end    string
	// bands is set for a wide line, and has its fields a few at a time.
	bands []Layout
}

// The strips of a line with more than wideFields would not stay in the cache. Such a line is printed
// in bands of bandFields, whose lines are then joined as if they were cells.
const wideFields, bandFields = 128, 32

// printer is a field with what it has worked out beforehand.
type printer struct {
	Field
	syntax  *Syntax
	text    *textPrinter // nil unless the values are runs of bytes
	picture *picture     // nil unless the values fit one
	// escaped is set if a number or date may need escaping.
	escaped bool
}

// NewLayout returns the layout of lines that hold the fields and then end.
func NewLayout(fields []Field, end string, syntax Syntax) *Layout {
	l := &Layout{fields: make([]printer, len(fields)), end: end}
	recoders := map[value.Charset]*recoder{}
	for i, f := range fields {
		p := &l.fields[i]
		p.Field, p.syntax = f, &syntax
		switch {
		case f.Spanned():
			if recoders[f.Charset] == nil {
				recoders[f.Charset] = newRecoder(f.Charset, &syntax)
			}
			p.text = &textPrinter{look: f.Look, syntax: &syntax, recoder: recoders[f.Charset]}
		case f.spelled() || syntax.touchesNumbers():
			p.escaped = true
		default:
			p.picture = pictureOf(f.Type)
		}
	}
	if len(fields) > wideFields {
		for band := range slices.Chunk(l.fields, bandFields) {
			l.bands = append(l.bands, Layout{fields: band})
		}
	}
	return l
}

// Append appends a line for each of the rows, and returns how many cells Escape noted.
func (l *Layout) Append(dst []byte, columns []*vector.Vector, rows vector.Rows) (out []byte, noted int) {
	if l.bands != nil {
		return l.appendBands(dst, columns, rows)
	}
	// The last strip has no cells: its glue ends the line.
	w, strips := takeWorkspace(len(l.fields)+1, rows)
	defer workspaces.Put(w)
	l.glue(strips, columns)
	for part := range slices.Chunk(rows, stripRows) {
		l.print(strips, w, columns, part)
		dst = appendJoined(dst, strips, len(part))
	}
	return dst, w.noted
}

// appendBands is Append for a wide line. The bands take turns at one set of strips, and each leaves its lines in a strip of its own.
func (l *Layout) appendBands(dst []byte, columns []*vector.Vector, rows vector.Rows) (out []byte, noted int) {
	w, strips := takeWorkspace(bandFields+1+len(l.bands)+1, rows)
	defer workspaces.Put(w)
	lines := strips[bandFields+1:]
	lines[len(l.bands)].setGlue(l.end, "", "")
	for part := range slices.Chunk(rows, stripRows) {
		for i := range l.bands {
			band, line := &l.bands[i], &lines[i]
			cells := strips[:len(band.fields)+1]
			band.glue(cells, columns)
			band.print(cells, w, columns, part)
			line.setGlue("", "", "")
			line.own(appendJoined(line.arena[:0], cells, len(part)))
			line.spans = cells[len(band.fields)].spans
		}
		dst = appendJoined(dst, lines, len(part))
	}
	return dst, w.noted
}

// print fills a strip for each field.
func (l *Layout) print(strips []strip, w *workspace, columns []*vector.Vector, rows vector.Rows) {
	for i := range l.fields {
		p := &l.fields[i]
		p.print(&strips[i], w, columns[p.Column], rows)
	}
}

// AppendCounted appends the first field's values that are not empty, each after
// its length as four bytes, little-endian.
func (l *Layout) AppendCounted(dst []byte, columns []*vector.Vector, rows vector.Rows) []byte {
	w, strips := takeWorkspace(1, rows)
	defer workspaces.Put(w)
	p, s := &l.fields[0], &strips[0]
	v := columns[p.Column]
	for part := range slices.Chunk(rows, stripRows) {
		p.print(s, w, v, part)
		n := len(dst)
		dst = slices.Grow(dst, s.size+4*len(part)+block)
		dst = dst[:cap(dst)]
		for i, row := range part {
			if !v.Empty.Has(int(row)) {
				binary.LittleEndian.PutUint32(dst[n:], s.spans[i].length)
				n += 4 + copyShort(dst[n+4:], s.cell(i))
			}
		}
		dst = dst[:n]
	}
	return dst
}

// glue sets the text that comes before each field's cells in this batch.
func (l *Layout) glue(strips []strip, columns []*vector.Vector) {
	after := ""
	for i := range l.fields {
		p := &l.fields[i]
		if p.enclosesCells(columns[p.Column]) {
			strips[i].setGlue(after, p.Lead, "")
			after = ""
		} else {
			strips[i].setGlue(after, p.Lead, p.Before)
			after = p.After
		}
	}
	strips[len(l.fields)].setGlue(after, l.end, "")
}

// enclosesCells reports whether Before and After differ from row to row, and so cannot be glue.
func (p *printer) enclosesCells(v *vector.Vector) bool {
	return p.Blank != "" || (p.Empty != "" || p.Before != "" || p.After != "") && v.Empty.Any()
}

// print fills a strip in the quickest way that its values allow.
func (p *printer) print(s *strip, w *workspace, v *vector.Vector, rows vector.Rows) {
	switch {
	case p.text != nil:
		p.text.print(s, w, v, rows)
	case p.picture != nil && isNarrow(v, rows) && p.picture.print(s, w.numbers(v, rows)):
		// The picture held them all.
	case !p.escaped && p.Kind == value.KindNumber:
		printNumbers(s, v, rows, p.Scale)
	default:
		p.printEach(s, w, v, rows)
	}
	if p.enclosesCells(v) {
		p.enclose(s, w, v, rows)
	} else if v.Empty.Any() {
		for i, row := range rows {
			if v.Empty.Has(int(row)) {
				s.spans[i].length = 0
			}
		}
	}
}

// printEach is the general way, a call for each value.
func (p *printer) printEach(s *strip, w *workspace, v *vector.Vector, rows vector.Rows) {
	arena := s.arena[:0]
	for i, row := range rows {
		start := len(arena)
		switch {
		case v.Empty.Has(int(row)):
		case p.escaped:
			w.utf8 = p.Append(w.utf8[:0], v, int(row))
			arena, _ = p.syntax.Escape(arena, w.utf8)
		default:
			arena = p.Append(arena, v, int(row))
		}
		s.spans[i] = span{uint32(start), uint32(len(arena) - start)}
	}
	s.own(arena)
}

// enclose prints the strip's cells again, each with what goes round it.
func (p *printer) enclose(s *strip, w *workspace, v *vector.Vector, rows vector.Rows) {
	arena := w.spare[:0]
	for i, row := range rows {
		start := len(arena)
		switch cell := s.cell(i); {
		case v.Empty.Has(int(row)):
			arena = append(arena, p.Empty...)
		case len(cell) == 0 && p.Blank != "":
			arena = append(arena, p.Blank...)
		default:
			arena = append(append(append(arena, p.Before...), cell...), p.After...)
		}
		s.spans[i] = span{uint32(start), uint32(len(arena) - start)}
	}
	w.spare = s.arena
	s.own(arena)
}

// isNarrow reports whether Low alone holds the listed rows.
func isNarrow(v *vector.Vector, rows vector.Rows) bool {
	if v.Form == vector.Narrow {
		return true
	}
	var differ int64
	for _, row := range rows {
		differ |= v.High[row%vector.Size] ^ v.Low[row%vector.Size]>>63
	}
	return differ == 0
}
