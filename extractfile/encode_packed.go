package extractfile

import (
	"encoding/binary"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// digits returns the most that a packed field holds.
func (f *field) digits() int { return min(2*f.Length-1-f.zeros(), value.MaxDigits) }

// allSmall reports whether the numbers fit a packed field, and one word of digits.
func (f *field) allSmall(v *vector.Vector, rows vector.Rows) bool {
	const wordDigits = 16
	most := int64(value.Pow10(min(f.digits(), wordDigits)).Low) - 1
	return f.Length <= wideCT && allNarrow(v, rows) && allBetween(v.Low, rows, -most, most)
}

func (e *encoder) measureEntries(f *field, v *vector.Vector, small bool) {
	sizes := e.ownSizes()
	for i, row := range e.batch.Rows {
		if v.Empty.Has(int(row)) {
			continue
		}
		length := f.Length
		if !small && !v.Int(int(row)).Fits(f.digits()) {
			length = longestPacked
		}
		sizes[i].areas[views.CT] += uint32(numberSize + length)
		sizes[i].entries++
	}
}

// packAny writes a DT number or a CT entry of any size, and reports whether all fit.
func (e *encoder) packAny(f *field, v *vector.Vector) bool {
	isEntry, zeros := f.area == views.CT, value.Pow10(f.zeros())
	format := value.Format{Usage: value.Packed}
	for i, row := range e.rows {
		n, number, length := v.Int(int(row)), f.number, uint32(f.Length)
		switch {
		case isEntry && v.Empty.Has(int(row)):
			continue
		case n.Fits(f.digits()):
			n, _ = n.Mul(zeros)
		case isEntry && n.Fits(value.MaxDigits):
			number, length = number|longEntry, longestPacked
		default:
			return false
		}
		if isEntry {
			binary.BigEndian.PutUint16(e.data[e.at[i]:], number)
			e.at[i] += numberSize
		}
		format.PutInteger(e.data[e.at[i]:][:length], n, signOf(n.High))
		e.at[i] += length
	}
	return true
}

// signOf returns the half-byte that ends a packed number.
func signOf(n int64) byte { return value.Plus + (value.Minus-value.Plus)*byte(uint64(n)>>63) }

// packSmall is packAny for numbers that are allSmall. Its steps are separate loops, so that each keeps to the registers.
func (e *encoder) packSmall(f *field, v *vector.Vector) {
	data := raw.Of(e.data)
	rows, at := e.place(f, v)
	if f.area == views.CT {
		var number [4]byte
		binary.BigEndian.PutUint16(number[:], f.number)
		for _, start := range at {
			*data.Half(start) = number
		}
		data = data.From(numberSize)
	}
	digits, signs := e.digits[:len(rows)], e.signs[:len(rows)]
	packDigits(digits, signs, v.Low, rows)
	putPacked(data, at, digits, signs, uint32(f.Length), uint(f.zeros()))
}

// place takes room in the records for a packed field, and lists the rows that have it and where.
func (e *encoder) place(f *field, v *vector.Vector) (rows vector.Rows, at []uint32) {
	size := uint32(f.Length)
	if f.area == views.CT {
		size += numberSize
	}
	if f.area != views.CT || !v.Empty.Any() {
		at = append(e.from[:0], e.at...)
		advance(e.at, size)
		return e.rows, at
	}
	rows, at = e.filled[:0], e.from[:0]
	for i, row := range e.rows {
		if !v.Empty.Has(int(row)) {
			rows = append(rows, row)
			at = append(at, e.at[i])
			e.at[i] += size
		}
	}
	return rows, at
}

// packDigits gives each of the rows' numbers its digits, one to a half-byte, and its sign.
func packDigits(digits []uint64, signs []byte, numbers *[vector.Size]int64, rows vector.Rows) {
	digits, signs = digits[:len(rows)], signs[:len(rows)]
	for i, row := range rows {
		n := numbers[row%vector.Size]
		signs[i] = signOf(n)
		if magnitude := value.Magnitude(n); magnitude < 1e8 {
			digits[i] = value.PackEight(uint32(magnitude))
		} else {
			digits[i] = value.PackEight(uint32(magnitude/1e8))<<32 | value.PackEight(uint32(magnitude%1e8))
		}
	}
}

// putPacked writes cells of up to sixteen bytes: digits, zeros and a sign. It writes whole words, so it spills.
//
//go:noinline
func putPacked(data raw.Bytes, at []uint32, digits []uint64, signs []byte, length uint32, zeros uint) {
	digits, signs = digits[:len(at)], signs[:len(at)]
	// These are bits: of the zeros and the sign, and that the cell lacks of being whole words.
	after, lack := (4*zeros+4)%64, -(8*length)%64
	if length <= 8 {
		for i, start := range at {
			data.PutBig(start, (digits[i]<<after|uint64(signs[i]))<<lack)
		}
		return
	}
	for i, start := range at {
		data.PutBig(start, digits[i]>>(-after%64)<<lack)
		data.PutBig(start+length-8, digits[i]<<after|uint64(signs[i]))
	}
}
