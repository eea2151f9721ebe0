package raw

// A word is eight bytes of text in a uint64, the first in its lowest byte.
const (
	// EachByte has the low bit of every byte of a word. Multiplying a byte by it fills a word with that byte.
	EachByte = 0x0101010101010101
	// HighBits has the high bit of every byte.
	HighBits = 0x80 * EachByte
)

var firstBytes = [...]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

// FirstBytes masks the first n bytes of a word: none if n is negative, and all if it is over eight.
func FirstBytes(n int) uint64 { return firstBytes[min(max(n, 0), 8)] }

// PackBits turns a word whose bytes are each 0 or 1 into eight bits, the first byte's lowest.
func PackBits(word uint64) uint64 {
	// The multiplier shifts each byte's bit to a place of its own in the top byte, and nothing carries.
	return word * 0x0102040810204080 >> 56
}

// One returns 1 for true and 0 for false. It compiles to no branch, for tests that cannot be foreseen.
func One[T ~int | ~int32 | ~int64 | ~uint | ~uint8 | ~uint32 | ~uint64](condition bool) T {
	if condition {
		return 1
	}
	return 0
}

// FourBits returns a bit for each condition, the first's lowest.
func FourBits(a, b, c, d bool) uint64 {
	return One[uint64](a) + 2*One[uint64](b) + 4*(One[uint64](c)+2*One[uint64](d))
}
