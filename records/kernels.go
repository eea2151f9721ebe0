package records

import (
	"math/bits"
	"unicode/utf8"
	"unsafe"

	"github.com/onepass/onepass/internal/raw"
)

var (
	classifyWords         = classifyGo
	listSparse, listDense = listGo, listGo
	gatherEdges           = gatherGo
	spansBetween          = spansGo
)

// A byte's class has a bit in one quarter of a word for each bitmap. Adding up sixteen
// classes, each shifted by its byte's place, gives sixteen bits of all four bitmaps at once.
const (
	endClass = 1 << (16 * iota)
	delimiterClass
	quoteClass
	unplainClass
)

var unplainClasses = func() (classes [256]uint64) {
	for b := range classes {
		classes[b] = unplainClass * raw.One[uint64](b == '+' || b >= utf8.RuneSelf)
	}
	return classes
}()

// classifyGo marks text, which is whole words.
func classifyGo(text []byte, s *specials, ends, delimiters, quotes []uint64, unplain []bool) (quoted bool) {
	classes := unplainClasses
	for _, end := range s.ends {
		classes[end] |= endClass
	}
	classes[s.delimiter] |= delimiterClass
	classes[s.quote] |= quoteClass
	for i := range len(text) / wordBytes {
		var e, d, q, all uint64
		for at := wordBytes - 16; at >= 0; at -= 16 {
			b := raw.Of(text).From(i*wordBytes + at).Pair(0)
			four := func(k int) uint64 { return classes[b[k]] + 2*classes[b[k+1]] + 4*(classes[b[k+2]]+2*classes[b[k+3]]) }
			x := four(0) + four(4)<<4 + four(8)<<8 + four(12)<<12
			e, d, q, all = e<<16|x&0xFFFF, d<<16|x>>16&0xFFFF, q<<16|x>>32&0xFFFF, all|x
		}
		ends[i], delimiters[i], quotes[i], unplain[i] = e, d, q, all >= unplainClass
		quoted = quoted || q != 0
	}
	return quoted
}

// listGo stores base plus the place of each mark, and returns their number. It stores
// three places at a time, marked or not, which costs less than a branch that cannot be foreseen.
func listGo(places []uint32, bitmap []uint64, base uint32) (n int) {
	for _, word := range bitmap {
		next := func(at int) {
			*raw.At(places, at) = base + uint32(bits.TrailingZeros64(word))
			word &= word - 1
		}
		at := n
		for n += bits.OnesCount64(word); ; at += 3 {
			next(at)
			next(at + 1)
			next(at + 2)
			if word == 0 {
				break
			}
		}
		base += wordBytes
	}
	return n
}

// gatherGo copies, for each of n rows, the groupColumns places from its first.
func gatherGo(edges *[groupColumns]rowPlaces, firsts *rowPlaces, places []uint32, n int) {
	for row, first := range firsts[:n] {
		four := (*[groupColumns]uint32)(unsafe.Pointer(raw.At(places, int(first))))
		edges[0][row], edges[1][row], edges[2][row], edges[3][row] = four[0], four[1], four[2], four[3]
	}
}

// spansGo gives each of n rows the text between two edges. It reports true if a row has none, and
// its twin may do so for the rows up to which it rounds.
func spansGo(starts, lengths, left, right *rowPlaces, n int) (mayBeEmpty bool) {
	var borrows uint32
	_, _, _ = starts[0], lengths[0], right[0]
	for row, edge := range left[:n] {
		length := right[row] - edge - 1
		starts[row], lengths[row] = edge+1, length
		borrows |= length - 1
	}
	return borrows>>31 != 0
}
