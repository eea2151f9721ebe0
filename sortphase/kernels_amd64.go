//go:build !purego

package sortphase

import (
	"golang.org/x/sys/cpu"

	"github.com/onepass/onepass/internal/raw"
)

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// lanes holds, for each set of four entries above the limit, the shuffle that
// brings the others to the front, and then the one that brings those.
var lanes = func() (table [16][2][8]uint32) {
	for above := range table {
		var filled [2]int
		for lane := range uint32(4) {
			side := above >> lane & 1
			copy(table[above][side][filled[side]:], []uint32{2 * lane, 2*lane + 1})
			filled[side] += 2
		}
	}
	return table
}()

func divide(entries, spare []uint64, limit uint64) int {
	if !useAVX2 {
		return divideGo(entries, spare, limit)
	}
	low := divideAVX2(&entries[0], &spare[0], len(entries), limit, &lanes)
	copy(entries[low:], spare)
	return low
}

func sortFew(entries []uint64) {
	if !useAVX2 {
		sortFewGo(entries)
		return
	}
	sortFewAVX2(&entries[0], len(entries))
}

func find(f *finder, keys raw.Bytes, at []uint32, counts []uint16) bool {
	if !useAVX2 {
		return findGo(f, keys, at, counts)
	}
	return findBMI2(f, keys.Byte(0), &at[0], len(at), &counts[0])
}

func scatter(to, from raw.Bytes, stride uint32, buckets []uint16, next *[mostBuckets]uint32) {
	if !useAVX2 || len(buckets) == 0 {
		scatterGo(to, from, stride, buckets, next)
		return
	}
	scatterAVX2(to.Byte(0), from.Byte(0), int(stride), &buckets[0], len(buckets), next)
}

//go:noescape
func divideAVX2(entries, spare *uint64, n int, limit uint64, lanes *[16][2][8]uint32) (low int)

//go:noescape
func sortFewAVX2(entries *uint64, n int)

//go:noescape
func findBMI2(f *finder, keys *byte, at *uint32, n int, counts *uint16) bool

//go:noescape
func scatterAVX2(to, from *byte, stride int, buckets *uint16, n int, next *[mostBuckets]uint32)
