package value

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// ParseDecimal reads digits with an optional sign and point, and returns them
// with the number of decimals written.
func ParseDecimal(text string) (n Int128, scale int, err error) {
	digits, scale, negative, ok := splitDecimal(text)
	if !ok {
		return n, 0, fmt.Errorf("%q is not a number", text)
	}
	if len(digits) > MaxDigits || scale > MaxDigits {
		return n, 0, fmt.Errorf("%s has more than %d digits", text, MaxDigits)
	}
	return intOf(digits).NegIf(negative), scale, nil
}

// splitDecimal returns a number's digits without the point or leading zeros.
func splitDecimal(text string) (digits string, scale int, negative, ok bool) {
	if text, negative = strings.CutPrefix(text, "-"); !negative {
		text = strings.TrimPrefix(text, "+")
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits = whole + fraction
	ok = digits != "" && !strings.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' })
	return strings.TrimLeft(digits, "0"), len(fraction), negative, ok
}

func intOf(digits string) (n Int128) {
	for i := range len(digits) {
		n = n.MulAdd(10, uint64(digits[i]-'0'))
	}
	return n
}

// AppendDecimal appends n with all its decimals, as in -0.50.
func AppendDecimal(dst []byte, n Int128, scale int) []byte {
	if n.High < 0 {
		dst = append(dst, '-')
	}
	var room digitRoom
	return appendPointed(dst, room.spell(n, n.Digits()), scale)
}

// appendPointed appends digits divided by ten to the power of scale.
func appendPointed(dst, digits []byte, scale int) []byte {
	switch whole := len(digits) - scale; {
	case scale <= 0:
		return appendRepeated(append(dst, digits...), '0', -scale)
	case whole <= 0:
		return append(appendRepeated(append(dst, "0."...), '0', -whole), digits...)
	default:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
}

func appendRepeated(dst []byte, b byte, count int) []byte {
	for range count {
		dst = append(dst, b)
	}
	return dst
}

// digitRoom holds the digits of any Int128, with a word to spare before them.
type digitRoom [56]byte

// spell returns the last count digits of n in ASCII, with leading zeros and no sign.
func (room *digitRoom) spell(n Int128, count int) []byte {
	n = n.Abs()
	for end := len(room); end > len(room)-count; end -= 8 {
		var group uint64
		n, group = n.cutEight()
		binary.BigEndian.PutUint64(room[end-8:], SpreadDigits(group)|0x3030303030303030)
	}
	return room[len(room)-count:]
}

// cutEight parts the last eight digits from a magnitude.
func (a Int128) cutEight() (rest Int128, last uint64) {
	if a.High == 0 {
		return Int128{Low: a.Low / 1e8}, a.Low % 1e8
	}
	rest, low := a.QuoRem(Int(1e8))
	return rest, low.Low
}

// SpreadDigits returns the eight digits of n, one to a byte, the last in the
// lowest. Each step halves every group at once, dividing by multiplying.
func SpreadDigits(n uint64) uint64 {
	n += n / 1e4 * (1<<32 - 1e4)
	n += (n * 10486 >> 20 & 0x7F0000007F) * (1<<16 - 100)
	return n + (n*103>>10&0x000F000F000F000F)*(1<<8-10)
}
