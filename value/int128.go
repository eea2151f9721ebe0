package value

import (
	"math"
	"math/bits"
)

// Int128 is a two's complement integer, which holds any 38 digits.
type Int128 struct {
	Low  uint64
	High int64
}

// Pow10Int64 holds the powers of ten that fit an int64.
var Pow10Int64 = [19]int64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

var powers = func() (p [MaxDigits + 1]Int128) {
	p[0] = Int(1)
	for i := 1; i < len(p); i++ {
		p[i] = p[i-1].MulAdd(10, 0)
	}
	return p
}()

// Pow10 returns ten to the power of n, for n from 0 to MaxDigits.
func Pow10(n int) Int128 { return powers[n] }

// Magnitude returns n without its sign, even for the lowest int64. It has no branch.
func Magnitude(n int64) uint64 { return uint64((n ^ n>>63) - n>>63) }

// Int widens n.
func Int(n int64) Int128 { return Int128{Low: uint64(n), High: n >> 63} }

// Int64 narrows a, and reports whether it fits.
func (a Int128) Int64() (int64, bool) { return int64(a.Low), a.High == int64(a.Low)>>63 }

// Clamped returns the nearest int64. Two numbers may then tie that did not, but their order is never reversed.
func (a Int128) Clamped() int64 {
	if small, ok := a.Int64(); ok {
		return small
	}
	return math.MaxInt64 ^ a.High>>63
}

// Add returns a+b, which wraps at 128 bits.
func (a Int128) Add(b Int128) Int128 {
	low, carry := bits.Add64(a.Low, b.Low, 0)
	return Int128{low, a.High + b.High + int64(carry)}
}

// Sub returns a-b, which wraps at 128 bits.
func (a Int128) Sub(b Int128) Int128 {
	low, borrow := bits.Sub64(a.Low, b.Low, 0)
	return Int128{low, a.High - b.High - int64(borrow)}
}

// Neg returns -a.
func (a Int128) Neg() Int128 { return Int128{}.Sub(a) }

// Abs returns a without its sign.
func (a Int128) Abs() Int128 { return a.NegIf(a.High < 0) }

// NegIf returns -a if negative is set, and otherwise a.
func (a Int128) NegIf(negative bool) Int128 {
	if negative {
		return a.Neg()
	}
	return a
}

// IsZero reports whether a is 0.
func (a Int128) IsZero() bool { return a == Int128{} }

// Sign returns -1, 0 or 1.
func (a Int128) Sign() int { return a.Cmp(Int128{}) }

// Cmp returns -1, 0 or 1 as a is less than, equal to or greater than b.
func (a Int128) Cmp(b Int128) int {
	switch {
	case a == b:
		return 0
	case a.High < b.High || a.High == b.High && a.Low < b.Low:
		return -1
	}
	return 1
}

// below compares as unsigned integers.
func (a Int128) below(b Int128) bool {
	return uint64(a.High) < uint64(b.High) || a.High == b.High && a.Low < b.Low
}

// Digits returns the number of decimal digits, which is 1 for zero.
func (a Int128) Digits() int {
	a = a.Abs()
	a.Low |= 1                   // gives zero a digit, and no other number one more
	n := a.bitLen() * 1233 >> 12 // 1233/4096 is just under log10(2).
	if a.below(powers[n]) {
		return n
	}
	return n + 1
}

func (a Int128) bitLen() int {
	if a.High != 0 {
		return 64 + bits.Len64(uint64(a.High))
	}
	return bits.Len64(a.Low)
}

// Fits reports whether a has at most the given number of digits. Only zero fits none.
func (a Int128) Fits(digits int) bool {
	return digits > MaxDigits || a.Abs().below(powers[max(digits, 0)])
}

// AddChecked returns a+b, and reports whether that has at most MaxDigits.
func (a Int128) AddChecked(b Int128) (Int128, bool) {
	sum := a.Add(b)
	wrapped := (sum.High^a.High)&(sum.High^b.High) < 0 // it has the sign of neither
	return sum, !wrapped && sum.Fits(MaxDigits)
}

// MulAdd returns a*factor+term, which wraps at 128 bits.
func (a Int128) MulAdd(factor, term uint64) Int128 {
	high, low := bits.Mul64(a.Low, factor)
	low, carry := bits.Add64(low, term, 0)
	return Int128{low, a.High*int64(factor) + int64(high+carry)}
}

// Mul returns a*b, and reports whether that has at most MaxDigits.
func (a Int128) Mul(b Int128) (Int128, bool) {
	x, y := a.Abs(), b.Abs()
	if y.High != 0 {
		x, y = y, x
	}
	high, low := bits.Mul64(x.Low, y.Low)
	over, cross := bits.Mul64(uint64(x.High), y.Low)
	high, carry := bits.Add64(high, cross, 0)
	product := Int128{low, int64(high)}
	return product.NegIf(a.High^b.High < 0), uint64(y.High)|over|carry == 0 && product.below(powers[MaxDigits])
}

// QuoRem divides a by b, both read as unsigned.
func (a Int128) QuoRem(b Int128) (quotient, remainder Int128) {
	switch {
	case a.High|b.High == 0:
		return Int128{Low: a.Low / b.Low}, Int128{Low: a.Low % b.Low}
	case b.High == 0:
		low, rest := bits.Div64(uint64(a.High)%b.Low, a.Low, b.Low)
		return Int128{low, int64(uint64(a.High) / b.Low)}, Int128{Low: rest}
	}
	// Dividing by b's top 64 bits gives the quotient or one more.
	shift := uint(bits.LeadingZeros64(uint64(b.High)))
	top := uint64(b.High)<<shift | b.Low>>(64-shift)
	guess, _ := bits.Div64(uint64(a.High)>>1, uint64(a.High)<<63|a.Low>>1, top)
	guess = max(guess>>(63-shift), 1) - 1
	remainder = a.Sub(b.MulAdd(guess, 0))
	if !remainder.below(b) {
		return Int128{Low: guess + 1}, remainder.Sub(b)
	}
	return Int128{Low: guess}, remainder
}

// LowDigits returns a with only its last digits, and its sign.
func (a Int128) LowDigits(digits int) Int128 {
	if a.Fits(digits) {
		return a
	}
	_, low := a.Abs().QuoRem(powers[max(digits, 0)])
	return low.NegIf(a.High < 0)
}

// Divide returns a/b, rounded. b is not zero.
func (a Int128) Divide(b Int128, mode Rounding) Int128 {
	divisor := b.Abs()
	quotient, remainder := a.Abs().QuoRem(divisor)
	if mode.up(remainder.Cmp(divisor.Sub(remainder)), quotient.Low&1 != 0) {
		quotient = quotient.Add(Int(1))
	}
	return quotient.NegIf(a.High^b.High < 0)
}

// up says whether a magnitude goes up, given how what is dropped compares with a half.
func (r Rounding) up(half int, odd bool) bool {
	return r != Cut && (half > 0 || half == 0 && (r == HalfAway || odd))
}

// Rescale changes the number of decimals of n. If the result has more than
// MaxDigits, it returns the low ones and false.
func Rescale(n Int128, from, to int, mode Rounding) (Int128, bool) {
	switch shift := to - from; {
	case shift < -MaxDigits:
		return Int128{}, true
	case shift < 0:
		return n.Divide(powers[-shift], mode), true
	case shift > MaxDigits:
		return Int128{}, n.IsZero()
	default:
		kept := n.LowDigits(MaxDigits - shift)
		scaled, _ := kept.Mul(powers[shift])
		return scaled, kept == n
	}
}
