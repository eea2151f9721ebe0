package value

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/ericlagergren/decimal"
)

// randomInt has up to so many digits, with enough 0s, 5s and 9s to meet ties and carries.
func randomInt(r *rand.Rand, digits int) (n Int128) {
	alphabet := []string{"0123456789", "0123456789", "9", "0005", "09"}[r.IntN(5)]
	for range r.IntN(digits + 1) {
		n = n.MulAdd(10, uint64(alphabet[r.IntN(len(alphabet))]-'0'))
	}
	return n.NegIf(r.IntN(2) == 0)
}

func TestInt128AgreesWithBig(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 50000 {
		a, b := randomInt(r, 38), randomInt(r, 38)
		check := func(op string, got Int128, ok bool, want *big.Int) {
			if fits := want.CmpAbs(Pow10(38).big()) < 0; ok != fits || ok && got.big().Cmp(want) != 0 {
				t.Fatalf("%v %s %v: got %v (%t), want %v", a.big(), op, b.big(), got.big(), ok, want)
			}
		}
		sum, ok := a.AddChecked(b)
		check("+", sum, ok, new(big.Int).Add(a.big(), b.big()))
		times, ok := a.Mul(b)
		check("*", times, ok, product(a.big(), b.big()))
		if !b.IsZero() {
			check("/", a.Divide(b, Cut), true, new(big.Int).Quo(a.big(), b.big()))
		}
		if a.Cmp(b) != a.big().Cmp(b.big()) || a.Digits() != len(a.Abs().big().String()) {
			t.Fatalf("%v, %v: order %d, %d digits", a.big(), b.big(), a.Cmp(b), a.Digits())
		}
		scale := r.IntN(39)
		text := string(AppendDecimal(nil, a, scale))
		if n, decimals, err := ParseDecimal(text); n != a || decimals != scale || err != nil ||
			text != new(big.Rat).SetFrac(a.big(), Pow10(scale).big()).FloatString(scale) {
			t.Fatalf("%v at scale %d is spelled %s: %v", a.big(), scale, text, err)
		}
	}
}

func TestRescale(t *testing.T) {
	for n, want := range map[int64][3]int64{125: {13, 12, 12}, 135: {14, 14, 13}, -125: {-13, -12, -12}, -4: {}, 996: {100, 100, 99}} {
		for mode := range want {
			if got, ok := Rescale(Int(n), 3, 2, Rounding(mode)); got != Int(want[mode]) || !ok {
				t.Errorf("%d in mode %d: got %v, want %d", n, mode, got, want[mode])
			}
		}
	}
	if got, ok := Rescale(Int(123), 0, 37, Cut); ok || got != Pow10(37).MulAdd(3, 0) {
		t.Errorf("overflow gave %v, %t", got.big(), ok)
	}
}

func TestExactArithmeticAgreesWithRat(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	operand := func() (Number, *big.Rat) {
		n, scale := randomInt(r, []int{3, 12, 38}[r.IntN(3)]), r.IntN(12)
		return NumberOf(n, scale), new(big.Rat).SetFrac(n.big(), Pow10(scale).big())
	}
	for range 10000 {
		x, want := operand()
		for range 4 {
			y, other := operand()
			if order, _ := x.Cmp(y); order != want.Cmp(other) {
				t.Fatalf("%s against %s: %d", x, y, order)
			}
			switch op := r.IntN(5); {
			case op == 0:
				x, want = x.Add(y, Exact), want.Add(want, other)
			case op == 1:
				x, want = y.Sub(x, Exact), want.Sub(other, want)
			case op == 2 && !y.IsZero():
				x, want = x.Div(y, Exact), want.Quo(want, other)
			case op == 3 && !x.IsZero():
				x, want = y.Div(x, Exact), want.Quo(other, want)
			default:
				x, want = x.Mul(y, Exact), want.Mul(want, other)
			}
			scale := r.IntN(20)
			got, ok := x.Round(scale, HalfAway)
			if n, _, err := ParseDecimal(want.FloatString(scale)); ok != (err == nil) || ok && got != n {
				t.Fatalf("got %s (%t), want %s", AppendDecimal(nil, got, scale), ok, want.FloatString(scale))
			}
		}
	}
}

func TestDecimal128AgreesWithLibrary(t *testing.T) {
	r, context := rand.New(rand.NewPCG(3, 3)), decimal.Context128
	operand := func() (Number, *decimal.Big) {
		n, scale := randomInt(r, []int{3, 12, 31}[r.IntN(3)]), r.IntN(9)
		return NumberOf(n, scale), new(decimal.Big).SetBigMantScale(n.big(), scale)
	}
	for range 10000 {
		x, want := operand()
		for range 4 {
			y, other := operand()
			before, result := x, new(decimal.Big)
			switch op := r.IntN(3); {
			case op == 0:
				x, want = x.Add(y, Decimal128), context.Add(result, want, other)
			case op == 1 && !y.IsZero():
				x, want = x.Div(y, Decimal128), context.Quo(result, want, other)
			default:
				x, want = x.Mul(y, Decimal128), context.Mul(result, want, other)
			}
			if got, _ := new(decimal.Big).SetString(x.String()); got.Cmp(want) != 0 {
				t.Fatalf("%s and %s: got %s, want %s", before, y, x, want)
			}
		}
	}
}

func TestInfinityAndNotANumber(t *testing.T) {
	one, zero := NumberOf(Int(1), 0), Number{}
	infinity := one.Div(zero, Exact)
	for _, c := range []struct {
		got  Number
		want string
	}{
		{infinity, "infinity"},
		{one.Sub(infinity, Exact), "-infinity"},
		{zero.Div(zero, Exact), "not-a-number"},
		{infinity.Sub(infinity, Exact), "not-a-number"},
		{infinity.Mul(zero, Exact), "not-a-number"},
		{one.Div(infinity, Exact), "0"},
		{one.Div(NumberOf(Int(8), 0), Exact), "0.125"},
	} {
		if c.got.String() != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
	if order, ordered := infinity.Cmp(one); order != 1 || !ordered {
		t.Error("infinity does not exceed 1")
	}
	if _, ordered := zero.Div(zero, Exact).Cmp(one); ordered {
		t.Error("not-a-number has an order")
	}
}

func BenchmarkDivideAndRound(b *testing.B) {
	x, y := NumberOf(Int(123456789), 2), NumberOf(Int(1234567), 6)
	for name, precision := range map[string]Precision{"exact": Exact, "decimal128": Decimal128} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				x.Div(y, precision).Round(2, HalfAway)
			}
		})
	}
}
