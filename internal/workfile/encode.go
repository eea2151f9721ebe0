package workfile

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// encoder turns batches into records, a field at a time. A field may write up to
// spill bytes too many, which the next field or the next control area replaces.
type encoder struct {
	// at is where each record's next field goes.
	starts, at [vector.Size]uint32
	// sizes holds the variable part of each area, and entries counts CT entries.
	sizes   [views.CT + 1][vector.Size]uint32
	entries [vector.Size]uint32
	spans   vector.Vector
	data    []byte
	rows    vector.Rows
}

const spill = controlSize

// measure works out the records' sizes, and returns their total.
func (e *encoder) measure(l *layout, columns []*vector.Vector, rows vector.Rows, shortest int) (total int64) {
	e.rows = rows
	for area := range e.sizes {
		clear(e.sizes[area][:len(rows)])
	}
	clear(e.entries[:len(rows)])
	for i := range l.fields {
		f := &l.fields[i]
		v, sizes := columns[f.vector], e.sizes[f.area][:len(rows)]
		if f.area == views.CT {
			e.measureEntries(f, v, sizes)
		} else if f.Length == 0 {
			for i, row := range rows {
				sizes[i] += uint32(min(len(f.significant(v, row)), largestRecord))
			}
		}
	}
	fixed := int64(controlSize + l.fixed[views.SK] + l.fixed[views.TitleKey] + l.fixed[views.DT])
	for i := range rows {
		e.starts[i] = uint32(total)
		total += max(fixed+int64(e.sizes[0][i])+int64(e.sizes[1][i])+int64(e.sizes[2][i])+int64(e.sizes[3][i]), int64(shortest))
	}
	return total
}

func (e *encoder) measureEntries(f *field, v *vector.Vector, sizes []uint32) {
	entries := e.entries[:len(sizes)]
	if !v.Empty.Any() && f.allSmall(v, e.rows) {
		for i, size := 0, uint32(numberSize+f.Length); i < len(sizes); i++ {
			sizes[i] += size
			entries[i]++
		}
		return
	}
	for i, row := range e.rows {
		if v.Empty.Has(int(row)) {
			continue
		}
		entries[i]++
		if v.Int(int(row)).Fits(f.digits()) {
			sizes[i] += uint32(numberSize + f.Length)
		} else {
			sizes[i] += numberSize + longestPacked
		}
	}
}

// digits returns the most that a packed field holds.
func (f *field) digits() int { return min(2*f.Length-1-f.zeros(), value.MaxDigits) }

// allSmall reports whether the numbers fit a packed field, and one word of digits.
func (f *field) allSmall(v *vector.Vector, rows vector.Rows) bool {
	var all uint64
	for _, row := range rows {
		n := v.Low[row%vector.Size]
		all |= uint64(n ^ n>>63)
	}
	return v.Form == vector.Narrow && f.Length <= 16 && all < value.Pow10(min(f.digits(), 16)).Low-1
}

// significant returns the bytes of a row that must be kept.
func (f *field) significant(v *vector.Vector, row uint16) []byte {
	switch {
	case v.Empty.Has(int(row)):
		return nil
	case f.Type.Kind == value.KindText:
		return value.Trim(v.Bytes(int(row)), f.Type.Charset.Blank())
	}
	return v.Bytes(int(row))
}

// append adds the records that measure was last given.
func (e *encoder) append(dst []byte, l *layout, columns []*vector.Vector, total int) ([]byte, error) {
	n := len(e.rows)
	dst = slices.Grow(dst, total+vector.Slack)
	e.data = dst[len(dst):][:total+vector.Slack]
	for i, start := range e.starts[:n] {
		e.at[i] = start + controlSize
	}
	for i := range l.fields {
		f := &l.fields[i]
		if !e.field(f, columns[f.vector]) {
			return dst, fmt.Errorf("column %s: a value does not fit its %d bytes in the extract record", f.name, f.Length)
		}
	}
	end, tag := uint32(total), l.tag()
	keys, titles, data := uint32(l.fixed[views.SK]), uint32(l.fixed[views.TitleKey]), uint32(l.fixed[views.DT])
	for i := n - 1; i >= 0; i-- {
		start := e.starts[i]
		if e.at[i] < end {
			clear(e.data[e.at[i]:end])
		}
		putControl(e.data[start:], end-start, keys+e.sizes[views.SK][i], titles+e.sizes[views.TitleKey][i], data+e.sizes[views.DT][i], e.entries[i], tag)
		end = start
	}
	e.data = nil
	return dst[:len(dst)+total], nil
}

