package columns

import (
	"math/bits"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/internal/vector"
)

// plane is one little-endian word of every row of a batch. Fields are put
// together and taken apart in planes, four rows to an instruction, and rows are
// only copied to and from them: under half the cost of visiting each field in its row.
// The extra words keep planes out of each other's cache sets.
type plane [planeBytes / 8]uint64

const (
	planeBytes = 8*vector.Size + 64
	// chunkPlanes is how many planes are copied at once.
	chunkPlanes = 4
)

// segment is a stretch of fields that has the same size in every row.
type segment struct{ firstPlane, size int }

func (s *segment) endPlane() int {
	const chunk = 8 * chunkPlanes
	return s.firstPlane + (s.size+chunk-1)/chunk*chunkPlanes
}

// slot is a field of up to eight bytes in a segment. It holds a number as a code: the number plus bias, with flip inverted.
type slot struct {
	// The shuffles move the bytes of two codes into the slot's two planes, and out of them.
	into, outOf [2][16]byte
	bias, flip  uint64

	plane int
	shift uint
	size  int
	big   bool // endian
}

// add appends a slot to the segment.
func (s *segment) add(size int, big bool, bias, flip uint64) slot {
	made := slot{bias: bias, flip: flip & lowBytes(size), plane: s.firstPlane + s.size/8, shift: uint(s.size % 8 * 8), size: size, big: big}
	const zero = 0x80
	for i := range 32 {
		made.into[i/16][i%16], made.outOf[i/16][i%16] = zero, zero
	}
	for i := range size {
		inCode, inPlanes := i, s.size%8+i
		if big {
			inCode = size - 1 - i
		}
		for _, row := range []int{0, 8} {
			made.into[inPlanes/8][row+inPlanes%8] = byte(row + inCode)
			made.outOf[inPlanes/8][row+inCode] = byte(row + inPlanes%8)
		}
	}
	s.size += size
	return made
}

// The kernels below have faster twins, which may work on up to seven rows too many.

// depositGo puts numbers into a slot that is clear.
func depositGo(s *slot, planes *[2]plane, numbers []int64) {
	bias, flip, mask, shift, unused := s.bias, s.flip, lowBytes(s.size), s.shift, uint(64-8*s.size)%64
	for i, n := range numbers {
		code := (uint64(n)+bias)&mask ^ flip
		if s.big {
			code = bits.ReverseBytes64(code << unused)
		}
		planes[0][i] |= code << shift
		planes[1][i] |= code >> (64 - shift)
	}
}

// extractGo takes numbers from a slot. It reports whether any code may be below firstCode.
func extractGo(s *slot, planes *[2]plane, numbers []int64) bool {
	bias, flip, mask, shift, unused := s.bias, s.flip, lowBytes(s.size), s.shift, uint(64-8*s.size)%64
	var below uint64
	for i := range numbers {
		code := (planes[0][i]>>shift | planes[1][i]<<(64-shift)) & mask
		if s.big {
			code = bits.ReverseBytes64(code) >> unused
		}
		code ^= flip
		numbers[i], below = int64(code-bias), below|(code-firstCode)
	}
	return int64(below) < 0
}

// reachGo returns a bound on the codes of numbers, which is huge if any is below firstCode.
func reachGo(numbers []int64, bias uint64) (all uint64) {
	for _, n := range numbers {
		code := uint64(n) + bias
		all |= code | (code - firstCode)
	}
	return all
}

// storeGo copies size bytes of the planes to rows, from the first given on.
func storeGo(rows raw.Bytes, at []uint32, planes []plane, size, first int) {
	for p := 0; 8*p < size; p++ {
		words, keep := rows.From(8*p), ^lowBytes(size-8*p)
		for i := first; i < len(at); i++ {
			words.Merge(at[i], keep, planes[p][i])
		}
	}
}

// loadGo copies at least size bytes of rows to the planes, from the first given on.
func loadGo(rows raw.Bytes, at []uint32, planes []plane, size, first int) {
	for p := 0; 8*p < size; p++ {
		words := rows.From(8 * p)
		for i := first; i < len(at); i++ {
			planes[p][i] = words.Little(at[i])
		}
	}
}

// translateGo looks up each byte of the words.
func translateGo(words []int64, table *[256]byte) {
	for i, word := range words {
		w := uint64(word)
		words[i] = int64(table[byte(w)]) | int64(table[byte(w>>8)])<<8 | int64(table[byte(w>>16)])<<16 | int64(table[byte(w>>24)])<<24 |
			int64(table[byte(w>>32)])<<32 | int64(table[byte(w>>40)])<<40 | int64(table[byte(w>>48)])<<48 | int64(table[w>>56])<<56
	}
}

// shortKeys is the longest whole key that compareShort takes.
const shortKeys = 32

// compareShortGo sets shared, for each row but the first, from the number of leading bytes that it has in common with the row before.
func compareShortGo(keys raw.Bytes, starts []uint32, keysWithin *[shortKeys + 1]uint8, shared []uint8) {
	for i := 1; i < len(starts); i++ {
		shared[i] = keysWithin[commonBytes(keys, starts[i-1], starts[i], shortKeys)]
	}
}

// commonBytes counts the leading bytes that two keys have in common. For equal keys the count may pass size.
func commonBytes(keys raw.Bytes, a, b, size uint32) (n uint32) {
	for ; n < size; n += 8 {
		if differ := keys.Little(a+n) ^ keys.Little(b+n); differ != 0 {
			return n + uint32(bits.TrailingZeros64(differ)/8)
		}
	}
	return n
}
