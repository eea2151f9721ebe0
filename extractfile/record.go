// Package extractfile writes and reads extract files: the rows of views between the
// extract and format phases, as SAFR's extract records, then a header record for
// each view and partition, then a control record. docs/extract-files.md has the layouts.
//
// Beside each file lies its manifest, which holds the views, the width of every
// cell, and an index of the file's blocks. A block is whole records of one view,
// with a checksum, so any thread can read any block. A manifest may come from
// another site: Open checks everything in it that the format phase relies on.
package extractfile

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

const (
	// controlSize covers the RDW, the sizes of the four areas and, at tagAt, the view's number.
	controlSize = 16
	tagAt       = 12
	// largestRecord is far above any record of a mainframe, and bounds what a reader allocates.
	largestRecord = 64 << 20
	// widestPadded is the widest text that is filled out with blanks. Wider text follows its length.
	widestPadded = 256
	lengthSize   = 4
)

// A CT entry is a column number and a packed value.
const (
	numberSize = 2
	// SAFR's own value has standardCT bytes and the decimals that standardScale gives. A column that needs more has wideCT.
	standardCT = 12
	wideCT     = 16
	// longEntry, in the column number, says that the value has longestPacked bytes at the column's scale.
	longEntry     = 0x8000
	longestPacked = value.MaxDigits/2 + 1
	mostColumns   = longEntry - 1
)

func standardScale(view *views.View) int {
	return zos.Rules{LargeNumbers: view.Host != nil && view.Host.LargeNumbers}.Decimals()
}

// The flag before a value that may be empty.
const (
	flagEmpty = iota
	flagHasAValue
)

// Cell says how one extracted column lies in a record.
type Cell struct {
	Type value.Type
	// Length is the value's bytes, without any flag or column number. It is 0 where each value follows its own length.
	Length int
}

// cellFor chooses the cell of a column whose vectors are as described.
func cellFor(view *views.View, column *views.Column, c vector.Column) Cell {
	cell := Cell{Type: c.Type}
	switch c.Kind {
	case value.KindReal: // follows its length
	case value.KindBytes:
		cell.Length = c.Width
	case value.KindText:
		cell.Length = textLength(c)
	default:
		cell.Length = numberLength(view, column, c.Type)
	}
	return cell
}

func textLength(c vector.Column) int {
	length := c.Width
	if c.Dictionary != nil {
		length = 1
		for code := range int32(c.Dictionary.Len()) {
			length = max(length, len(value.Trim(c.Dictionary.Bytes(code), c.Charset.Blank())))
		}
	}
	if length > widestPadded {
		return 0
	}
	return length
}

// numberLength is for dates too.
func numberLength(view *views.View, column *views.Column, t value.Type) int {
	digits := min(t.Digits, value.MaxDigits) // 0 if there is no bound
	if t.Kind == value.KindDate {
		digits = t.Grain.Digits()
	}
	switch column.Area {
	case views.CT:
		if scale := standardScale(view); t.Scale <= scale && digits-t.Scale+scale < 2*standardCT {
			return standardCT
		}
		return wideCT
	case views.SK:
		switch {
		case digits == 0 || digits > 18:
			return 16
		case digits > 9:
			return 8
		}
		return 4
	}
	if digits == 0 || view.Summarise && adds(column.Aggregate) {
		return longestPacked
	}
	return digits/2 + 1
}

func adds(a views.Aggregate) bool { return a == views.Sum || a == views.Count }

// field is a cell in its place in the record.
type field struct {
	Cell
	name string
	// vector indexes the batch's columns, and number is the column's in its view, from 1.
	vector     int
	number     uint16
	area       views.Area
	descending bool
	// standardScale is the view's.
	standardScale int
}

// flagged reports whether a byte before the value tells if it is empty.
func (f *field) flagged() bool { return f.Type.Optional && f.area != views.CT }

// fixedSize returns the bytes that the field takes in every record.
func (f *field) fixedSize() int {
	if f.area == views.CT {
		return 0
	}
	size := cmp.Or(f.Length, lengthSize)
	if f.flagged() {
		size++
	}
	return size
}

// zeros returns how many decimals the stored value has beyond the column's.
func (f *field) zeros() int {
	if f.area == views.CT && f.Length == standardCT {
		return f.standardScale - f.Type.Scale
	}
	return 0
}

// layout is the extract record of one view.
type layout struct {
	id views.ViewID
	// fields are in their order in the record.
	fields []field
	// fixed is the bytes that each area takes in every record.
	fixed recordSizes
}

func newLayout(view *views.View, cells []Cell) *layout {
	l := &layout{id: view.ID}
	place := make([]int, len(view.Columns)) // among the keys, from 1
	for k, key := range slices.Backward(view.Keys) {
		place[key.Column] = k + 1
	}
	for i, index := range view.Extracted() {
		column := &view.Columns[index]
		f := field{Cell: cells[i], name: column.Name, vector: i, number: uint16(index + 1), area: column.Area, standardScale: standardScale(view)}
		if f.area == views.CT && f.Type.Spanned() {
			f.area = views.DT // an entry holds only a packed number
		}
		f.descending = f.area == views.SK && place[index] > 0 && view.Keys[place[index]-1].Descending
		l.fixed.areas[f.area] += uint32(f.fixedSize())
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

// recordSizes is what a control area says of the rest of its record.
type recordSizes struct {
	areas   [views.CT + 1]uint32
	entries uint32
}

func (s *recordSizes) total() int64 {
	return int64(s.areas[views.SK]) + int64(s.areas[views.TitleKey]) + int64(s.areas[views.DT]) + int64(s.areas[views.CT])
}

func (s *recordSizes) add(other *recordSizes) {
	for area, size := range other.areas {
		s.areas[area] += size
	}
	s.entries += other.entries
}

// putControl writes the control area of any record. An area's size past 65,535 is written as that.
// What z/OS keeps zero in an RDW holds the high half of the length.
func putControl(record []byte, length uint32, sizes *recordSizes, tag uint32) {
	const most = math.MaxUint16
	control := record[:controlSize]
	binary.BigEndian.PutUint32(control, bits.RotateLeft32(length, 16))
	binary.BigEndian.PutUint32(control[4:], min(sizes.areas[views.SK], most)<<16|min(sizes.areas[views.TitleKey], most))
	binary.BigEndian.PutUint32(control[8:], min(sizes.areas[views.DT], most)<<16|sizes.entries)
	binary.BigEndian.PutUint32(control[tagAt:], tag)
}

func lengthOf(record []byte) uint32 { return bits.RotateLeft32(binary.BigEndian.Uint32(record), 16) }

// invert turns the bytes of an ascending key into those of a descending one, and back.
func invert(cell []byte) {
	for i := range cell {
		cell[i] = ^cell[i]
	}
}

func advance(at []uint32, by uint32) {
	for i := range at {
		at[i] += by
	}
}
