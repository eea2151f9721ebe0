package keys

import (
	"runtime"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

var aim, probe, markFound = aimGo, probeGo, markFoundGo

// slotNumbers holds each row's first slot.
type slotNumbers = [vector.Size]uint32

// aimGo sets each row's first slot, and brings it into the cache. Its twin in assembly
// prefetches. Go cannot, but loads that nothing waits for overlap nearly as well.
func aimGo(slots []slot, low *[vector.Size]int64, high *[vector.Size]uint32, rows vector.Rows, first *slotNumbers) {
	_, _, _ = low[0], high[0], first[0]
	for _, row := range rows {
		i := uint(row) % vector.Size
		first[i] = hash(low[i], high[i]) & uint32(len(slots)-1)
	}
	var touched int32
	for _, row := range rows {
		touched |= raw.At(slots, int(first[uint(row)%vector.Size])).id
	}
	runtime.KeepAlive(touched)
}

// probeGo sets the IDs of the rows, of which none has a long key. Most are in their first
// slot. Those are found without a branch, and the others afterwards.
func probeGo(slots []slot, w *words, rows vector.Rows, ids *IDs) {
	low, high, mask := w.low, w.high, len(slots)-1
	aimGo(slots, low, high, rows, &w.next)
	for _, row := range tryFirstSlots(slots, w, rows, ids) {
		i := row % vector.Size
		at := int(w.next[i])
		for slots[at].id != 0 && (slots[at].low != low[i] || slots[at].high != high[i]) {
			at = (at + 1) & mask
		}
		ids[i] = slots[at].id
	}
}

// tryFirstSlots gives each row the ID in its first slot, and lists the rows whose key is not there.
//
//go:noinline
func tryFirstSlots(slots []slot, w *words, rows vector.Rows, ids *IDs) vector.Rows {
	low, high, n := w.low, w.high, uint(0)
	_, _, _ = low[0], high[0], ids[0]
	for _, row := range rows {
		i := uint(row) % vector.Size
		s := raw.At(slots, int(w.next[i]))
		ids[i], w.pending[n%vector.Size] = s.id, uint16(i)
		n += raw.One[uint](s.low^low[i]|int64(s.high^high[i]) != 0)
	}
	return w.pending[:n]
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
func Found(ids *IDs) vector.Mask { return markFound(ids) }

func markFoundGo(ids *IDs) (found vector.Mask) {
	for w := range found {
		found[w] = vector.MaskWord(w, func(i uint) uint64 { return raw.FourBits(ids[i] != 0, ids[i+1] != 0, ids[i+2] != 0, ids[i+3] != 0) })
	}
	return found
}
