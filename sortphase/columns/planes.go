package columns

import (
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// plane holds one little-endian word of every row of a batch. Codecs pack and unpack fields in planes, four
// rows to an instruction, and whole planes are copied to and from the rows. That costs under half as much as
// visiting each field in its row. The extra 64 bytes keep the planes out of each other's cache sets.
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

// slot is a field of up to eight bytes in a segment. It stores a number as the code (number
// + bias) ^ flip. A descending key has all the bits of flip set.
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

// Codes below firstCode are reserved: no number is stored as one of them.
const (
	emptyCode = iota
	inTailCode
	firstCode
)

// addSigned adds a slot whose codes sort as its signed numbers do. An eight-byte slot keeps
// its top bit clear, so that code - firstCode is negative only for a reserved code.
func (s *segment) addSigned(size int, flip uint64) slot {
	return s.add(slot{size: size, bigEndian: true, bias: 1 << (min(8*size, 63) - 1), flip: flip})
}

// addUnsigned is addSigned for numbers from 0 up. Only emptyCode is reserved.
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
