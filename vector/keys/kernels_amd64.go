//go:build !purego

package keys

import (
	"github.com/onepass/onepass/internal/assembly"
	"github.com/onepass/onepass/vector"
)

const batchSize = vector.Size

// ahead is how many rows probeAMD64 prefetches ahead of its search.
// Without that lead, a key of a 1 MB table takes twice as long.
const ahead = 96

func init() {
	if !assembly.Supported {
		return
	}
	aim = aimAMD64
	probe = func(slots []slot, w *words, rows vector.Rows, ids *IDs) {
		aimAMD64(slots, w.low, w.high, rows[:min(len(rows), ahead)], &w.next)
		probeAMD64(slots, w.low, w.high, rows, &w.next, ids)
	}
	markFound = func(ids *IDs) (found vector.Mask) {
		markFoundAMD64(ids, &found)
		return found
	}
}

func aimAMD64(slots []slot, low *[batchSize]int64, high *[batchSize]uint32, rows vector.Rows, first *slotNumbers)
func probeAMD64(slots []slot, low *[batchSize]int64, high *[batchSize]uint32, rows vector.Rows, first *slotNumbers, ids *IDs)

//go:noescape
func markFoundAMD64(ids *IDs, found *vector.Mask)
