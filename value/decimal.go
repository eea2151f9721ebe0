package value

import (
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
