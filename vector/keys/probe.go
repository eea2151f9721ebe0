package keys

import (
	"runtime"

	"github.com/onepass/onepass/vector"
)

// slotNumbers holds each row's first slot.
type slotNumbers = [vector.Size]uint32

// aimGo sets each row's first slot, and brings it into the cache. Its twin in assembly
// prefetches. Go cannot, but loads that nothing waits for overlap nearly as well.
func aimGo(slots []slot, low *[vector.Size]int64, high *[vector.Size]uint32, rows vector.Rows, first *slotNumbers) {
	for _, row := range rows {
		i := row % vector.Size
		first[i] = hash(low[i], high[i]) & uint32(len(slots)-1)
	}
	var touched int32
	for _, row := range rows {
		touched |= slots[first[row%vector.Size]].id
	}
	runtime.KeepAlive(touched)
}

// ahead is how many rows probe's aim keeps ahead of its search, so that slots are
// fetched while it works. Without that lead, a key of a 1 MB table takes twice as long.
const ahead = 96

// probeGo sets the IDs of the rows, of which those up to ahead have been aimed. No key is long.
func probeGo(slots []slot, low *[vector.Size]int64, high *[vector.Size]uint32, rows vector.Rows, first *slotNumbers, ids *IDs) {
	aimGo(slots, low, high, rows[min(len(rows), ahead):], first)
	for _, row := range rows {
		i := row % vector.Size
		at := int(first[i])
		for slots[at].id != 0 && (slots[at].low != low[i] || slots[at].high != high[i]) {
			at = (at + 1) & (len(slots) - 1)
		}
		ids[i] = slots[at].id
	}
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
		for rest := ids[64*w:][:64]; len(rest) >= 4; rest = rest[4:] {
			four := uint32(-rest[0])>>31 | uint32(-rest[1])>>31<<1 | uint32(-rest[2])>>31<<2 | uint32(-rest[3])>>31<<3
			word = word>>4 | uint64(four)<<60
		}
		found[w] = word
	}
}
