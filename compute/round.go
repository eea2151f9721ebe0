package compute

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// narrowDigits is the most digits that always fit an int64.
const narrowDigits = 18

// rounder rounds magnitudes to a column's scale, and checks them against its digits.
type rounder struct {
	mode value.Rounding
	// largest is the greatest magnitude allowed.
	largest uint64
}

func bindRound(n *Node) {
	g, e, x := n.graph, n.Expr, n.Args[0]
	r := rounder{mode: e.Rounding, largest: math.MaxInt64}
	if e.Digits <= narrowDigits {
		r.largest = uint64(value.Pow10Int64[e.Digits] - 1)
	}
	quick := r.fastPath(n)
	reason := fmt.Sprintf("the number needs more than %d digits", e.Digits)
	n.Vector = vector.New(n.Column)
	n.Run = func(rows *vector.Mask) {
		list := g.Rows(rows)
		if quick(list) {
			n.Vector.Extend(list)
			n.passEmpty(rows)
			return
		}
		var tooLarge vector.Mask
		for _, r := range list {
			row := int(r)
			rounded, ok := value.Int128{}, false
			if x.holdsInt(row) {
				rounded, ok = value.Rescale(x.Vector.Int(row), x.Column.Scale, e.Type.Scale, e.Rounding)
			} else if x.Expr.Op == views.OpDivide && x.Expr.Precision == value.Exact {
				rounded, ok = divideWide(x.Args[0], x.Args[1], row, e.Type.Scale, e.Rounding)
			}
			if !ok {
				number := x.Number(row)
				rounded, ok = number.Round(e.Type.Scale, e.Rounding)
				ok = ok || !number.Finite()
			}
			if !ok || !rounded.Fits(e.Digits) {
				tooLarge.Set(row)
				rounded = rounded.LowDigits(e.Digits)
			}
			n.Vector.SetInt(row, rounded)
		}
		n.passEmpty(rows)
		n.fault(Fault{Rows: tooLarge, Blame: x, Reason: reason, explain: func(row int) string {
			return fmt.Sprintf("%v does not fit in %d digits, %d of them decimals", x.Number(row), e.Digits, e.Type.Scale)
		}})
	}
}

// divideWide rounds one row's quotient to a scale in 128 bits, without making a fraction. It reports whether 128 bits
// were enough.
func divideWide(a, b *Node, row, scale int, mode value.Rounding) (value.Int128, bool) {
	shift := scale - a.Column.Scale + b.Column.Scale
	if shift < 0 || shift > value.MaxDigits || !a.holdsInt(row) || !b.holdsInt(row) || b.Vector.Int(row).IsZero() {
		return value.Int128{}, false
	}
	dividend, ok := a.Vector.Int(row).Mul(value.Pow10(shift))
	return dividend.Divide(b.Vector.Int(row), mode), ok
}

// fastPath returns a loop that rounds int64s. The loop reports false if any row needs the slow path.
func (r rounder) fastPath(n *Node) func(vector.Rows) bool {
	x, scale := n.Args[0], n.Column.Scale
	if x.Expr.Op == views.OpDivide {
		a, b := x.Args[0], x.Args[1]
		if shift := scale - a.Column.Scale + b.Column.Scale; -narrowDigits <= shift && shift <= narrowDigits {
			return func(rows vector.Rows) bool {
				return a.narrow() && b.narrow() && r.divide(n.Vector.Low, a.Vector.Low, b.Vector.Low, shift, rows)
			}
		}
	}
	drop := x.Column.Scale - scale
	return func(rows vector.Rows) bool {
		switch {
		case !x.narrow() || drop > narrowDigits || -drop > narrowDigits:
			return false
		case drop > 0:
			return r.shorten(n.Vector.Low, x.Vector.Low, uint64(value.Pow10Int64[drop]), rows)
		}
		return r.lengthen(n.Vector.Low, x.Vector.Low, value.Pow10Int64[-drop], rows)
	}
}

