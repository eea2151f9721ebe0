package sortphase

import (
	"math/bits"
	"slices"

	"github.com/onepass/onepass/internal/raw"
)

// These are the Go versions, or assembly versions where the processor allows.
var divide, sortFew = divideGo, sortFewGo

// fewEntries is the length up to which quicksort calls sortFew instead of dividing. The assembly raises it to mostFew.
var fewEntries = 16

const mostFew = 32

// sortEntries sorts entries (see order), which must arrive in order of their row offsets.
// Both slices must have Slack of spare capacity.
//
// It is a stable, branchless quicksort. A radix sort would suffer because letters and digits
// use few of a byte's values, and this vectorises.
func sortEntries(entries, spare []uint64, offsetMask uint64) {
	quicksort(entries, spare, offsetMask, 2*bits.Len(uint(len(entries))))
}

// quicksort falls back on slices.Sort after depthLimit divisions, so that bad pivots cannot make it quadratic.
func quicksort(entries, spare []uint64, offsetMask uint64, depthLimit int) {
	for ; len(entries) > fewEntries; depthLimit-- {
		if depthLimit == 0 {
			slices.Sort(entries)
			return
		}
		key := pivot(entries) &^ offsetMask
		low := divide(entries, spare, key|offsetMask)
		switch {
		case low < len(entries):
			quicksort(entries[low:], spare, offsetMask, depthLimit-1)
		case key == 0: // the greatest key is 0, so all keys are equal and the entries are in order
			return
		default:
			// The pivot is the greatest key, so its entries are done once they are set apart.
			low = divide(entries, spare, key-1)
		}
		entries = entries[:low]
	}
	if len(entries) > 1 {
		sortFew(entries)
	}
}

// pivot returns the median of three medians.
func pivot(e []uint64) uint64 {
	median := func(a, b, c uint64) uint64 { return max(min(a, b), min(max(a, b), c)) }
	n := len(e) / 9
	return median(
		median(e[0], e[3*n], e[6*n]),
		median(e[n], e[4*n], e[7*n]),
		median(e[2*n], e[5*n], e[8*n]))
}

// divideGo moves the entries that are at most limit to the front, and returns how many they
// are. Both sides keep their order.
func divideGo(entries, spare []uint64, limit uint64) int {
	low, high := 0, 0
	spare = spare[:len(entries)]
	for i, e := range entries {
		*raw.At(entries, low), *raw.At(spare, high) = e, e
		high += int((limit - e) >> 63) // no entry has its top bit set
		low = i + 1 - high
	}
	copy(entries[low:], spare[:high])
	return low
}

// sortFewGo sorts up to mostFew distinct entries. An entry's final index is the number of smaller entries,
// which is counted for four entries at a time. Unlike an insertion sort, this never branches on a comparison.
func sortFewGo(entries []uint64) {
	var room [mostFew]uint64
	unsorted := room[:copy(room[:], entries)]
	for i := 0; i < len(unsorted); i += 4 {
		four := (*[4]uint64)(room[i:])
		var a, b, c, d uint64
		for _, e := range unsorted {
			a, b, c, d = a+(e-four[0])>>63, b+(e-four[1])>>63, c+(e-four[2])>>63, d+(e-four[3])>>63
		}
		places := [4]uint64{a, b, c, d}
		for k, e := range unsorted[i:min(i+4, len(unsorted))] {
			entries[places[k%4]] = e
		}
	}
}
