package zos

import (
	"github.com/onepass/onepass/internal/decode"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
)

// number is a stored number as z/OS sees it.
type number struct {
	n     value.Int128
	scale int
	sign  byte // plus, minus or signless
	damage
}

// damage is a set of the things that can be wrong with a stored number.
type damage uint8

const (
	oddZone   damage = 1 << iota // a zoned digit's high half is not F
	badDigit                     // a half-byte over 9
	badSign                      // a sign of 0 to 9
	malformed                    // an edited number
	topBit                       // of an unsigned 8-byte binary
	tooLong                      // more than value.MaxDigits, of which the low ones are kept
)

// inDecimal returns what comes of giving the number to the machine's decimal instructions.
func (d damage) inDecimal() Fault {
	switch {
	case d&malformed != 0:
		return BadData
	case d&(badDigit|badSign) != 0:
		return DataException
	}
	return d.unchecked()
}

// unchecked returns what comes of a conversion that moves half-bytes without looking at them.
func (d damage) unchecked() Fault {
	switch {
	case d&(oddZone|badDigit|badSign) != 0:
		return InvalidDigits
	case d&topBit != 0:
		return ReadAsNegative
	}
	return ""
}

func (x *number) addDigit(digit byte) {
	if !x.n.Fits(value.MaxDigits - 1) {
		x.n, x.damage = x.n.LowDigits(value.MaxDigits-1), x.damage|tooLong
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

func read(f *value.Format, stored []byte) number {
	x := number{scale: f.Decimals, sign: plus}
	switch {
	case f.Usage == value.Edited:
		return readEdited(stored)
	case isBinary(f):
		if x.n = f.ReadBinary(stored); len(stored) == 8 && !x.n.Sub(value.Int(int64(x.n.Low))).IsZero() {
			x.n, x.damage = value.Int(int64(x.n.Low)), topBit
		}
		if x.n.Sign() < 0 {
			x.sign = minus
		}
		return x
	}
	var room [40]byte
	digits, sign, damage := appendHalves(room[:0], f, stored)
	x.sign, x.damage = value.PreferredSign(sign), damage
	if x.sign == 0 {
		x.sign = plus
	}
	for _, digit := range digits {
		x.addDigit(digit)
	}
	x.n = x.n.NegIf(x.sign == minus)
	return x
}

// appendHalves appends the digits of a zoned, packed or BCD number, valid or
// not, and returns its sign as it stands.
func appendHalves(digits []byte, f *value.Format, stored []byte) (_ []byte, sign byte, d damage) {
	if f.Usage == value.Zoned {
		for i, b := range stored {
			if digits, sign = append(digits, b&15), b>>4; sign != 0xF && i < len(stored)-1 {
				d |= oddZone
			}
		}
	} else {
		invert := byte(0)
		if f.Usage == value.SortablePacked && stored[0]>>4 != 0xF {
			invert = 0xFF
		}
		for _, b := range stored {
			digits = append(digits, (b^invert)>>4, (b^invert)&15)
		}
		switch f.Usage {
		case value.Packed:
			digits, sign = digits[:len(digits)-1], digits[len(digits)-1]
		case value.SortablePacked:
			if sign = plus + invert&1; digits[0] != 0xF {
				d |= oddZone
			}
			digits = digits[1:]
		default:
			sign = signless
		}
	}
	for _, digit := range digits {
		if digit > 9 {
			d |= badDigit
		}
	}
	if sign <= 9 {
		d |= badSign
	}
	return digits, sign, d
}

// readEdited takes its decimals from the text.
func readEdited(text []byte) number {
	const point = 0x4B
	for len(text) > 0 && text[0] == blank {
		text = text[1:]
	}
	x := number{sign: plus}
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
			if digits++; pointed {
				x.scale++
			}
		case b == point && !pointed:
			pointed = true
		default:
			return number{sign: plus, damage: malformed}
		}
	}
	if digits == 0 || x.scale > value.MaxDigits {
		return number{sign: plus, damage: malformed}
	}
	x.n = x.n.NegIf(x.sign == minus)
	return x
}

// soundDecoder returns a decoder that agrees with read wherever it accepts the
// bytes, giving the stored integer. It is nil if there is none for the format.
func soundDecoder(f value.Format) *decode.Decoder {
	f.Decimals = 0
	switch {
	case f.Usage == value.Edited || f.Validate() != nil:
		return nil
	case f.Usage != value.Binary:
		f.Signed = true
	case f.Length == 8 && !f.Signed:
		f.Digits = 18 // leaves those with the top bit set
	}
	return decode.New(f)
}

