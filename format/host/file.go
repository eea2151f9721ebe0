package host

import (
	"bytes"
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// filer makes the rows of a fixed or a delimited file.
type filer struct {
	*accumulator
	out *lines
	// line is the row being made, and cell the field of a delimited one.
	line, cell []byte
}

func newFiler(a *accumulator, out *lines) *filer {
	return &filer{accumulator: a, out: out, line: make([]byte, a.width), cell: make([]byte, a.width)}
}

func (f *filer) take(r record, shared int) {
	if !f.summary {
		if f.takeDetail(r) {
			f.writeRow(f.loaded, nil)
		}
		return
	}
	if shared < len(f.Keys) {
		f.end()
	}
	f.takeMember(r)
}

func (f *filer) end() {
	if f.group.members > 0 && f.closeGroup() {
		f.writeRow(f.group, f.atBreak)
	}
	f.group.clear()
}

// writeRow writes the cells of a record or a group. Some calculations may be repeated before each.
func (f *filer) writeRow(t *totals, repeated []int) {
	if !f.out.admit() {
		return
	}
	f.line = f.line[:0]
	fields := 0
	for i := range f.cells {
		c := &f.cells[i]
		f.repeat(t, repeated)
		if !c.printed {
			continue
		}
		if f.Media != views.HostDelimited {
			f.line = f.line[:c.start+c.length]
			f.put(f.line, c, t)
			continue
		}
		// z/OS loses the delimiters of leading fields that are empty.
		if len(f.line) > 0 || fields > 0 && !f.Mainframe {
			f.line = append(f.line, f.delimiter)
		}
		fields++
		f.appendField(c, t)
	}
	f.out.rows++
	f.out.write(f.line)
}

// appendField adds a cell to a delimited row, without its padding.
func (f *filer) appendField(c *cell, t *totals) {
	whole, overflowed := f.cell[:c.length], false
	if c.number != nil {
		overflowed = f.putNumber(whole, c, t.shown[c.column])
	} else {
		f.putStored(whole, c)
	}
	field, closing := trimPadding(whole), f.quote
	switch {
	case len(field) > 0:
	case len(whole) > 0 && whole[0] == blank:
		field = whole[:1]
	case f.Mainframe:
		closing = nil // z/OS loses it
	}
	if !c.edited && !overflowed {
		f.line = append(f.appendQuoted(append(f.line, f.quote...), field), closing...)
		return
	}
	// z/OS drops the last zeros of a column with decimals even if its mask shows no point.
	if c.format.Decimals > 0 && (f.Mainframe || bytes.IndexByte(field, point) >= 0) {
		field = value.Trim(field, zos.Charset.Zero())
	}
	f.line = append(f.line, field...)
}

// appendQuoted doubles the quotes in a field, except under mainframe rules: z/OS
// leaves them as they are, and the row then cannot be read back.
func (f *filer) appendQuoted(dst, field []byte) []byte {
	if f.Mainframe || f.quote == nil {
		return append(dst, field...)
	}
	for _, b := range field {
		dst = append(dst, b)
		if b == f.quote[0] {
			dst = append(dst, b)
		}
	}
	return dst
}

// trimPadding takes blanks and X'00' from both ends.
func trimPadding(text []byte) []byte {
	text = value.Trim(text, blank) // a word at a time
	for len(text) > 0 && (text[len(text)-1] == blank || text[len(text)-1] == 0) {
		text = text[:len(text)-1]
	}
	for len(text) > 0 && (text[0] == blank || text[0] == 0) {
		text = text[1:]
	}
	return text
}

// headerRow names the columns of a delimited file.
func (l *layout) headerRow() (row []byte) {
	for _, c := range l.cells {
		if !c.printed {
			continue
		}
		if len(row) > 0 {
			row = append(row, l.delimiter)
		}
		headings := l.Columns[c.column].Headings
		name := strings.TrimRight(headings[0], " ")
		for _, more := range headings[1:] {
			more = strings.TrimRight(more, " ")
			if more != "" {
				name += " " + more
			}
		}
		row = append(row, l.Encode(`"`+name+`"`)...)
	}
	return row
}
