//go:build !purego

package sortphase

import (
	"github.com/onepass/onepass/internal/assembly"
	"github.com/onepass/onepass/internal/raw"
)

func init() {
	if !assembly.Supported {
		return
	}
	fewEntries = mostFew
	divide = func(entries, spare []uint64, limit uint64) int {
		low := divideAVX2(&entries[0], &spare[0], len(entries), limit, &lanes)
		copy(entries[low:], spare)
		return low
	}
	sortFew = func(entries []uint64) { sortFewAVX2(&entries[0], len(entries)) }
	find = func(f *finder, keys raw.Bytes, at []uint32, counts []uint16) bool {
		return findBMI2(f, keys.Byte(0), &at[0], len(at), &counts[0])
	}
	scatter = func(to, from raw.Bytes, stride uint32, buckets []uint16, next *[mostBuckets]uint32) {
		if len(buckets) > 0 {
			scatterAVX2(to.Byte(0), from.Byte(0), int(stride), &buckets[0], len(buckets), next)
		}
	}
}

// lanes holds two shuffles for each mask of which of four entries are above the limit. The first shuffle
// brings the entries at or below the limit to the front, and the second brings the entries above it.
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

//go:noescape
func divideAVX2(entries, spare *uint64, n int, limit uint64, lanes *[16][2][8]uint32) (low int)

//go:noescape
func sortFewAVX2(entries *uint64, n int)

//go:noescape
func findBMI2(f *finder, keys *byte, at *uint32, n int, counts *uint16) bool

//go:noescape
func scatterAVX2(to, from *byte, stride int, buckets *uint16, n int, next *[mostBuckets]uint32)
