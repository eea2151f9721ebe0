package value

import (
	"cmp"
	"fmt"
	"math/big"
	"math/bits"
	"strings"
)

// decimal128Digits is the precision of z/OS's arithmetic.
const decimal128Digits = 34

// Number is the general tier of arithmetic: any fraction, infinity or
// not-a-number. Its zero value is 0. It allocates only when a numerator or a
// denominator passes MaxDigits.
type Number struct {
	// The value is top / bottom / 10^scale. Fractions are never reduced: an
	// expression has few steps, and a common divisor costs more than it saves.
	top    Int128
	bottom Int128    // positive, or zero for 1
	large  *fraction // replaces top and bottom
	scale  int32
	// unbounded marks infinity with the sign of top, or not-a-number if top is zero.
	unbounded bool
}

// NumberOf returns n divided by ten to the power of scale.
func NumberOf(n Int128, scale int) Number { return Number{top: n, scale: int32(scale)} }

// Scaled undoes NumberOf. It reports false for a number that is not held that
// way, which a finite result of Decimal128 arithmetic always is.
func (x Number) Scaled() (n Int128, scale int, ok bool) {
	return x.top, int(x.scale), !x.unbounded && x.large == nil && x.bottom.IsZero()
}

// unbounded returns infinity with a sign, or not-a-number for 0.
func unbounded(sign int) Number { return Number{top: Int(int64(sign)), unbounded: true} }

// ParseNumber reads a decimal of any length, such as the text of a KindReal value.
func ParseNumber(text []byte) (Number, error) {
	digits, scale, negative, ok := splitDecimal(string(text))
	if !ok {
		return Number{}, fmt.Errorf("%q is not a number", text)
	}
	x := Number{scale: int32(scale)}
	if len(digits) <= MaxDigits {
		x.top = intOf(digits)
	} else {
		top, _ := new(big.Int).SetString(digits, 10)
		x.large = &fraction{top, bigOne}
	}
	if negative {
		x = x.Neg()
	}
	return x, nil
}

// Finite reports whether x is neither infinity nor not-a-number.
func (x Number) Finite() bool { return !x.unbounded }

func (x Number) notANumber() bool { return x.unbounded && x.top.IsZero() }

// Sign returns -1, 0 or 1. It is 0 for not-a-number.
func (x Number) Sign() int {
	if x.large != nil {
		return x.large.top.Sign()
	}
	return x.top.Sign()
}

// IsZero reports whether x is 0.
func (x Number) IsZero() bool { return !x.unbounded && x.Sign() == 0 }

// Neg returns -x.
func (x Number) Neg() Number {
	x.top = x.top.Neg()
	if x.large != nil {
		x.large = &fraction{new(big.Int).Neg(x.large.top), x.large.bottom}
	}
	return x
}

// Abs returns x without its sign.
func (x Number) Abs() Number {
	if x.Sign() < 0 {
		return x.Neg()
	}
	return x
}

// Add returns x+y.
func (x Number) Add(y Number, p Precision) Number {
	switch {
	case x.unbounded && y.unbounded && x.top != y.top:
		return unbounded(0)
	case x.unbounded:
		return x
	case y.unbounded:
		return y
	}
	scale := max(x.scale, y.scale)
	c := checked(x.large == nil && y.large == nil)
	left := c.shift(x.top, int(scale-x.scale))
	right := c.shift(y.top, int(scale-y.scale))
	bottom := x.bottom
	if x.bottom != y.bottom {
		left = c.over(left, y.bottom)
		right = c.over(right, x.bottom)
		bottom = c.bottom(x.bottom, y.bottom)
	}
	if top, ok := left.AddChecked(right); ok && bool(c) {
		return Number{top: top, bottom: bottom, scale: scale}.to(p)
	}
	return x.fraction(scale).add(y.fraction(scale)).number(scale).to(p)
}

// Sub returns x-y.
func (x Number) Sub(y Number, p Precision) Number { return x.Add(y.Neg(), p) }

// Mul returns x*y.
func (x Number) Mul(y Number, p Precision) Number {
	if x.unbounded || y.unbounded {
		return unbounded(x.Sign() * y.Sign())
	}
	scale := x.scale + y.scale
	c := checked(x.large == nil && y.large == nil)
	if top, bottom := c.mul(x.top, y.top), c.bottom(x.bottom, y.bottom); c {
		return Number{top: top, bottom: bottom, scale: scale}.to(p)
	}
	return x.fraction(x.scale).mul(y.fraction(y.scale)).number(scale).to(p)
}

// Div returns x/y. Division by zero gives infinity, or not-a-number for 0/0.
func (x Number) Div(y Number, p Precision) Number {
	switch {
	case y.unbounded && (x.unbounded || y.notANumber()):
		return unbounded(0)
	case y.unbounded:
		return Number{}
	case y.IsZero():
		return unbounded(x.Sign())
	}
	inverse := Number{scale: -y.scale}
	if y.large != nil {
		inverse.large = y.large.inverse()
	} else {
		inverse.top, inverse.bottom = y.divisor().NegIf(y.top.High < 0), y.top.Abs()
	}
	return x.Mul(inverse, p)
}

