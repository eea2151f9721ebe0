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
		back, fault := f.ReadInteger(cell)
		if f.Usage == Edited {
			back, fault = f.ReadNumeral(cell)
		}
		if order, _ := NumberOf(back, f.Decimals).Cmp(NumberOf(n, scale)); order != 0 || fault != NoFault || !back.Fits(f.Type().Digits) || !f.IsNumeric(cell) {
			t.Fatalf("%+v: %s was stored as %X (fault %d)", f, AppendDecimal(nil, n, scale), cell, fault)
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

func TestNationalDigitsAreNumeric(t *testing.T) {
	for stored, want := range map[string]bool{"\x009\x000": true, "\x009\x00 ": false, "9090": false, "": false} {
		if got := (Format{Usage: National, Length: len(stored)}).IsNumeric([]byte(stored)); got != want {
			t.Errorf("IsNumeric(%q) is %v", stored, got)
		}
	}
}
