package vector

import (
	"math/bits"
	"unsafe"
)

// Every logic-table row and every node works on masks, and the compiler neither
// unrolls nor widens such loops: their twins in assembly take a third of the time.
// Those that set dst report whether it has a row.

func uniteGo(dst, a, b *Mask) bool {
	var rows uint64
	for i := range dst {
		dst[i] = a[i] | b[i]
		rows |= dst[i]
	}
	return rows != 0
}

func intersectGo(dst, a, b *Mask) bool {
	var rows uint64
	for i := range dst {
		dst[i] = a[i] & b[i]
		rows |= dst[i]
	}
	return rows != 0
}

func subtractGo(dst, a, b *Mask) bool {
	var rows uint64
	for i := range dst {
		dst[i] = a[i] &^ b[i]
		rows |= dst[i]
	}
	return rows != 0
}

// exceedsGo reports whether a has a row that b lacks.
func exceedsGo(a, b *Mask) bool {
	for i := range a {
		if a[i]&^b[i] != 0 {
			return true
		}
	}
	return false
}

func countGo(m *Mask) (n int) {
	for _, word := range m {
		n += bits.OnesCount64(word)
	}
	return n
}

func listGo(m *Mask, room *[Size]uint16) int {
	// Eight rows are written for each byte, four to a word, and the next byte's
	// overwrite those that are not in the set. They never pass the end of room.
	const fourOnes = 0x0001_0001_0001_0001
	n, base := uint(0), uint64(0)
	for _, word := range m {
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
