package vector

import (
	"math/bits"
	"unsafe"
)

var list = listGo

// listGo lists the rows of a mask, and counts them. The mask is a copy, so that the caller's can stay on the stack.
func listGo(m Mask, room *[Size]uint16) int {
	// Eight rows are written for each byte, four to a word, and the next byte's
	// overwrite those that are not in the set. They never pass the end of room.
	const fourOnes = 0x0001_0001_0001_0001
	n, base := uint(0), uint64(0)
	for _, word := range &m {
		if word == 0 {
			base += 64 * fourOnes
			continue
		}
		for range 8 {
			listed, to := &byteRows[uint8(word)], (*[2]uint64)(unsafe.Pointer(&room[n%Size]))
			to[0], to[1] = listed[0]+base, listed[1]+base
			n, base, word = n+uint(byteCounts[uint8(word)]), base+8*fourOnes, word>>8
		}
	}
	return int(n)
}

// byteRows lists the set bits of each byte, as eight uint16, and byteCounts counts them.
var byteRows, byteCounts = func() (rows [256][2]uint64, counts [256]uint8) {
	for b := range rows {
		listed := (*[8]uint16)(unsafe.Pointer(&rows[b]))
		for rest := uint8(b); rest != 0; rest &= rest - 1 {
			listed[counts[b]] = uint16(bits.TrailingZeros8(rest))
			counts[b]++
		}
	}
	return rows, counts
}()