// signed gives a magnitude the sign of another number, without a branch.
func signed(magnitude uint64, like int64) int64 { return (int64(magnitude) ^ like>>63) - like>>63 }

// lengthen adds decimals by multiplying by a power of ten. It is not inlined, because its caller is a closure in which
// nothing more would be.
//
//go:noinline
func (r rounder) lengthen(dst, src int64s, factor int64, rows vector.Rows) bool {
	most := r.largest / uint64(factor)
	_, _ = dst[0], src[0]
	for _, row := range rows {
		x := src[uint(row)%vector.Size]
		if uint64(x)+most > 2*most {
			return false
		}
		dst[uint(row)%vector.Size] = x * factor
	}
	return true
}

// shorten divides by a power of ten through its reciprocal, which is exact for
// 63-bit dividends and several times quicker than the divide instruction.
func (r rounder) shorten(dst, src int64s, divisor uint64, rows vector.Rows) bool {
	shift := uint(bits.Len64(divisor)-1) % 64
	reciprocal, _ := bits.Div64(1<<shift, 0, divisor)
	reciprocal++
	half := divisor / 2 * raw.One[uint64](r.mode != value.Cut)
	greatest := divideByReciprocal(dst, src, rows, half, reciprocal, shift)
	if r.mode == value.HalfEven {
		evenTies(dst, src, int64(divisor), rows)
	}
	return greatest <= math.MaxInt64 && greatest/divisor <= r.largest
}

// evenTies turns half-away rounding into half-even: where a tie gave an odd quotient, it moves that one towards zero.
//
//go:noinline
func evenTies(quotients, dividends int64s, divisor int64, rows vector.Rows) {
	_, _ = quotients[0], dividends[0]
	for _, row := range rows {
		away, x := quotients[row%vector.Size], dividends[row%vector.Size]
		if 2*value.Magnitude(away*divisor-x) == uint64(divisor) {
			quotients[row%vector.Size] = signed(value.Magnitude(away)&^1, x)
		}
	}
}

// divide rounds the quotients a * 10^shift / b. Those with a zero divisor are zero.
func (r rounder) divide(dst, a, b int64s, shift int, rows vector.Rows) bool {
	// Below this, rounding to 34 digits first, as z/OS does, cannot move a quotient onto a tie.
	const largestDivisor = 1e14
	up, down := uint64(value.Pow10Int64[max(shift, 0)]), uint64(value.Pow10Int64[max(-shift, 0)])
	for _, row := range rows {
		i := row % vector.Size
		if b[i] == 0 {
			dst[i] = 0
			continue
		}
		high, low := bits.Mul64(value.Magnitude(a[i]), up)
		excess, divisor := bits.Mul64(value.Magnitude(b[i]), down)
		if excess != 0 || divisor > largestDivisor || high >= divisor {
			return false
		}
		quotient, remainder := bits.Div64(high, low, divisor)
		if quotient >= r.largest {
			return false
		}
		switch r.mode {
		case value.HalfAway:
			quotient += raw.One[uint64](2*remainder >= divisor)
		case value.HalfEven:
			quotient += raw.One[uint64](2*remainder+quotient&1 > divisor)
		}
		dst[i] = signed(quotient, a[i]^b[i])
	}
	return true
}

// divideByReciprocal adds half to each magnitude, multiplies by the reciprocal, keeps the high bits and restores the
// sign. It returns the greatest magnitude plus half, for the overflow check.
//
//go:noinline
func divideByReciprocal(dst, src int64s, rows vector.Rows, half, reciprocal uint64, shift uint) (greatest uint64) {
	_, _ = dst[0], src[0]
	for _, row := range rows {
		x := src[row%vector.Size]
		raised := value.Magnitude(x) + half
		quotient, _ := bits.Mul64(raised, reciprocal)
		dst[row%vector.Size] = signed(quotient>>(shift%64), x)
		greatest = max(greatest, raised)
	}
	return greatest
}
