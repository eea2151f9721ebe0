package zos

import "github.com/onepass/onepass/value"

// number is a stored number as z/OS sees it.
type number struct {
	n      value.Int128
	scale  int
	sign   byte // value.Plus, Minus or Unsigned
	faults faultKinds
}

// faultKinds is the set of things that are wrong with a stored number.
// Which Fault they cause depends on the instruction that z/OS gives the number to.
type faultKinds uint8

const (
	oddZone   faultKinds = 1 << iota // a zoned digit's high half is not F
	badDigit                         // a half-byte over 9
	badSign                          // a sign of 0 to 9
	malformed                        // an edited number
	topBit                           // of an unsigned 8-byte binary
	tooLong                          // more than value.MaxDigits, of which the low ones are kept
)

// whenChecked returns the fault that z/OS's decimal instructions raise, which check digits and signs.
func (kinds faultKinds) whenChecked() Fault {
	switch {
	case kinds&malformed != 0:
		return BadData
	case kinds&(badDigit|badSign) != 0:
		return DataException
	}
	return kinds.whenUnchecked()
}

// whenUnchecked returns the fault of a conversion that moves digits without checking them.
func (kinds faultKinds) whenUnchecked() Fault {
	switch {
	case kinds&(oddZone|badDigit|badSign) != 0:
		return InvalidDigits
	case kinds&topBit != 0:
		return ReadAsNegative
	}
	return ""
}

func (x *number) addDigit(digit byte) {
	if !x.n.Fits(value.MaxDigits - 1) {
		x.n, x.faults = x.n.LowDigits(value.MaxDigits-1), x.faults|tooLong
	}
	x.n = x.n.MulAdd(10, uint64(digit))
}

func isBinary(f *value.Format) bool {
	return f.Usage == value.Binary || f.Usage == value.SortableBinary
}

// asNumber returns the format in which z/OS reads a field that it needs a number from.
func asNumber(f value.Format) value.Format {
	if f.Usage == value.Text || f.Usage == value.Masked {
		f.Usage = value.Zoned
	}
	return value.Format{Usage: f.Usage, Length: f.Length, Decimals: f.Decimals, Signed: f.Signed, Charset: Charset}
}

// read returns the number that z/OS would read from any bytes, valid or not. The format must come from asNumber.
func read(f *value.Format, stored []byte) number {
	x := number{scale: f.Decimals, sign: value.Plus}
	switch {
	case f.Usage == value.Edited:
		return readEdited(stored)
	case isBinary(f):
		x.n = f.ReadBinary(stored)
		// z/OS reads every number of 8 bytes as signed.
		if signed, same := x.n.Int64(); len(stored) == 8 && !same {
			x.n, x.faults = value.Int(signed), topBit
		}
		if x.n.Sign() < 0 {
			x.sign = value.Minus
		}
		return x
	}
	var room digitBuffer
	digits, sign, faults := appendNibbles(room[:0], f, stored)
	x.sign, x.faults = value.PreferredSign(sign), faults
	if x.sign == 0 {
		x.sign = value.Plus
	}
	for _, digit := range digits {
		x.addDigit(digit)
	}
	x.n = x.n.NegIf(x.sign == value.Minus)
	return x
}

// digitBuffer holds the digits of any number that z/OS reads, so that they need no allocation.
type digitBuffer [40]byte

// appendNibbles appends the digits of a zoned, packed or BCD number, valid or
// not, and returns its sign as it stands.
func appendNibbles(digits []byte, f *value.Format, stored []byte) (_ []byte, sign byte, kinds faultKinds) {
	last := len(stored) - 1
	switch f.Usage {
	case value.Zoned:
		for i, b := range stored {
			digits = append(digits, b&15)
			if b>>4 != 0xF && i < last {
				kinds |= oddZone
			}
		}
		sign = stored[last] >> 4
	case value.Packed:
		digits = append(appendPairs(digits, stored[:last], 0), stored[last]>>4)
		sign = stored[last] & 15
	case value.SortablePacked:
		// The first half-byte is F. A negative number has every bit inverted.
		sign = value.Plus
		var invert byte
		if stored[0]>>4 != 0xF {
			sign, invert = value.Minus, 0xFF
		}
		first := stored[0] ^ invert
		if first>>4 != 0xF {
			kinds |= oddZone
		}
		digits = appendPairs(append(digits, first&15), stored[1:], invert)
	default:
		digits, sign = appendPairs(digits, stored, 0), value.Unsigned
	}
	for _, digit := range digits {
		if digit > 9 {
			kinds |= badDigit
		}
	}
	if sign <= 9 {
		kinds |= badSign
	}
	return digits, sign, kinds
}

// appendPairs appends both halves of each byte, after inverting some bits.
func appendPairs(digits, stored []byte, invert byte) []byte {
	for _, b := range stored {
		digits = append(digits, (b^invert)>>4, (b^invert)&15)
	}
	return digits
}

// readEdited takes its decimals from the text.
func readEdited(text []byte) number {
	const point = 0x4B
	for len(text) > 0 && text[0] == Blank {
		text = text[1:]
	}
	x := number{sign: value.Plus}
	if len(text) == 0 {
		return x
	}
	if sign := Charset.SeparateSign(text[0]); sign != 0 {
		x.sign, text = sign, text[1:]
	} else if sign := Charset.SeparateSign(text[len(text)-1]); sign != 0 {
		x.sign, text = sign, text[:len(text)-1]
	}
	digits, pointed := 0, false
	for _, b := range text {
		switch {
		case b-zero <= 9:
			x.addDigit(b - zero)
			digits++
			if pointed {
				x.scale++
			}
		case b == point && !pointed:
			pointed = true
		default:
			return number{sign: value.Plus, faults: malformed}
		}
	}
	if digits == 0 || x.scale > value.MaxDigits {
		return number{sign: value.Plus, faults: malformed}
	}
	x.n = x.n.NegIf(x.sign == value.Minus)
	return x
}

// rescale reports whether the result still has all its high digits.
func (x *number) rescale(scale int, rounding value.Rounding) (value.Int128, bool) {
	n, fits := value.Rescale(x.n, x.scale, scale, rounding)
	return n, fits && x.faults&tooLong == 0
}
