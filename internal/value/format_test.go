package value

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestStoredBytes(t *testing.T) {
	for usage, want := range map[Usage]string{
		Zoned: "F4F7C2 F4F7D2", Packed: "472C 472D", SortablePacked: "F472 0B8D", Binary: "01D8 FE28", SortableBinary: "81D8 7E28",
	} {
		f := Format{Usage: usage, Length: len(want) / 4, Signed: true, Charset: CP037}
		positive, negative := make([]byte, f.Length), make([]byte, f.Length)
		if f.PutNumber(positive, Int(472), 0) != nil || f.PutNumber(negative, Int(-472), 0) != nil ||
			fmt.Sprintf("%X %X", positive, negative) != want {
			t.Errorf("%s: got %X %X, want %s", usage, positive, negative, want)
		}
	}
}

func TestNumbersAreStoredExactlyOrNotAtAll(t *testing.T) {
	r, stored := rand.New(rand.NewPCG(4, 4)), 0
	for range 100000 {
		f := Format{
			Usage: Zoned + Usage(r.IntN(int(Edited))), Length: 1 + r.IntN(24), Decimals: r.IntN(4),
			Signed: r.IntN(4) > 0, Charset: []Charset{UTF8, CP037}[r.IntN(2)],
		}
		if f.Usage == Zoned {
			f.Sign = SignPlace(r.IntN(4))
		}
		n, scale, cell := randomInt(r, 38), r.IntN(4), make([]byte, f.Length)
		if f.Validate() != nil || f.PutNumber(cell, n, scale) != nil {
			continue
		}
		stored++
		back, flaw := f.ReadInteger(cell)
		if f.Usage == Edited {
			back, flaw = f.ReadNumeral(cell)
		}
		if order, _ := NumberOf(back, f.Decimals).Cmp(NumberOf(n, scale)); order != 0 || flaw != Sound || !back.Fits(f.Type().Digits) || !f.IsNumeric(cell) {
			t.Fatalf("%+v: %s was stored as %X (flaw %d)", f, AppendDecimal(nil, n, scale), cell, flaw)
		}
	}
	if stored < 20000 {
		t.Errorf("only %d numbers were stored", stored)
	}
}

func TestSortableBytesAreInOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for range 5000 {
		f := Format{Usage: []Usage{SortablePacked, SortableBinary}[r.IntN(2)], Length: 12}
		a, b, x, y := randomInt(r, 23), randomInt(r, 23), make([]byte, 12), make([]byte, 12)
		if f.PutNumber(x, a, 0) != nil || f.PutNumber(y, b, 0) != nil || bytes.Compare(x, y) != a.Cmp(b) {
			t.Fatalf("%s: %X against %X", f.Usage, x, y)
		}
	}
}

func TestPutDate(t *testing.T) {
	for want, f := range map[string]Format{
		"2026-01-31  ":     {},
		"20260131":         {},
		"31/01/26":         {Date: "DD/MM/YY"},
		"\x20\x26\x03\x1F": {Usage: Packed, Date: "CCYYDDD"},
	} {
		f.Length = len(want)
		cell := make([]byte, f.Length)
		if err := f.PutDate(cell, 20260131, Day); string(cell) != want || err != nil {
			t.Errorf("got %q, %v; want %q", cell, err, want)
		}
	}
	if (Format{Length: 6}).PutDate(make([]byte, 6), 20260131, Day) == nil {
		t.Error("a date was cut to fit")
	}
}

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
		if back, flaw := f.ReadNumeral(m.Append(nil, n, scale)); back != n || flaw != Sound {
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