// field writes one field of every record, and reports whether the values fit.
func (e *encoder) field(f *field, v *vector.Vector) (fits bool) {
	at := e.at[:len(e.rows)]
	if f.flagged() {
		for i, row := range e.rows {
			if e.data[at[i]] = flagHasAValue; v.Empty.Has(int(row)) {
				e.data[at[i]] = flagEmpty
			}
			at[i]++
		}
	}
	switch {
	case f.Length == 0:
		e.counted(f, v)
		return true
	case f.Type.Spanned():
		fits = e.padded(f, v.Spans(e.rows, &e.spans))
	case f.area == views.SK:
		fits = e.sortable(f, v)
	default:
		fits = e.packed(f, v)
	}
	if size := uint32(f.fixedSize()); f.descending && fits {
		for _, end := range at {
			invert(e.data[end-size : end])
		}
	}
	return fits
}

func (e *encoder) counted(f *field, v *vector.Vector) {
	for i, row := range e.rows {
		text, start := f.significant(v, row), e.at[i]
		binary.BigEndian.PutUint32(e.data[start:], uint32(len(text)))
		e.at[i] += lengthSize + uint32(copy(e.data[start+lengthSize:], text))
		if f.descending {
			invert(e.data[start+lengthSize-uint32(f.fixedSize()) : e.at[i]])
		}
	}
}

func (e *encoder) padded(f *field, v *vector.Vector) bool {
	length, blank := uint32(f.Length), f.Type.Charset.Blank()
	var blanks [spill]byte
	value.Fill(blanks[:], blank)
	data, at := e.data, e.at[:len(e.rows)]
	for i, row := range e.rows {
		start, n := v.Start[row%vector.Size], v.Len[row%vector.Size]
		if n != length && (n > length || f.Type.Kind == value.KindBytes) {
			n = uint32(len(f.significant(v, row)))
			if n > length || f.Type.Kind == value.KindBytes && n != length && !v.Empty.Has(int(row)) {
				return false
			}
		}
		cell, text := data[at[i]:], v.Data[start:]
		for done := uint32(0); done < n; done += spill {
			*(*[spill]byte)(cell[done:]) = [spill]byte(text[done:])
		}
		for ; n < length; n += spill {
			*(*[spill]byte)(cell[n:]) = blanks
		}
		at[i] += length
	}
	return true
}

// sortable writes binary numbers with the sign bit inverted.
func (e *encoder) sortable(f *field, v *vector.Vector) bool {
	data, at, length := e.data, e.at[:len(e.rows)], uint32(f.Length)
	shift := (64 - 8*length) % 64
	for i, row := range e.rows {
		n := v.Int(int(row))
		if length == 16 {
			binary.BigEndian.PutUint64(data[at[i]:], uint64(n.High)^1<<63)
			binary.BigEndian.PutUint64(data[at[i]+8:], n.Low)
		} else if low := int64(n.Low); low<<shift>>shift == low && low>>63 == n.High {
			binary.BigEndian.PutUint64(data[at[i]:], n.Low<<shift^1<<63)
		} else {
			return false
		}
		at[i] += length
	}
	return true
}

// packed writes a DT number, or a CT entry.
func (e *encoder) packed(f *field, v *vector.Vector) bool {
	entry := f.area == views.CT
	if f.allSmall(v, e.rows) {
		e.packSmall(f, v)
		return true
	}
	format, zeros := value.Format{Usage: value.Packed}, value.Pow10(f.zeros())
	for i, row := range e.rows {
		n, number, length := v.Int(int(row)), f.number, uint32(f.Length)
		switch {
		case entry && v.Empty.Has(int(row)):
			continue
		case n.Fits(f.digits()):
			n, _ = n.Mul(zeros)
		case entry && n.Fits(value.MaxDigits):
			number, length = number|longEntry, longestPacked
		default:
			return false
		}
		if entry {
			binary.BigEndian.PutUint16(e.data[e.at[i]:], number)
			e.at[i] += numberSize
		}
		format.PutInteger(e.data[e.at[i]:][:length], n, plus+byte(uint64(n.High)>>63))
		e.at[i] += length
	}
	return true
}

// plus is the sign of a packed number, and one more is minus.
const plus = 0xC

func (e *encoder) packSmall(f *field, v *vector.Vector) {
	data, at, length := e.data, e.at[:len(e.rows)], uint32(f.Length)
	entry, number, zeros := f.area == views.CT, f.number, uint(4+4*f.zeros())%64
	sparse := entry && v.Empty.Any()
	for i, row := range e.rows {
		if sparse && v.Empty.Has(int(row)) {
			continue
		}
		start := at[i]
		if entry {
			binary.BigEndian.PutUint16(data[start:], number)
			start += numberSize
		}
		n := v.Low[row%vector.Size]
		digits := value.PackDigits(uint64((n ^ n>>63) - n>>63))
		low := digits<<zeros | (plus + uint64(n)>>63)
		cell := data[start:]
		if length > 8 {
			binary.BigEndian.PutUint64(cell, digits>>(-zeros%64)<<((128-8*length)%64))
			binary.BigEndian.PutUint64(cell[length-8:], low)
		} else {
			binary.BigEndian.PutUint64(cell, low<<((64-8*length)%64))
		}
		at[i] = start + length
	}
}
