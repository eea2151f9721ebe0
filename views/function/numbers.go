package function

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

var numberFunctions = []*Function{{
	Name: "ABS", Params: []Param{aNumber},
	Gives:   "x without its sign",
	rewrite: func(c *Call) (*views.Expr, *Mistake) { return views.Abs(c.Args[0]), nil },
}, {
	Name: "ROUND", Params: []Param{aNumber, signedPlaces},
	Gives:   "x rounded half away from zero; -3 decimals rounds to thousands",
	rewrite: rounding(value.HalfAway),
}, {
	Name: "ROUND_EVEN", Params: []Param{aNumber, signedPlaces},
	Gives:   "x rounded half to even, as bankers and z/OS do: 0.125 is 0.12, and 0.135 is 0.14",
	rewrite: rounding(value.HalfEven),
}, {
	Name: "TRUNC", Params: []Param{aNumber, signedPlaces},
	Gives:   "x cut towards zero",
	rewrite: rounding(value.Cut),
}, {
	Name: "MOD", Params: []Param{{Name: "a", Kind: Number}, {Name: "b", Kind: Number}},
	Gives:   "the remainder of a / b, with the sign of a. If b is 0, this is a division by zero",
	rewrite: remainder,
}}

func rounding(mode value.Rounding) func(*Call) (*views.Expr, *Mistake) {
	return func(c *Call) (*views.Expr, *Mistake) {
		x := c.Args[0]
		decimals, _ := c.Settings[0].Int.Int64()
		if decimals >= 0 {
			return views.Round(x, int(decimals), value.MaxDigits, mode).Placed(c.At), nil
		}
		power, _ := value.Rescale(value.Int(1), 0, int(-decimals), value.Cut)
		unit := views.Number(power, 0)
		units := views.Round(views.Arithmetic(views.OpDivide, x, unit, value.Exact).Placed(c.At), 0, value.MaxDigits, mode).Placed(c.At)
		rounded := views.Arithmetic(views.OpMultiply, units, unit, value.Exact).Placed(c.At)
		if x.Type.Optional {
			rounded = views.Choose(views.IsEmpty(x), views.Empty(rounded.Type), rounded)
		}
		return rounded, nil
	}
}

func remainder(c *Call) (*views.Expr, *Mistake) {
	a, b := c.Args[0], c.Args[1]
	times := views.Round(views.Arithmetic(views.OpDivide, a, b, value.Exact).Placed(c.At), 0, value.MaxDigits, value.Cut).Placed(c.At)
	rest := views.Arithmetic(views.OpSubtract, a, views.Arithmetic(views.OpMultiply, b, times, value.Exact), value.Exact)
	if t := rest.Type; t.Kind == value.KindNumber { // it is no larger than either argument
		digits := min(a.Type.Digits-a.Type.Scale, b.Type.Digits-b.Type.Scale) + t.Scale
		rest = views.Round(rest, t.Scale, min(max(digits, 1), value.MaxDigits), value.Cut)
	}
	rest.Type.Optional = b.Op != views.OpConstant || b.Int.IsZero() // on a finished row, a division by zero is empty
	if a.Type.Optional || b.Type.Optional {
		rest = views.Choose(views.Or(views.IsEmpty(a), views.IsEmpty(b)), views.Empty(rest.Type), rest)
	}
	return rest, nil
}
