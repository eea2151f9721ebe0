package value

import "encoding/binary"

// PutInteger fills cell with the low digits or bytes of n, in one of the usages
// that ReadInteger reads. The sign of a zoned or packed number is the given
// half-byte, whatever n's is; a sortable packed one is negative if that is Minus.
func (f *Format) PutInteger(cell []byte, n Int128, sign byte) {
	switch f.Usage {
	case Binary, SortableBinary:
		for i := len(cell) - 1; i >= 0; i-- {
			cell[i] = byte(n.Low)
			n = Int128{Low: n.Low>>8 | uint64(n.High)<<56, High: n.High >> 8}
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
		cell[0] |= 0xF0
		if sign == Minus {
			for i := range cell {
				cell[i] = ^cell[i]
			}
		}
	default:
		f.putZoned(cell, n, sign)
	}
}

// putHalves fills cell with the digits of n, followed by a tail of so many bits.
// It works from the right, eight bytes at a time.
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
		putLast(digits, SpreadDigits(group)|uint64(f.Charset.Zero())*eachByte)
	}
	switch plus, minus := f.Charset.signs(); {
	case f.Sign.Separate() && sign == Minus:
		cell[signAt] = minus
	case f.Sign.Separate():
		cell[signAt] = plus
	case f.Charset.EBCDIC():
		cell[signAt] = sign<<4 | cell[signAt]&15
	case sign == Plus:
		cell[signAt] = "{ABCDEFGHI"[cell[signAt]&15]
	case sign == Minus:
		cell[signAt] = "}JKLMNOPQR"[cell[signAt]&15]
	}
}
