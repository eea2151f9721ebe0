package sortphase

import "golang.org/x/sys/cpu"

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT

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

func descend(tree *[mostBuckets]window, depth, count int, windows *[BatchRows]window, buckets []uint16) {
	if !useAVX2 {
		descendGo(tree, depth, count, windows, buckets)
		return
	}
	descendEights(tree, depth, count, windows, &buckets[0], len(buckets))
}

//go:noescape
func divideAVX2(entries, spare *uint64, n int, limit uint64, lanes *[16][2][8]uint32) (low int)

//go:noescape
func sortFewAVX2(entries *uint64, n int)

// descendEights writes up to seven buckets too many.
//
//go:noescape
func descendEights(tree *[mostBuckets]window, depth, count int, windows *[BatchRows]window, buckets *uint16, n int)
