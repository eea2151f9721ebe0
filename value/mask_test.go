package value

import (
	"math/rand/v2"
	"testing"
)

func TestThereAreNinetyMasks(t *testing.T) {
	count := 0
	for i := range 4 * 2 * 10 * 10 * 2 {
		if Mask([]byte{"LRPU"[i%4], "YN"[i/4%2], "N012345678"[i/8%10], "0123456789"[i/80%10], "YN"[i/800]}).Valid() {
			count++
		}
	}
	if count != 90 {
		t.Errorf("%d masks", count)
	}
}

func TestMasksKeepEveryDigit(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	for range 20000 {
		m := []Mask{"LY18Y", "LN13Y", "RY12Y", "PY21Y", "LN80N", "RY10N"}[r.IntN(6)]
		scale := r.IntN(m.Decimals() + 1)
		n, f := randomInt(r, 30), Format{Usage: Masked, Mask: m, Decimals: scale, Signed: true}
		if back, fault := f.ReadNumeral(m.Append(nil, n, scale)); back != n || fault != NoFault {
			t.Fatalf("%s under %s is %s", AppendDecimal(nil, n, scale), m, m.Append(nil, n, scale))
		}
	}
}

func TestPictures(t *testing.T) {
	for _, c := range []struct {
		mask         Mask
		number, want string
		fit          Fit
	}{
		{"LY12Y", "98765.435", " 98,765.44", Fitted},
		{"LY12Y", "-3.2", "     -3.20", Fitted},
		{"LY12Y", "100000", "##########", TooLarge},
		{"LY10N", "-999", " -999", Fitted},
		{"LY10N", "1000", "#####", TooLarge},
		{"LNN0N", "0", "   ", Fitted},
		{"LNN0N", "-0.004", "   ", Fitted},
		{"RNN0N", "-0.004", "  -", Fitted},
		{"LN12Y", "-0.004", " -0.00", Fitted},
		{"LN40N", "-12", " -0012", Fitted},
		{"LN40N", "-12", "-012", Fitted},
		{"RY11Y", "4321", "4,321.0 ", Fitted},
		{"UN12Y", "99.996", " 0.00", CarryLost},
		{"UN12Y", "-1", " 1.00", Fitted},
		{"PY22Y", "-3.2", " (03.20)", Fitted},
		{"PYN2Y", "0", "   .00 ", Fitted},
		{"LN18Y", "0", "####", TooLarge},
	} {
		n, scale, _ := ParseDecimal(c.number)
		cell := make([]byte, len(c.want))
		if fit := c.mask.Picture(len(cell)).Put(cell, n, scale, HalfAway, UTF8); string(cell) != c.want || fit != c.fit {
			t.Errorf("%s under %s: got %q (%d), want %q", c.number, c.mask, cell, fit, c.want)
		}
	}
	if got := Mask("PY12Y").Append(Mask("LN12Y").Append(nil, Int(-4), 3), Pow10(37).Neg(), 0); string(got) !=
		"0.00(10,000,000,000,000,000,000,000,000,000,000,000,000.00)" {
		t.Errorf("got %s", got)
	}
}
