package cell

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

const (
	// slot is the bytes in which a picture prints one value.
	slot = 16
	// pictureDigits leaves a slot room for a sign and a point.
	pictureDigits = 14
	pictureLimit  = 1e14
	// noDigit makes a vector shuffle give zero.
	noDigit    = 0x80
	asciiZeros = '0' * raw.EachByte
)

// touchesNumbers reports whether a plain number or date can hold a special character.
func (s *Syntax) touchesNumbers() bool { return strings.ContainsAny(s.Special, "0123456789.-: T") }

// picture prints values below pictureLimit at the right of slots of their own.
// Leading zeros are printed too, and left out of the span.
type picture struct {
	// shuffle says which of sixteen digits each place shows, or noDigit;
	// fill makes it a character.
	shuffle, fill [slot]byte
	// kept marks, in two slots, the place where a value starts at the latest.
	kept  [2 * slot]byte
	kind  value.Kind
	scale int
}

// pictureOf returns the picture for a type, or nil if it has none.
func pictureOf(t value.Type) *picture {
	var shown string
	switch {
	case t.Kind == value.KindDate && t.Grain == value.Day:
		shown = "0000-00-00"
	case t.Kind == value.KindNumber && t.Scale == 0:
		shown = "0"
	case t.Kind == value.KindNumber && t.Scale < pictureDigits:
		shown = "0." + strings.Repeat("0", t.Scale)
	default:
		return nil
	}
	p := &picture{kind: t.Kind, scale: t.Scale}
	copy(p.fill[:], strings.Repeat("0", slot-len(shown))+shown)
	p.kept[slot-len(shown)], p.kept[2*slot-len(shown)] = 1, 1
	digit := byte(slot)
	for place := slot - 1; place >= 0; place-- {
		p.shuffle[place] = noDigit
		if p.fill[place] == '0' {
			digit--
			p.shuffle[place] = digit
		}
	}
	return p
}

// print prints the values, unless one is too large.
func (p *picture) print(s *strip, values []int64) bool {
	arena := s.room(slot * len(values))
	s.own(arena)
	s.short = true
	return printSlots(arena, s.spans[:len(values)], values, p)
}

// printSlotsPortable prints each value in its slot of the arena, and reports whether all were below pictureLimit.
func printSlotsPortable(arena []byte, spans []span, values []int64, p *picture) bool {
	var greatest uint64
	for _, n := range values {
		greatest = max(greatest, value.Magnitude(n))
	}
	if greatest >= pictureLimit {
		return false
	}
	spans = spans[:len(values)]
	for i, n := range values {
		cell, length := (*[slot]byte)(arena[slot*i:]), 0
		if p.kind == value.KindDate {
			length = putDay(cell[:], value.Magnitude(n))
		} else {
			length = putSlot(cell, n, p.scale, greatest >= 1e8)
		}
		spans[i] = span{uint32(slot*(i+1) - length), uint32(length)}
	}
	return true
}

// eightDigits spreads a number below 10^8 over the bytes of a word, first digit lowest.
func eightDigits(n uint64) uint64 { return bits.ReverseBytes64(value.SpreadDigits(n)) }

// putSixteen prints a number below 10^16 with its leading zeros, and counts the other digits.
func putSixteen(dst []byte, n uint64) (digits int) {
	high, low := uint64(0), eightDigits(n%1e8)
	zeros := 8 + bits.TrailingZeros64(low)/8
	if n >= 1e8 {
		high = eightDigits(n / 1e8)
		zeros = bits.TrailingZeros64(high) / 8
	}
	binary.LittleEndian.PutUint64(dst, high|asciiZeros)
	binary.LittleEndian.PutUint64(dst[8:], low|asciiZeros)
	return 16 - zeros
}

// putDay ends a slot with CCYY-MM-DD: the century, and then a word for the rest.
func putDay(cell []byte, ccyymmdd uint64) (length int) {
	d := eightDigits(ccyymmdd) | asciiZeros
	binary.LittleEndian.PutUint16(cell[6:], uint16(d))
	yy, mm, dd := d>>16&0xFFFF, d>>32&0xFFFF, d>>48
	binary.LittleEndian.PutUint64(cell[8:], yy|'-'<<16|mm<<24|'-'<<40|dd<<48)
	return len("CCYY-MM-DD")
}

// putSlot ends a slot with a number. Large says that it may have more than eight digits, and is the same for a whole strip.
func putSlot(cell *[slot]byte, n int64, scale int, large bool) (length int) {
	high, low := uint64(0), value.Magnitude(n)
	if large {
		high, low = eightDigits(low/1e8), low%1e8
	}
	low = eightDigits(low)
	zeros := bits.TrailingZeros64(high) / 8
	zeros += bits.TrailingZeros64(low) / 8 & -raw.One[int](high == 0)
	length = max(slot-zeros, scale+1)
	high, low = high|asciiZeros, low|asciiZeros
	if scale > 0 {
		// The digits before the point move one place to the left.
		whole := slot - scale
		inHigh, inLow := raw.FirstBytes(whole), raw.FirstBytes(whole-8)
		high, low = high&^inHigh|high&inHigh>>8|low&inLow<<56, low&^inLow|low&inLow>>8
		length++
	}
	binary.LittleEndian.PutUint64(cell[:], high)
	binary.LittleEndian.PutUint64(cell[8:], low)
	if scale > 0 {
		cell[uint(slot-1-scale)%slot] = '.'
	}
	cell[uint(slot-1-length)%slot] = '-'
	return length + raw.One[int](n < 0)
}

// sign puts a minus before the last length bytes of cell, and counts it if it belongs.
func sign(cell []byte, length int, negative bool) int {
	cell[len(cell)-1-length] = '-'
	if negative {
		length++
	}
	return length
}

// printNumbers prints numbers of any size and scale.
func printNumbers(s *strip, v *vector.Vector, rows vector.Rows, scale int) {
	// Any digits, a zero before the point and a sign; then a place for the point.
	digitRoom := max(3*slot, scale+2)
	size := digitRoom + 1
	arena := s.room(size * len(rows))
	for i, row := range rows {
		cell := arena[size*i:][:digitRoom]
		n := v.Int(int(row))
		length := sign(cell, putDigits(cell, n, scale+1), n.High < 0)
		s.spans[i] = span{uint32(size*i + digitRoom - length), uint32(length)}
		if scale > 0 {
			decimals := cell[digitRoom-scale : size]
			copy(decimals[1:], decimals)
			decimals[0] = '.'
			s.spans[i].length++
		}
	}
	s.own(arena)
}

// putDigits prints the magnitude of n at the right of cell, in at least least digits, and counts them.
func putDigits(cell []byte, n value.Int128, least int) (digits int) {
	n = n.Abs()
	high, low := uint64(n.High), n.Low
	for high != 0 || low >= 1e16 {
		var last uint64
		low, last = bits.Div64(high%1e16, low, 1e16)
		high /= 1e16
		digits += 16
		putSixteen(cell[len(cell)-digits:], last)
	}
	digits += putSixteen(cell[len(cell)-digits-16:], low)
	for ; digits < least; digits++ {
		cell[len(cell)-1-digits] = '0'
	}
	return digits
}
