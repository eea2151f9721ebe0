package views

import (
	"testing"

	"github.com/onepass/onepass/value"
)

// TestTypesHoldEveryResult pins the bounds on which kernels choose their widths.
func TestTypesHoldEveryResult(t *testing.T) {
	number := func(digits, scale int) value.Type {
		return value.Type{Kind: value.KindNumber, Digits: digits, Scale: scale}
	}
	text := func(width int, charset value.Charset) value.Type {
		return value.Type{Kind: value.KindText, Width: width, Charset: charset}
	}
	optional := func(t value.Type) value.Type {
		t.Optional = true
		return t
	}
	amount, rate, tiny := Input(0, number(9, 2)), Input(1, number(7, 6)), Input(2, number(30, 20))
	host := Input(3, text(4, value.CP037))
	plain := Input(4, text(5, value.UTF8))
	cell := Input(5, text(0, value.UTF8))
	fraction := value.Type{Kind: value.KindFraction}
	for name, c := range map[string]struct {
		expr *Expr
		want value.Type
	}{
		"a sum":                   {Arithmetic(OpAdd, amount, rate, value.Exact), number(14, 6)},
		"a product":               {Arithmetic(OpMultiply, amount, rate, value.Exact), number(16, 8)},
		"too many decimals":       {Arithmetic(OpMultiply, tiny, tiny, value.Exact), fraction},
		"a quotient":              {Arithmetic(OpDivide, amount, rate, value.Exact), fraction},
		"a rounding that carries": {Round(rate, 2, value.MaxDigits, value.HalfAway), number(4, 2)},
		"a choice":                {Choose(Truth(true), amount, rate), number(13, 6)},
		"a value at times":        {Abs(When(Truth(true), amount)), optional(number(9, 2))},
		"a default":               {Default(When(Truth(true), amount), Integer(0)), number(9, 2)},
		"one charset joined":      {Concat(host, host), text(8, value.CP037)},
		"two charsets joined":     {Concat(host, plain), text(17, value.UTF8)},
		"an unknown width":        {Concat(plain, cell), text(0, value.UTF8)},
		"characters of UTF-8":     {Substring(plain, 1, 2), text(8, value.UTF8)},
	} {
		if c.expr.Type != c.want {
			t.Errorf("%s is %+v, want %+v", name, c.expr.Type, c.want)
		}
	}
}

func TestMirroredHoldsOfTheOppositeOrder(t *testing.T) {
	for _, r := range []Relation{Less, LessOrEqual, Equal, NotEqual, GreaterOrEqual, Greater} {
		for order := -1; order <= 1; order++ {
			if r.Mirrored().Holds(-order) != r.Holds(order) {
				t.Errorf("relation %03b is mirrored as %03b", r, r.Mirrored())
			}
		}
	}
}
