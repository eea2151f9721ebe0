package value

import "encoding/binary"

// Flaw says why stored bytes are not a value.
type Flaw uint8

// The flaws.
const (
	Sound           Flaw = iota
	WrongLength          // not as many bytes as the format has
	BadDigit             // something else stands where a digit belongs
	BadSign              // something else stands where the sign belongs
	SignInUnsigned       // a sign, in a field that has none
	TooManyDigits        // beyond the picture, or MaxDigits
	TooManyDecimals      // more than the format declares
	UnknownMark          // a comma or point that the format does not account for
	BadGrouping          // thousands marks in the wrong places
	HasExponent          // scientific notation, which may have lost digits
)

// ZonedDigit reads the byte of a zoned number that holds the sign. The sign is
// 0xF if there is none, 0xC for plus, 0xD for minus, or 0 if the byte is invalid.
func (c Charset) ZonedDigit(b byte) (digit, sign byte) {
	if c.EBCDIC() {
		if b&15 > 9 {
			return 0, 0
		}
		return b & 15, PreferredSign(b >> 4)
	}
	switch {
	case isDigit(b):
		return b - '0', 0xF
	case b == '{':
		return 0, 0xC
	case b == '}':
		return 0, 0xD
	case b >= 'A' && b <= 'I':
		return b - 'A' + 1, 0xC
	case b >= 'J' && b <= 'R':
		return b - 'J' + 1, 0xD
	case b >= 'p' && b <= 'y': // as COBOL compilers for ASCII machines write it
		return b - 'p', 0xD
	}
	return 0, 0
}

// PreferredSign returns 0xC, 0xD or 0xF for a sign half-byte, and 0 for a digit.
func PreferredSign(half byte) byte { return byte(uint64(0xFCDCDC)<<40>>(half&15*4)) & 15 }

// tally gathers digits, and notes what is wrong with them.
type tally struct {
	n    Int128
	flaw Flaw
}

func (t *tally) add(digit byte) {
	switch {
	case digit > 9:
		t.flaw = BadDigit
	case t.n.below(powers[MaxDigits-1]):
		t.n = t.n.MulAdd(10, uint64(digit))
	case t.flaw == Sound:
		t.flaw = TooManyDigits
	}
}

// ReadInteger strictly reads a zoned, packed, BCD or binary number, sortable or
// not, and returns the stored integer, without regard to Decimals.
func (f *Format) ReadInteger(stored []byte) (Int128, Flaw) {
	if len(stored) != f.Length || len(stored) == 0 {
		return Int128{}, WrongLength
	}
	var t tally
	sign := byte(0xF)
	switch f.Usage {
	case Binary, SortableBinary:
		t.n = f.ReadBinary(stored)
		if f.Usage == Binary && !f.Signed && t.n.High < 0 {
			t.flaw = TooManyDigits
		}
	case Zoned:
		sign = f.readZoned(&t, stored)
	default:
		sign = f.readHalves(&t, stored)
	}
	switch {
	case t.flaw != Sound:
		return Int128{}, t.flaw
	case sign == 0:
		return Int128{}, BadSign
	case !f.AllowsSign(sign):
		return Int128{}, SignInUnsigned
	case !t.n.Fits(f.MostDigits()):
		return Int128{}, TooManyDigits
	}
	return t.n.NegIf(sign == 0xD), Sound
}

// AllowsSign reports whether a number may carry the sign 0xC, 0xD or 0xF. In an
// unsigned zoned number even a plus is suspect, being a letter where a digit belongs.
func (f *Format) AllowsSign(sign byte) bool {
	return f.HoldsSign() || sign == 0xF || sign == 0xC && (f.Usage == Packed || f.Sign.Separate())
}

// ReadBinary reads a binary or sortable binary number of 1 to 16 bytes.
func (f *Format) ReadBinary(stored []byte) Int128 {
	n := Int(int64(stored[0]))
	if f.Usage == SortableBinary {
		n = Int(int64(int8(stored[0] ^ 0x80)))
	} else if f.Signed {
		n = Int(int64(int8(stored[0])))
	}
	for _, b := range stored[1:] {
		n = n.MulAdd(256, uint64(b))
	}
	return n
}

func (f *Format) readZoned(t *tally, stored []byte) (sign byte) {
	signAt, zero := len(stored)-1, f.Charset.Zero()
	if f.Sign == Leading || f.Sign == LeadingSeparate {
		signAt = 0
	}
	for i, b := range stored {
		switch {
		case i != signAt:
			t.add(b - zero)
		case f.Sign.Separate():
			sign = f.Charset.SeparateSign(b)
		default:
			b, sign = f.Charset.ZonedDigit(b)
			t.add(b)
		}
	}
	return sign
}

