// Package workfile writes and reads extract files: the rows of views between the
// extract and format phases, as SAFR's extract records, then a header record for
// each view and partition, then a control record. docs/extract-files.md has the layouts.
//
// Beside each file lies its manifest, which holds the views, the width of every
// cell, and an index of the file's blocks. A block is whole records of one view,
// with a checksum, so any thread can read any block. A manifest may come from
// another site: Open checks everything in it that the format phase relies on.
package workfile

import (
	"encoding/binary"
	"slices"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

const (
	// controlSize covers the RDW, the sizes of the four areas and the view's number.
	controlSize = 16
	// largestRecord is far above any record of a mainframe, and bounds what a reader allocates.
	largestRecord = 64 << 20
	// widestPadded is the widest text that is filled out with blanks. Wider text follows its length.
	widestPadded = 256
	lengthSize   = 4

	// A CT entry is a column number and a packed value.
	numberSize     = 2
	standardCT     = 12
	standardScale  = 8
	wideCT         = 16
	longestPacked  = value.MaxDigits/2 + 1
	longEntry      = 0x8000 // in the column number: the value has longestPacked bytes at the column's scale
	mostColumns    = longEntry - 1
	flagEmpty      = 0
	flagHasAValue  = 1
	descendingFlip = 0xFF
)

// Cell says how one extracted column lies in a record.
type Cell struct {
	Type value.Type `json:"type"`
	// Length is the value's bytes, without any flag or column number. It is 0 where each value follows its own length.
	Length int `json:"length"`
}

// cellFor chooses the cell of a column whose vectors are as described.
func cellFor(view *views.View, column *views.Column, c vector.Column) Cell {
	cell := Cell{Type: c.Type}
	digits := min(c.Digits, value.MaxDigits)
	if c.Kind == value.KindDate {
		digits = c.Grain.Layout().Width()
	}
	switch {
	case c.Kind == value.KindReal:
	case c.Kind == value.KindBytes:
		cell.Length = c.Width
	case c.Kind == value.KindText:
		if cell.Length = c.Width; c.Dictionary != nil {
			cell.Length = 1
			for code := range int32(c.Dictionary.Len()) {
				cell.Length = max(cell.Length, len(value.Trim(c.Dictionary.Bytes(code), c.Charset.Blank())))
			}
		}
		if cell.Length > widestPadded {
			cell.Length = 0
		}
	case column.Area == views.CT:
		if cell.Length = wideCT; c.Scale <= standardScale && digits-c.Scale+standardScale < 2*standardCT {
			cell.Length = standardCT
		}
	case column.Area == views.SK && digits > 0 && digits <= 9:
		cell.Length = 4
	case column.Area == views.SK && digits > 0 && digits <= 18:
		cell.Length = 8
	case column.Area == views.SK:
		cell.Length = 16
	case digits == 0 || view.Summarise && (column.Aggregate == views.Sum || column.Aggregate == views.Count):
		cell.Length = longestPacked
	default:
		cell.Length = digits/2 + 1
	}
	return cell
}

// field is a cell in its place in the record.
type field struct {
	Cell
	name string
	// vector indexes the batch's columns, and number is the column's in its view, from 1.
	vector     int
	number     uint16
	area       views.Area
	descending bool
}

// flagged reports whether a byte before the value tells if it is empty.
func (f *field) flagged() bool { return f.Type.Optional && f.area != views.CT }

// fixedSize returns the bytes that the field takes in every record.
func (f *field) fixedSize() (size int) {
	if f.area == views.CT {
		return 0
	}
	if size = f.Length; size == 0 {
		size = lengthSize
	}
	if f.flagged() {
		size++
	}
	return size
}

// zeros returns how many decimals the stored value has beyond the column's.
func (f *field) zeros() int {
	if f.area == views.CT && f.Length == standardCT {
		return standardScale - f.Type.Scale
	}
	return 0
}

// layout is the extract record of one view.
type layout struct {
	id views.ViewID
	// fields are in their order in the record.
	fields []field
	// fixed is the bytes that each area before CT takes in every record.
	fixed [views.CT]int
}

func newLayout(view *views.View, cells []Cell) *layout {
	l := &layout{id: view.ID}
	place := make([]int, len(view.Columns)) // among the keys, from 1
	for k, key := range slices.Backward(view.Keys) {
		place[key.Column] = k + 1
	}
	for i, index := range view.Extracted() {
		column := &view.Columns[index]
		f := field{Cell: cells[i], name: column.Name, vector: i, number: uint16(index + 1), area: column.Area}
		if f.area == views.CT && f.Type.Spanned() {
			f.area = views.DT
		}
		f.descending = f.area == views.SK && place[index] > 0 && view.Keys[place[index]-1].Descending
		if f.area != views.CT {
			l.fixed[f.area] += f.fixedSize()
		}
		l.fields = append(l.fields, f)
	}
	slices.SortStableFunc(l.fields, func(a, b field) int {
		if a.area == views.SK && b.area == views.SK {
			return place[a.number-1] - place[b.number-1]
		}
		return int(a.area) - int(b.area)
	})
	return l
}

// tag returns the view's number as its extract records hold it.
func (l *layout) tag() uint32 { return uint32(l.id)*2 + 1 }

// putLength writes an RDW. What z/OS keeps zero holds the high half of a length past 65,535.
func putLength(record []byte, length uint32) {
	binary.BigEndian.PutUint32(record, length<<16|length>>16)
}

func lengthOf(record []byte) uint32 {
	word := binary.BigEndian.Uint32(record)
	return word<<16 | word>>16
}

// putControl writes the control area of any record. A size past 65,535 is written as that.
func putControl(record []byte, length, keys, titles, data, entries, tag uint32) {
	const most = 0xFFFF
	control := record[:controlSize]
	putLength(control, length)
	binary.BigEndian.PutUint32(control[4:], min(keys, most)<<16|min(titles, most))
	binary.BigEndian.PutUint32(control[8:], min(data, most)<<16|entries)
	binary.BigEndian.PutUint32(control[12:], tag)
}

func invert(cell []byte) {
	for i := range cell {
		cell[i] ^= descendingFlip
	}
}
