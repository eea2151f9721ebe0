package zos

import (
	"encoding/binary"
	"math"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// move assigns numbers a batch at a time. It writes the numbers that are valid and fit
// a machine word at a time. Every other row goes to convert, which has all of z/OS's rules.
type move struct {
	from, to value.Format
	rounding value.Rounding
	// positive is the sign of a positive number in a signed target, unless the source's is carried over.
	positive    byte
	carriesSign bool
	// edit is the target, if that has a picture.
	edit *General
	// slow gives every row to convert.
	slow    bool
	convert Converter
}

func (m move) routine() Func {
	decoder := fastDecoder(m.from)
	values := vector.New(vector.Column{Type: value.Type{Kind: value.KindNumber}})
	write := m.writer()
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
		values.Reset()
		rest := decodeValid(decoder, values, args[0], rows)
		cells := reserveCells(dst, rows, m.to.Length)
		if decoder != nil {
			write(cells, values, rows, &rest)
		}
		if m.carriesSign {
			m.carrySigns(cells, args[0], rows)
		}
		for row := range rest.All() {
			report(fault, row, m.convert(dst.Bytes(row), args[0].Bytes(row)))
		}
	}
}

// writer fills the rows' cells from their values. It adds each row that it cannot write to rest.
type writer func(cells []byte, values *vector.Vector, rows vector.Rows, rest *vector.Mask)

func (m move) writer() writer {
	length, shift := m.to.Length, m.to.Decimals-m.from.Decimals
	if m.edit != nil {
		return func(cells []byte, values *vector.Vector, rows vector.Rows, rest *vector.Mask) {
			for i, row := range rows {
				n, narrow := values.Int(int(row)).Int64()
				if !narrow || m.edit.edit(cells[i*length:][:length], number{n: value.Int(n), scale: m.from.Decimals}) != "" {
					rest.Set(int(row))
				}
			}
		}
	}
	if m.slow || max(shift, -shift) > wordDigits || isBinary(&m.to) && length > 8 {
		return func(_ []byte, _ *vector.Vector, rows vector.Rows, rest *vector.Mask) { *rest = rows.Mask() }
	}
	least, most := m.bounds()
	scaled := new([vector.Size]int64)
	return func(cells []byte, values *vector.Vector, rows vector.Rows, rest *vector.Mask) {
		low := values.Low
		if values.Form == vector.Wide {
			for _, row := range rows {
				if _, narrow := values.Int(int(row)).Int64(); !narrow {
					rest.Set(int(row))
				}
			}
		}
		if shift != 0 {
			m.rescale(scaled, low, rows, rest)
			low = scaled
		}
		for _, row := range rows {
			if uint64(low[row%vector.Size]-least) > uint64(most-least) {
				rest.Set(int(row))
			}
		}
		m.write(cells, low, rows)
	}
}

// wordDigits is the most digits that one word of packed holds.
const wordDigits = 15

// bounds returns the range that write can store.
func (m *move) bounds() (least, most int64) {
	most = value.Pow10Int64[min(m.to.Capacity(), wordDigits)] - 1
	if isBinary(&m.to) {
		most = 1<<min(8*m.to.Length-1, 62) - 1
	}
	if m.to.HoldsSign() {
		least = -most
	}
	return least, most
}

// rescale gives numbers the target's decimals. It adds each row that needs convert to rest.
func (m *move) rescale(dst, src *[vector.Size]int64, rows vector.Rows, rest *vector.Mask) {
	shift := m.to.Decimals - m.from.Decimals
	unit := value.Pow10Int64[max(shift, -shift)]
	limit := math.MaxInt64 / unit
	for _, row := range rows {
		n := src[row%vector.Size]
		var sound bool
		if shift > 0 {
			n, sound = n*unit, uint64(n+limit) <= uint64(2*limit)
		} else {
			// A negative number that becomes zero may keep its sign.
			scaled := int64(value.Int(n).Divide(value.Int(unit), m.rounding).Low)
			n, sound = scaled, scaled != 0 || n >= 0
		}
		dst[row%vector.Size] = n
		if !sound {
			rest.Set(int(row))
		}
	}
}

// write stores the numbers that are within bounds. The other rows get arbitrary bytes, which convert overwrites.
func (m *move) write(cells []byte, numbers *[vector.Size]int64, rows vector.Rows) {
	length := m.to.Length
	signs := [2]uint64{value.Unsigned, value.Unsigned}
	if m.to.Signed {
		signs = [2]uint64{uint64(m.positive), value.Minus}
	}
	// The last word of a long cell ends with the cell. A short cell's word starts with it.
	at, spare := max(length-8, 0), uint(max(64-8*length, 0))
	switch m.to.Usage {
	case value.Binary, value.SortableBinary:
		var flip uint64
		if m.to.Usage == value.SortableBinary {
			flip = 1 << 63
		}
		for i, row := range rows {
			binary.BigEndian.PutUint64(cells[i*length:], uint64(numbers[row%vector.Size])<<(spare%64)^flip)
		}
	case value.Zoned:
		const zeros = zero * raw.EachByte
		if length > 16 {
			value.Fill(cells[:len(rows)*length], zero)
		}
		headAt, headSpare := max(length-16, 0), uint(max(128-8*length, 0))
		for i, row := range rows {
			n, negative := split(numbers[row%vector.Size])
			if length > 8 {
				binary.BigEndian.PutUint64(cells[i*length+headAt:], (value.SpreadDigits(n/1e8)|zeros)<<(headSpare%64))
				n %= 1e8
			}
			binary.BigEndian.PutUint64(cells[i*length+at:], (value.SpreadDigits(n)|zeros&^0xF0|signs[negative&1]<<4)<<(spare%64))
		}
	case value.Packed:
		if length > 8 {
			clear(cells[:len(rows)*length])
		}
		writePacked(raw.Of(cells[at:]), uint32(length), numbers, rows, &signs, spare)
	default: // BCD and sortable packed, where -negative has every bit set if the number is to be inverted
		clear(cells[:len(rows)*length])
		for i, row := range rows {
			n, negative := split(numbers[row%vector.Size])
			binary.BigEndian.PutUint64(cells[i*length+at:], (value.PackDigits(n)^-negative)<<(spare%64))
			if m.to.Usage == value.SortablePacked {
				value.Fill(cells[i*length:][:at], byte(-negative))
				cells[i*length] ^= 0xF0
			}
		}
	}
}

// writePacked is a function of its own so that its loop keeps to registers.
//
//go:noinline
func writePacked(words raw.Bytes, length uint32, numbers *[vector.Size]int64, rows vector.Rows, signs *[2]uint64, spare uint) {
	at := uint32(0)
	for _, row := range rows {
		n, negative := split(numbers[row%vector.Size])
		words.PutBig(at, (value.PackDigits(n)<<4|signs[negative&1])<<(spare%64))
		at += length
	}
}

// carrySigns moves the sign as it stands, between zoned and packed.
func (m *move) carrySigns(cells []byte, src *vector.Vector, rows vector.Rows) {
	length, last := m.to.Length, uint32(m.from.Length-1)
	for i, row := range rows {
		b := src.Data[src.Start[row%vector.Size]+last]
		cells[(i+1)*length-1] = b<<4 | b>>4
	}
}

// split returns a number's magnitude, and 1 if it is negative.
func split(n int64) (magnitude, negative uint64) { return value.Magnitude(n), uint64(n) >> 63 }
