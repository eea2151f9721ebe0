package records

import (
	"encoding/binary"
	"math/bits"

	"github.com/onepass/onepass/internal/raw"
)

// These kernels have twins in assembly.

// classifyGo marks text, which is whole words, eight bytes at a time.
func classifyGo(text []byte, s *specials, ends, delimiters, quotes []uint64, unplain []bool) (quoted bool) {
	const lows = 0x7F * raw.EachByte
	// differs sets the high bit of each byte that is not c, and gather packs the clear high bits into a byte.
	differs := func(x uint64, c byte) uint64 {
		x ^= raw.EachByte * uint64(c)
		return (x&lows + lows) | x
	}
	gather := func(x uint64) uint64 { return raw.PackBits(^x & raw.HighBits >> 7) }
	for i := range len(text) / wordBytes {
		var e, d, q, high uint64
		for shift := 0; shift < wordBytes; shift += 8 {
			x := binary.LittleEndian.Uint64(text[i*wordBytes+shift:])
			e |= gather(differs(x, s.ends[0])&differs(x, s.ends[1])&differs(x, s.ends[2])) << shift
			d |= gather(differs(x, s.delimiter)) << shift
			q |= gather(differs(x, s.quote)) << shift
			high |= x | ^differs(x, '+')
		}
		ends[i], delimiters[i], quotes[i] = e, d, q
		unplain[i] = high&raw.HighBits != 0
		quoted = quoted || q != 0
	}
	return quoted
}

// listGo stores base plus the place of each mark, and returns their number.
func listGo(places []uint32, bitmap []uint64, base uint32) (n int) {
	for _, word := range bitmap {
		for ; word != 0; word &= word - 1 {
			places[n] = base + uint32(bits.TrailingZeros64(word))
			n++
		}
		base += wordBytes
	}
	return n
}

// gatherGo copies, for each of n rows, the groupColumns places from its first.
func gatherGo(edges *[groupColumns]rowPlaces, firsts *rowPlaces, places []uint32, n int) {
	for row, first := range firsts[:n] {
		four := (*[groupColumns]uint32)(places[first:])
		edges[0][row], edges[1][row], edges[2][row], edges[3][row] = four[0], four[1], four[2], four[3]
	}
}

// spansGo gives each of n rows the text between two edges. It reports true if a row has none, and
// its twin may do so for the rows up to which it rounds.
func spansGo(starts, lengths, left, right *rowPlaces, n int) (mayBeEmpty bool) {
	var borrows uint32
	for row, edge := range left[:n] {
		starts[row], lengths[row] = edge+1, right[row]-edge-1
		borrows |= lengths[row] - 1
	}
	return borrows>>31 != 0
}