// divisor returns bottom as it counts.
func (x Number) divisor() Int128 {
	if x.bottom.IsZero() {
		return Int(1)
	}
	return x.bottom
}

// Cmp returns -1, 0 or 1 as x is less than, equal to or greater than y.
// Not-a-number has no order.
func (x Number) Cmp(y Number) (order int, ordered bool) {
	switch {
	case x.notANumber() || y.notANumber():
		return 0, false
	case x.unbounded && y.unbounded:
		return cmp.Compare(x.Sign(), y.Sign()), true
	}
	return x.Sub(y, Exact).Sign(), true
}

// Round returns x as an integer with the given decimals. It returns false
// with 0 if x is not finite, or with the low digits if it has more than MaxDigits.
func (x Number) Round(scale int, mode Rounding) (Int128, bool) {
	if x.unbounded {
		return Int128{}, false
	}
	if x.large == nil {
		if x.bottom.IsZero() {
			return Rescale(x.top, int(x.scale), scale, mode)
		}
		shift := scale - int(x.scale)
		c := checked(true)
		if top, bottom := c.shift(x.top, max(shift, 0)), c.shift(x.bottom, max(-shift, 0)); c {
			return top.Divide(bottom, mode), true
		}
		if n, ok := x.longDivision(shift, mode); ok {
			return n, true
		}
	}
	return lowDigits(x.fraction(int32(scale)).round(mode))
}

// longDivision returns top * 10^shift / bottom, eighteen digits at a time, if bottom fits a word.
func (x Number) longDivision(shift int, mode Rounding) (Int128, bool) {
	c := checked(x.bottom.High == 0 && shift >= 0)
	quotient, remainder := x.top.Abs().QuoRem(x.bottom)
	divisor, rest := x.bottom.Low, remainder.Low
	for ; shift > 0 && c; shift -= 18 {
		step := min(shift, 18)
		high, low := bits.Mul64(rest, uint64(Pow10Int64[step]))
		low, rest = bits.Div64(high, low, divisor)
		quotient = c.shift(quotient, step).Add(Int128{Low: low})
	}
	if mode.up(cmp.Compare(rest, divisor-rest), quotient.Low&1 != 0) {
		quotient = quotient.Add(Int(1))
	}
	return quotient.NegIf(x.top.High < 0), bool(c) && quotient.Fits(MaxDigits)
}

// to rounds a finite result to a precision.
func (x Number) to(p Precision) Number {
	if p == Exact || x.large == nil && x.bottom.IsZero() && x.top.Fits(decimal128Digits) {
		return x
	}
	if x.Sign() == 0 {
		return Number{}
	}
	scale := int(x.scale) + decimal128Digits - x.wholeDigits()
	n, _ := x.Round(scale, HalfEven)
	return NumberOf(n, scale)
}

// wholeDigits returns the least k for which top / bottom is below 10^k.
func (x Number) wholeDigits() int {
	if x.large != nil {
		return x.large.wholeDigits()
	}
	top, bottom := x.top.Abs(), x.divisor()
	k := top.Digits() - bottom.Digits()
	c := checked(true) // Both sides end up with as many digits as the longer.
	if c.shift(top, max(-k, 0)).below(c.shift(bottom, max(k, 0))) {
		return k
	}
	return k + 1
}

// String spells x plainly. A quotient is shown to 34 digits, without trailing zeros.
func (x Number) String() string {
	switch {
	case x.unbounded:
		return [...]string{"-infinity", "not-a-number", "infinity"}[x.Sign()+1]
	case x.Sign() < 0:
		return "-" + x.Neg().String()
	case x.Sign() == 0:
		return string(AppendDecimal(nil, Int128{}, max(int(x.scale), 0)))
	case x.large == nil && x.bottom.IsZero():
		return string(AppendDecimal(nil, x.top, int(x.scale)))
	case x.large != nil && x.large.bottom.Cmp(bigOne) == 0:
		return string(appendPointed(nil, x.large.top.Append(nil, 10), int(x.scale)))
	}
	text := x.to(Decimal128).String()
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

// checked multiplies, and turns false once a product passes MaxDigits.
type checked bool

func (c *checked) mul(a, b Int128) Int128 {
	product, ok := a.Mul(b)
	*c = *c && checked(ok)
	return product
}

func (c *checked) shift(a Int128, digits int) Int128 {
	switch {
	case digits == 0:
		return a
	case digits > MaxDigits:
		*c = false
		return a
	}
	return c.mul(a, powers[digits])
}

// over multiplies by a denominator, in which zero stands for 1.
func (c *checked) over(a, bottom Int128) Int128 {
	if bottom.IsZero() {
		return a
	}
	return c.mul(a, bottom)
}

// bottom multiplies two denominators.
func (c *checked) bottom(a, b Int128) Int128 {
	if a.IsZero() {
		return b
	}
	return c.over(a, b)
}
