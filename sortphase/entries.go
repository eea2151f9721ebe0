package sortphase

import (
	"math/bits"
	"slices"
)

// fewEntries is the most that are sorted without dividing them.
const fewEntries = 32

// sortEntries sorts entries that are in order of their place bits. It is a
// stable quicksort without branches: unlike a radix sort it does not mind that
// letters and digits use few of a byte's values, and it vectorises.
// Both slices have Slack to spare.
func sortEntries(entries, spare []uint64, place uint64) {
	quicksort(entries, spare, place, 2*bits.Len(uint(len(entries))))
}

// quicksort divides at most patience times over, so that bad pivots cannot make it quadratic.
func quicksort(entries, spare []uint64, place uint64, patience int) {
	for ; len(entries) > fewEntries; patience-- {
		if patience == 0 {
			slices.Sort(entries)
			return
		}
		key := pivot(entries) &^ place
		low := divide(entries, spare, key|place)
		switch {
		case low < len(entries):
			quicksort(entries[low:], spare, place, patience-1)
		case key == 0: // so all keys are, and the entries are in order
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

// divideGo moves the entries up to limit to the front, keeps the order on both sides, and returns their number.
func divideGo(entries, spare []uint64, limit uint64) int {
	low, high := 0, 0
	for _, e := range entries {
		entries[low], spare[high] = e, e
		above := int((limit - e) >> 63) // no entry has its top bit set
		low, high = low+1-above, high+above
	}
	copy(entries[low:], spare[:high])
	return low
}

// sortFewGo sorts up to fewEntries different entries.
func sortFewGo(entries []uint64) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && e < entries[j-1]; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}
