package keys

import "github.com/onepass/onepass/internal/vector"

// A batch is probed in rounds, each of which looks at one slot for every key that
// is still unsettled. No branch depends on a slot, so none is mispredicted, and
// the cache misses of a large table overlap.

// slotNumbers holds, for each row, the slot to look at next, before masking.
type slotNumbers = [vector.Size]uint32

// aimGo sets each row's first slot. Its twin in assembly also prefetches them.
func aimGo(_ []slot, low *[vector.Size]int64, high *[vector.Size]uint32, rows vector.Rows, next *slotNumbers) {
	for _, row := range rows {
		i := row % vector.Size
		next[i] = hash(low[i], high[i])
	}
}

// probeGo sets the ID of each row whose next slot is vacant or holds its key. It
// moves the others on, lists them in pending, which may hold rows, and counts them.
func probeGo(slots []slot, low *[vector.Size]int64, high *[vector.Size]uint32, rows vector.Rows, next *slotNumbers, ids *IDs, pending *[vector.Size]uint16) int {
	n := uint(0)
	for _, row := range rows {
		i := row % vector.Size
		s := &slots[next[i]&uint32(len(slots)-1)]
		next[i]++
		ids[i], pending[n%vector.Size] = s.id, row
		n += one(uint64(s.low^low[i])|uint64(s.high^high[i]) != 0) & one(s.id != 0)
	}
	return int(n)
}

// ahead is how many rows seek's aim keeps ahead of its probing. Without that lead, a
// table in the third-level cache takes 12 ns a key; with the aim as a loop of its own, 7.
const ahead = 32

// seekGo is the first round, for rows of which those up to ahead have been aimed.
func seekGo(slots []slot, low *[vector.Size]int64, high *[vector.Size]uint32, rows vector.Rows, next *slotNumbers, ids *IDs, pending *[vector.Size]uint16) int {
	aimGo(slots, low, high, rows[min(len(rows), ahead):], next)
	return probeGo(slots, low, high, rows, next, ids, pending)
}

func one(condition bool) uint {
	if condition {
		return 1
	}
	return 0
}

// lookDirect sets the IDs of plain keys from a table's direct array.
//
//go:noinline
func lookDirect(direct []int32, base int64, low *[vector.Size]int64, rows vector.Rows, ids *IDs) {
	_, _ = low[0], ids[0]
	for _, row := range rows {
		id := int32(0)
		if at := uint64(low[row%vector.Size] - base); at < uint64(len(direct)) {
			id = direct[at]
		}
		ids[row%vector.Size] = id
	}
}

// Found returns the rows whose IDs are not 0.
func Found(ids *IDs) (found vector.Mask) {
	markFound(ids, &found)
	return found
}

func markFoundGo(ids *IDs, found *vector.Mask) {
	for w := range found {
		var word uint64
		for _, id := range ids[64*w:][:64] {
			word = word>>1 | uint64(-int64(id))&(1<<63)
		}
		found[w] = word
	}
}