// SeparateSign returns 0xC for a plus, 0xD for a minus, and otherwise 0.
func (c Charset) SeparateSign(b byte) byte {
	switch plus, minus := c.signs(); b {
	case plus:
		return 0xC
	case minus:
		return 0xD
	}
	return 0
}

func (c Charset) signs() (plus, minus byte) {
	if c.EBCDIC() {
		return 0x4E, 0x60
	}
	return '+', '-'
}

// readHalves reads the usages that have two digits to a byte.
func (f *Format) readHalves(t *tally, stored []byte) (sign byte) {
	first, end, invert := 0, 2*len(stored), byte(0)
	switch sign = 0xF; f.Usage {
	case Packed:
		end, sign = end-1, PreferredSign(stored[len(stored)-1])
	case SortablePacked:
		if first = 1; stored[0]>>4 == 0 {
			invert, sign = 0xF, 0xD
		} else if stored[0]>>4 != 0xF {
			sign = 0
		}
	}
	for i := first; i < end; i++ {
		t.add(stored[i/2]>>(4-i%2*4)&15 ^ invert)
	}
	return sign
}

// PackDigits returns the sixteen digits of n, one to a half-byte.
func PackDigits(n uint64) uint64 {
	high, low := uint32(n/1e8%1e8), uint32(n%1e8)
	return uint64(packedQuads[high/1e4])<<48 | uint64(packedQuads[high%1e4])<<32 | uint64(packedQuads[low/1e4])<<16 | uint64(packedQuads[low%1e4])
}

// packedQuads has the four digits of each number under 10,000, one to a half-byte.
var packedQuads = func() (quads [1e4]uint16) {
	for n := range quads {
		quads[n] = uint16(n/1000<<12 | n/100%10<<8 | n/10%10<<4 | n%10)
	}
	return quads
}()

// PutInteger fills cell with the low digits or bytes of n, in one of the usages
// that ReadInteger reads. The sign of a zoned or packed number is the given
// half-byte, whatever n's is; a sortable packed one is negative if that is 0xD.
func (f *Format) PutInteger(cell []byte, n Int128, sign byte) {
	switch f.Usage {
	case Binary, SortableBinary:
		for i := len(cell) - 1; i >= 0; i-- {
			cell[i], n = byte(n.Low), Int128{n.Low>>8 | uint64(n.High)<<56, n.High >> 8}
		}
		if f.Usage == SortableBinary {
			cell[0] ^= 0x80
		}
	case Packed:
		putHalves(cell, n, uint64(sign), 4)
	case BCD:
		putHalves(cell, n, 0, 0)
	case SortablePacked:
		putHalves(cell, n, 0, 0)
		if cell[0] |= 0xF0; sign == 0xD {
			for i := range cell {
				cell[i] = ^cell[i]
			}
		}
	default:
		f.putZoned(cell, n, sign)
	}
}

// putHalves fills cell with the digits of n, followed by the given bits of tail.
func putHalves(cell []byte, n Int128, tail uint64, bits uint) {
	for n = n.Abs(); len(cell) > 0; cell = cell[:max(len(cell)-8, 0)] {
		var high, low uint64
		n, low = n.cutEight()
		n, high = n.cutEight()
		digits := PackDigits(high*1e8 + low)
		putLast(cell, digits<<bits|tail)
		tail = digits >> (64 - bits)
	}
}

// putLast ends cell with as many of the low bytes of word as it holds.
func putLast(cell []byte, word uint64) {
	if len(cell) >= 8 {
		binary.BigEndian.PutUint64(cell[len(cell)-8:], word)
		return
	}
	for i := len(cell) - 1; i >= 0; i-- {
		cell[i], word = byte(word), word>>8
	}
}

func (f *Format) putZoned(cell []byte, n Int128, sign byte) {
	signAt, digits := len(cell)-1, cell
	switch f.Sign {
	case Leading:
		signAt = 0
	case LeadingSeparate:
		signAt, digits = 0, cell[1:]
	case TrailingSeparate:
		digits = cell[:signAt]
	}
	for n = n.Abs(); len(digits) > 0; digits = digits[:max(len(digits)-8, 0)] {
		var group uint64
		n, group = n.cutEight()
		putLast(digits, SpreadDigits(group)|uint64(f.Charset.Zero())*0x0101010101010101)
	}
	switch plus, minus := f.Charset.signs(); {
	case f.Sign.Separate() && sign == 0xD:
		cell[signAt] = minus
	case f.Sign.Separate():
		cell[signAt] = plus
	case f.Charset.EBCDIC():
		cell[signAt] = sign<<4 | cell[signAt]&15
	case sign == 0xC:
		cell[signAt] = "{ABCDEFGHI"[cell[signAt]&15]
	case sign == 0xD:
		cell[signAt] = "}JKLMNOPQR"[cell[signAt]&15]
	}
}
