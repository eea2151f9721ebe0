package value

import (
	"encoding/binary"
	"math/big"
)

// fraction is a Number's numerator and positive denominator, once they pass
// MaxDigits. Its integers are shared, and never changed.
type fraction struct{ top, bottom *big.Int }

var bigOne = big.NewInt(1)

func (a Int128) big() *big.Int {
	var bytes [16]byte
	magnitude := a.Abs()
	binary.BigEndian.PutUint64(bytes[:], uint64(magnitude.High))
	binary.BigEndian.PutUint64(bytes[8:], magnitude.Low)
	n := new(big.Int).SetBytes(bytes[:])
	if a.High < 0 {
		n.Neg(n)
	}
	return n
}

// lowDigits returns the last MaxDigits of n, and whether those are all.
func lowDigits(n *big.Int) (Int128, bool) {
	limit := powers[MaxDigits].big()
	all := n.CmpAbs(limit) < 0
	if !all {
		n = new(big.Int).Rem(n, limit)
	}
	var bytes [16]byte
	n.FillBytes(bytes[:])
	magnitude := Int128{Low: binary.BigEndian.Uint64(bytes[8:]), High: int64(binary.BigEndian.Uint64(bytes[:]))}
	return magnitude.NegIf(n.Sign() < 0), all
}

func product(a, b *big.Int) *big.Int { return new(big.Int).Mul(a, b) }

// fraction returns x times ten to the power of scale.
func (x Number) fraction(scale int32) *fraction {
	f := x.large
	if f == nil {
		f = &fraction{x.top.big(), x.divisor().big()}
	}
	return f.shift(int(scale - x.scale))
}

func (f *fraction) number(scale int32) Number { return Number{large: f, scale: scale} }

// shift multiplies by a power of ten.
func (f *fraction) shift(digits int) *fraction {
	for ; digits > 0; digits -= min(digits, MaxDigits) {
		f = &fraction{product(f.top, powers[min(digits, MaxDigits)].big()), f.bottom}
	}
	for ; digits < 0; digits += min(-digits, MaxDigits) {
		f = &fraction{f.top, product(f.bottom, powers[min(-digits, MaxDigits)].big())}
	}
	return f
}

func (f *fraction) add(g *fraction) *fraction {
	top := product(f.top, g.bottom)
	return &fraction{top.Add(top, product(g.top, f.bottom)), product(f.bottom, g.bottom)}
}

func (f *fraction) mul(g *fraction) *fraction {
	return &fraction{product(f.top, g.top), product(f.bottom, g.bottom)}
}

func (f *fraction) inverse() *fraction {
	return &fraction{product(f.bottom, big.NewInt(int64(f.top.Sign()))), new(big.Int).Abs(f.top)}
}

func (f *fraction) round(mode Rounding) *big.Int {
	quotient, remainder := new(big.Int).QuoRem(f.top, f.bottom, new(big.Int))
	if mode.up(remainder.Lsh(remainder, 1).CmpAbs(f.bottom), quotient.Bit(0) != 0) {
		quotient.Add(quotient, big.NewInt(int64(f.top.Sign())))
	}
	return quotient
}

// wholeDigits returns the least k for which f, which is not zero, is below 10^k.
func (f *fraction) wholeDigits() int {
	k := (f.top.BitLen()-f.bottom.BitLen())*30103/100000 - 1 // too low by a little: 0.30103 is log10(2)
	for g := f.shift(-k); g.top.CmpAbs(g.bottom) >= 0; g = g.shift(-1) {
		k++
	}
	return k
}
