package diff

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// The names of the column that has all the bytes outside a record's other columns.
const (
	wholeRecord = "record"
	otherBytes  = "(other bytes)"
)

// cutter turns a record into text: a cell for each column, and a last one for the bytes between and after them.
type cutter struct {
	columns []control.LayoutColumn
	// integers has the format of each column that holds one.
	integers []*value.Format
	charset  value.Charset
	cells    [][]byte
	rest     []byte
}

func openRecords(ctx context.Context, inputs store.Inputs, file *File, charset value.Charset) (*table, error) {
	layout := file.Layout
	framing := records.Framing{Kind: records.Lines, Charset: charset, Bound: true}
	switch layout.RecordFormat {
	case "FB":
		framing.Kind, framing.Length = records.Fixed, layout.RecordLength
		if layout.RecordLength < 1 || layout.RecordLength > records.MaxLength {
			return nil, fmt.Errorf("the length of the records of %s is not known: give the output an lrecl", file.Path)
		}
	case "VB":
		framing.Kind = records.Variable
	}

	c := &cutter{columns: layout.Columns, charset: charset, cells: make([][]byte, len(layout.Columns)+1)}
	cut := c.cut
	if layout.Format == string(views.Records) && !charset.EBCDIC() && len(c.columns) > 0 {
		// An export's record was recoded whole, so its offsets are those of the host's code page.
		var text, hosted []byte
		c.charset = zos.Charset
		cut = func(record []byte) (_ [][]byte, err error) {
			text = charset.AppendUTF8(text[:0], record)
			if hosted, err = output.AppendEncoded(hosted[:0], text, zos.Charset); err != nil {
				return nil, err
			}
			return c.cut(hosted)
		}
	}
	end, taken := 0, 0
	for _, column := range c.columns {
		if column.Offset < end || column.Length < 0 || max(column.Offset, column.Length) > records.MaxLength {
			return nil, fmt.Errorf("the control report gives column %s of %s an impossible place", column.Name, layout.Output)
		}
		end, taken = column.Offset+column.Length, taken+column.Length
		c.integers = append(c.integers, column.Integer(c.charset))
	}

	trailer := []byte(output.TrailerWord)
	charset.EncodeASCII(trailer)
	t, err := scan(ctx, inputs, file, framing, trailer, cut)
	if err != nil {
		return nil, err
	}
	t.columns = slices.Concat(layout.Columns, []control.LayoutColumn{{Name: otherBytes}})
	t.full = framing.Kind == records.Fixed && taken == framing.Length
	if len(layout.Columns) == 0 {
		t.columns[0].Name = wholeRecord
	}
	return t, nil
}

func (c *cutter) cut(record []byte) ([][]byte, error) {
	part := func(from, to int) []byte { return record[min(from, len(record)):min(to, len(record))] }
	end := 0
	c.rest = c.rest[:0]
	for i, column := range c.columns {
		c.rest = append(c.rest, part(end, column.Offset)...)
		end = column.Offset + column.Length
		c.cells[i] = c.appendCell(c.cells[i][:0], i, part(column.Offset, end))
	}
	// X'00' pads an export's fixed records.
	c.rest = append(c.rest, value.Trim(part(end, len(record)), 0)...)
	last := len(c.columns)
	c.cells[last] = c.appendText(c.cells[last][:0], c.rest)
	return c.cells, nil
}

// appendCell spells a column's bytes: nothing for blanks, and hex for what is not a value of its type.
func (c *cutter) appendCell(dst []byte, i int, stored []byte) []byte {
	column, blank := &c.columns[i], c.charset.Blank()
	if column.Type == "text" {
		for column.Number && len(stored) > 0 && stored[0] == blank {
			stored = stored[1:]
		}
		return c.appendText(dst, stored)
	}
	if f := c.integers[i]; f != nil {
		if n, fault := f.ReadInteger(stored); fault == value.NoFault {
			dst = value.AppendDecimal(dst, n, max(f.Decimals, 0))
			for places := f.Decimals; places < 0 && !n.IsZero(); places++ {
				dst = append(dst, '0')
			}
			return dst
		}
	}
	if len(value.Trim(stored, blank)) == 0 {
		return dst
	}
	return appendHex(dst, stored)
}

// appendText spells text without its trailing blanks, or in hex if it could be misread or be taken for hex.
func (c *cutter) appendText(empty, stored []byte) []byte {
	stored = value.Trim(stored, c.charset.Blank())
	text := c.charset.AppendUTF8(empty, stored)
	if bytes.HasPrefix(text, []byte("X'")) || bytes.ContainsFunc(text, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) }) {
		return appendHex(text[:0], stored)
	}
	return text
}

func appendHex(dst, stored []byte) []byte { return fmt.Appendf(dst, "X'%X'", stored) }