// decodeSound decodes what it can, and returns the rest of the rows.
func decodeSound(decoder *decode.Decoder, dst, src *vector.Vector, rows vector.Rows) (rest vector.Mask) {
	if decoder == nil {
		return rows.Mask()
	}
	return decoder.Decode(dst, src, rows)
}

// Number returns the routine that reads a field's bytes for arithmetic or a
// comparison. Text is read as zoned, and date layouts are ignored. The result is
// a number or, from a long edited field, a real.
func (r Rules) Number(from value.Format) Routine {
	from = asNumber(from)
	t := value.Type{Kind: value.KindNumber, Scale: from.Decimals, Digits: min(max(from.Capacity(), from.Decimals), value.MaxDigits)}
	if from.Usage == value.Edited {
		// Any digit may come before the point, or after it.
		t.Scale, t.Digits = from.Length-1, 2*from.Length-1
	}
	routine := r.routine("read "+describe(from), t, from)
	if t.Digits > value.MaxDigits {
		routine.Type, routine.New = value.Type{Kind: value.KindReal}, func() Func { return editedAsReal }
		return routine
	}
	routine.New = numbers(from, true, func(x number) (value.Int128, Fault) {
		n, _ := value.Rescale(x.n, x.scale, t.Scale, value.Cut)
		if x.damage&tooLong != 0 {
			return n, worse(x.inDecimal(), HighDigitsLost)
		}
		return n, x.inDecimal()
	})
	return routine
}

func editedAsReal(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
	var room [80]byte
	for _, row := range rows {
		x := readEdited(args[0].Bytes(int(row)))
		dst.SetBytes(int(row), value.AppendDecimal(room[:0], x.n, x.scale))
		if x.damage&tooLong != 0 {
			x.damage |= malformed
		}
		report(fault, int(row), x.inDecimal())
	}
}

// numbers makes a routine that gives numbers. If asStored is set, convert
// changes no sound number, so only the others are given to it.
func numbers(from value.Format, asStored bool, convert func(number) (value.Int128, Fault)) func() Func {
	return func() Func {
		decoder := soundDecoder(from)
		return oncePerEntry(func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
			rest := decodeSound(decoder, dst, args[0], rows)
			set := func(row int, x number) {
				n, f := convert(x)
				dst.SetInt(row, n)
				report(fault, row, f)
			}
			if !asStored {
				for _, row := range rows {
					if !rest.Has(int(row)) {
						set(int(row), number{n: dst.Int(int(row)), scale: from.Decimals})
					}
				}
			}
			for row := range rest.All() {
				set(row, read(&from, args[0].Bytes(row)))
			}
		})
	}
}

// CalculatedDigits is how many digits the calculated area holds, Rules.Decimals included.
const CalculatedDigits = 23

// Calculated returns the routine that reads a field's bytes as a value of the
// calculated area. The result keeps the field's decimals if those are fewer than the area's.
func (r Rules) Calculated(from value.Format) Routine {
	rounding := value.Cut
	if isDirect(from) {
		rounding = value.HalfAway
	}
	from = asNumber(from)
	scale, whole := min(from.Decimals, r.Decimals()), from.Capacity()-from.Decimals
	if from.Usage == value.Edited {
		scale, whole = r.Decimals(), from.Length
	}
	most := CalculatedDigits - r.Decimals() + scale
	needed := max(whole, 0) + scale
	if scale < from.Decimals {
		needed++ // for the carry
	}
	if from.Usage != value.Edited && scale == from.Decimals && needed <= most {
		return r.Number(from) // so that a field which is also tested or calculated with is read once
	}
	t := value.Type{Kind: value.KindNumber, Scale: scale, Digits: min(needed, most)}
	routine := r.routine(describe(from)+" to the calculated area", t, from, rounding)
	routine.New = numbers(from, false, func(x number) (value.Int128, Fault) {
		n, fits := x.rescale(scale, rounding)
		if !fits || !n.Fits(most) {
			return n.LowDigits(most), worse(x.inDecimal(), r.overflow())
		}
		return n, x.inDecimal()
	})
	return routine
}

// rescale reports whether the result still has all its high digits.
func (x *number) rescale(scale int, rounding value.Rounding) (value.Int128, bool) {
	n, fits := value.Rescale(x.n, x.scale, scale, rounding)
	return n, fits && x.damage&tooLong == 0
}

// overflow returns what comes of a number that is too large for a packed column.
func (r Rules) overflow() Fault {
	if r.SurviveOverflow {
		return HighDigitsLost
	}
	return DecimalOverflow
}
