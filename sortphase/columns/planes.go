package columns

import (
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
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

	// The slot starts shift bits into a plane, and may go on in the next.
	plane     int
	shift     uint
	size      int
	bigEndian bool
}

// The codes that no number has.
const (
	emptyCode = iota
	inTailCode
	firstCode
)

// addSigned adds a slot whose codes sort as its numbers do. One of eight bytes keeps
// its top bit clear, so that a code below firstCode shows as a negative difference.
func (s *segment) addSigned(size int, flip uint64) slot {
	return s.add(slot{size: size, bigEndian: true, bias: 1 << (min(8*size, 63) - 1), flip: flip})
}

// addUnsigned is the same for numbers from 0, which leave only emptyCode free.
func (s *segment) addUnsigned(size int, flip uint64) slot {
	return s.add(slot{size: size, bigEndian: true, bias: 1, flip: flip})
}

// addBytes adds a slot that holds the first bytes of a word, in their order.
func (s *segment) addBytes(size int, flip uint64) slot { return s.add(slot{size: size, flip: flip}) }

// add places a slot at the end of the segment.
func (s *segment) add(made slot) slot {
	size := made.size
	made.flip &= raw.FirstBytes(size)
	made.plane, made.shift = s.firstPlane+s.size/8, uint(s.size%8*8)
	const zero = 0x80 // a shuffle makes such a byte zero
	for i := range 32 {
		made.into[i/16][i%16], made.outOf[i/16][i%16] = zero, zero
	}
	for i := range size {
		inCode, inPlanes := i, s.size%8+i
		if made.bigEndian {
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
