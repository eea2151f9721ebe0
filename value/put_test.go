package value

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"
)

func TestPutNumbersIsPutNumber(t *testing.T) {
	random, stored := rand.New(rand.NewPCG(1, 2)), 0
	for range 5000 {
		f := Format{
			Usage:  []Usage{Zoned, Packed, SortablePacked, Binary, SortableBinary, BCD}[random.IntN(6)],
			Length: 1 + random.IntN(12), Signed: random.IntN(4) > 0, Charset: CP037,
		}
		numbers, shift := make([]int64, 1+random.IntN(3)), random.IntN(64)
		for i := range numbers {
			numbers[i] = []int64{int64(random.Uint64()), int64(random.Uint64()), math.MinInt64, math.MaxInt64}[random.IntN(4)] >> shift
		}
		stride, fits := f.Length+1, true
		got, want := make([]byte, stride*len(numbers)), make([]byte, stride*len(numbers))
		for i, n := range numbers {
			fits = f.PutNumber(want[i*stride:][:f.Length], Int(n), 0) == nil && fits
		}
		if fits {
			stored++
		} else {
			clear(want)
		}
		if f.PutNumbers(got, stride, numbers, 0) != fits || !bytes.Equal(got, want) {
			t.Fatalf("%v as %+v: got % x, want % x", numbers, f, got, want)
		}
	}
	if stored < 1000 {
		t.Errorf("only %d batches fitted", stored)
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
	cell := make([]byte, 7)
	if err := (Format{Date: "CCYY·MM", Charset: Latin1}).PutDate(cell, 202601, Month); string(cell) != "2026\xB701" || err != nil {
		t.Errorf("got %q, %v", cell, err)
	}
	if (Format{Date: "CCYY年MM", Charset: CP037}).PutDate(cell, 202601, Month) == nil {
		t.Errorf("a character that the page lacks was stored: % X", cell)
	}
}
