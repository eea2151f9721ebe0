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
	arena := s.room(slot * (len(values) + 3)) // the assembly prints four at a time
	s.own(arena)
	s.short = true
	return printSlots(arena, s.spans[:len(values)], values, p)
}

// printSlotsGo prints each value in its slot of the arena, and reports whether it could: all
// must be below pictureLimit, and the point must lie among the last eight places.
func printSlotsGo(arena []byte, spans []span, values []int64, p *picture) bool {
	spans = spans[:len(values)]
	if p.kind == value.KindDate {
		putDays(raw.Of(arena), spans, values)
		return true
	}
	return p.scale < 8 && putSlots(raw.Of(arena), spans, values, p.scale)
}

// fourDigits spreads each number below 10^4 over four bytes, first digit lowest. Looking up is twice as quick as working that out.
var fourDigits = func() (digits [1e4]uint32) {
	for n := range digits {
		digits[n] = bits.ReverseBytes32(uint32(value.SpreadDigits(uint64(n))))
	}
	return digits
}()

// eightDigits spreads a number below 10^8 over the bytes of a word, first digit lowest.
func eightDigits(n uint64) uint64 {
	upper := n * (1<<40/10000 + 1) >> 40
	return uint64(*raw.At(fourDigits[:], int(upper))) | uint64(*raw.At(fourDigits[:], int(n-upper*1e4)))<<32
}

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

// putDays ends each slot with CCYY-MM-DD: the century, and then a word for the rest.
func putDays(slots raw.Bytes, spans []span, days []int64) {
	const length = uint32(len("CCYY-MM-DD"))
	for i, ccyymmdd := range days {
		d, start := eightDigits(value.Magnitude(ccyymmdd)%1e8)|asciiZeros, uint32(i+1)*slot-length
		slots.PutLittle(start, d)
		slots.PutLittle(start+2, d>>16&0xFFFF|'-'<<16|d>>8&0xFFFF_000000|'-'<<40|d&^(1<<48-1))
		spans[i] = span{start, length}
	}
}

// putSlots ends each slot with a number. Its digits are stored as two words, one place to
// the left if there is a point, and then the slot's last word is stored again with the point in it.
func putSlots(slots raw.Bytes, spans []span, values []int64, scale int) bool {
	hasPoint := raw.One[uint32](scale > 0)
	before := raw.FirstBytes(7-scale) * uint64(hasPoint)
	after := ^raw.FirstBytes(8-scale) | (uint64(hasPoint) - 1)
	fill, units := asciiZeros&(before|after)|'.'*raw.EachByte&^(before|after), uint64(1)<<(8*(7-scale))
	spans, end := spans[:len(values)], uint32(0)
	for i, n := range values {
		end += slot
		m, start := value.Magnitude(n), end-8-hasPoint
		low := uint64(0)
		if m < 1e8 {
			low = eightDigits(m)
			slots.PutLittle(start, low|asciiZeros)
			start += uint32(bits.TrailingZeros64(low|units)) / 8
		} else {
			if m >= pictureLimit {
				return false
			}
			upper := m / 1e8
			low, upper = eightDigits(m-upper*1e8), eightDigits(upper)
			slots.PutLittle(start-7, upper>>8|asciiZeros)
			slots.PutLittle(start, low|asciiZeros)
			start += uint32(bits.TrailingZeros64(upper))/8 - 8
		}
		slots.PutLittle(end-8, low>>8&before|low&after|fill)
		*slots.Byte(start - 1) = '-'
		start += uint32(n >> 63)
		spans[i] = span{start, end - start}
	}
	return true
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
