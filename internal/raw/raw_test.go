package raw

import "testing"

func TestPackBitsKeepsEveryPattern(t *testing.T) {
	for want := range uint64(256) {
		var word uint64
		for i := range 8 {
			word |= want >> i & 1 << (8 * i)
		}
		if got := PackBits(word); got != want {
			t.Errorf("PackBits(%016X) = %08b, want %08b", word, got, want)
		}
	}
}

func TestFirstBytesAreThoseThatLittleReadsFirst(t *testing.T) {
	word := Of([]byte{0, 1, 2, 3, 4, 5, 6, 7, 8}).Little(1)
	for n, want := range map[int]uint64{-1: 0, 0: 0, 1: 0x01, 3: 0x030201, 8: 0x0807060504030201, 9: 0x0807060504030201} {
		if got := word & FirstBytes(n); got != want {
			t.Errorf("the first %d bytes are %X, want %X", n, got, want)
		}
	}
}
