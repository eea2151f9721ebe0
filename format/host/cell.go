package host

import (
	"bytes"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// cell is the place and the form of one column in a line.
type cell struct {
	column  int
	printed bool
	// The cell is length bytes from start, after some blanks.
	spaces, start, length int
	// format is the column's, with the mask that applies, if any.
	format value.Format
	// number is set if the cell shows an accumulator.
	number *numberForm
	// key is the column's rank among the sort keys, or -1. Convert gives the key
	// the column's format, and converted says that the cell does not just copy it.
	key       int
	convert   zos.Converter
	converted bool
	// edited is set if the cell holds an edited number, which a delimited file does not quote.
	edited bool
}

func (l *layout) newCell(column int) cell {
	declared, own := &l.view.Columns[column], &l.Columns[column]
	c := cell{column: column, printed: !declared.Hidden, spaces: own.Spaces, length: declared.Format.Length, format: l.Media.Cells().Pictured(declared.Format), key: -1}
	for k, key := range l.Keys {
		if l.view.Keys[k].Column == column {
			c.key = k
			c.converted = convertsKey(l.Media, key.Format, c.format) || !l.Mainframe && misshapen(key.Format, c.format)
			c.convert = zos.Rules{Defects: l.Mainframe}.Convert(key.Format, c.format)
			c.printed = c.printed && (key.AsData || l.Media != views.HostReport)
		}
	}
	if own.Subtotal != views.HostNone || own.Calculate != nil || declared.Area == views.CT {
		c.number = newNumberForm(c.format, zos.Rules{LargeNumbers: l.LargeNumbers})
	}
	// Bytes that are only copied stay what the column says that they are, whatever the medium.
	c.edited = declared.Format.Usage == value.Edited || c.format.Usage == value.Edited && (c.number != nil || c.converted)
	return c
}

// convertsKey reports whether z/OS converts a key to its column's format.
func convertsKey(media views.HostMedia, key, column value.Format) bool {
	switch key.Usage {
	case value.Binary, value.SortableBinary, value.SortablePacked:
		return true
	}
	return column.Date != "" || key.Usage == value.Packed && media == views.HostDelimited
}

// misshapen reports whether the bytes of a numeric key would not be the same number in its column.
func misshapen(key, column value.Format) bool {
	if key.Usage == value.Zoned && column.Usage == value.Text {
		return key.Length > column.Length
	}
	return key.Usage != value.Text && (key.Usage != column.Usage || key.Length != column.Length || key.Decimals != column.Decimals)
}

// spellKey returns a numeric key as a plain decimal.
func spellKey(key value.Format, stored []byte) (digits []byte, ok bool) {
	key.Signed = key.Signed || key.Usage != value.Binary
	switch key.Usage {
	case value.Text:
		return nil, false
	case value.Edited, value.Masked:
		return bytes.TrimSpace(zos.Charset.AppendUTF8(nil, stored)), true
	}
	key.Charset = zos.Charset
	n, fault := key.ReadInteger(stored)
	return value.AppendDecimal(nil, n, key.Decimals), fault == value.NoFault
}

// put writes a cell, and the blanks before it, into a line.
func (a *accumulator) put(line []byte, c *cell, t *totals) {
	for i := c.start - c.spaces; i < c.start; i++ {
		line[i] = blank
	}
	if dst := line[c.start:][:c.length]; c.number != nil {
		a.putNumber(dst, c, t.shown[c.column])
	} else {
		a.putStored(dst, c)
	}
}

// putNumber writes an accumulator's cell, and reports whether it has overflowed.
func (a *accumulator) putNumber(dst []byte, c *cell, n *amount) (overflowed bool) {
	if n.undivided {
		a.faults.note(c.column, dividedByZero, nil)
	}
	fault := c.number.put(dst, n)
	if fault == "" {
		return false
	}
	a.faults.note(c.column, fault, n.number())
	return fault == zos.Filled
}

// putStored writes the cell of a data or key column, from the current record.
func (a *accumulator) putStored(dst []byte, c *cell) {
	stored := a.current.bytes(c.column)
	if c.key < 0 && a.inherited != nil {
		stored = a.inherited[c.column]
	}
	switch {
	case c.converted:
		a.convertKey(dst, c, stored)
	case len(stored) >= len(dst):
		copy(dst, stored)
	case c.format.Usage == value.Text:
		value.Left.Place(dst, stored, blank)
	default:
		value.Fill(dst, blank)
		copy(dst[len(dst)-len(stored):], stored)
	}
}

func (a *accumulator) convertKey(dst []byte, c *cell, stored []byte) {
	fault := c.convert(dst, stored)
	if zos.Stops(string(fault)) {
		// The format phase goes on where the extract phase would not.
		value.Fill(dst, asterisk)
		fault = zos.InvalidDigits
	}
	if fault != "" {
		a.faults.note(c.column, fault, nil)
	}
}
