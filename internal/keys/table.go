package keys

import (
	"bytes"
	"math"
	"math/bits"
	"unsafe"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/internal/vector"
)

// table numbers encoded keys, by open addressing with the key in the slot.
type table struct {
	slots []slot
	heap  heap
	count int32

	// While the plain keys lie close together, direct has the ID of each, less
	// base, and a last entry that stays 0.
	direct      []int32
	base        int64
	least, most int64
}

type slot struct {
	low  int64
	high uint32
	id   int32
}

// slotsFor leaves a table emptier the less that costs: a key that is not in its
// first slot takes several times as long to find.
func slotsFor(keys int) int {
	want := max(2*keys, min(4*keys, 1<<16), min(16*keys, 1<<12), 16)
	return 1 << bits.Len(uint(want-1))
}

func newTable(keys int) *table {
	return &table{slots: hugepage.Make[slot](slotsFor(keys)), least: math.MaxInt64, most: math.MinInt64}
}

func (t *table) memory() int64 {
	return int64(len(t.slots))*int64(unsafe.Sizeof(slot{})) + int64(cap(t.heap)) + 4*int64(len(t.direct))
}

// home returns the first slot that a key may be in.
func (t *table) home(low int64, high uint32) int {
	if isLong(high) {
		low |= place
	}
	return int(hash(seed, low, high) & uint64(len(t.slots)-1))
}

// settles reports whether a search ends at s, which is vacant or holds the key.
func (t *table) settles(s *slot, low int64, high uint32, text []byte) bool {
	if s.high != high {
		return s.high == vacant
	}
	if isLong(high) {
		return bytes.Equal(t.heap.bytes(s.low), text)
	}
	return s.low == low
}

// search returns the slot that holds a key, or the vacant one that would.
func (t *table) search(low int64, high uint32, text []byte) *slot {
	for i := t.home(low, high); ; i++ {
		s := &t.slots[i&(len(t.slots)-1)]
		if s.high == vacant || s.high == high && (s.low == low || t.settles(s, low, high, text)) {
			return s
		}
	}
}

// tryHomes sets the IDs of the keys that are in their first slots, and lists the
// others. No branch waits for a slot, so a large table's cache misses overlap.
//
//go:noinline
func tryHomes(slots []slot, w *words, rows vector.Rows, ids *IDs) vector.Rows {
	lows, highs, base, mask, n := w.low, w.high, unsafe.Pointer(&slots[0]), uint64(len(slots)-1), uint(0)
	_, _, _ = lows[0], highs[0], ids[0]
	for _, row := range rows {
		i := uint(row) % vector.Size
		s := (*slot)(unsafe.Add(base, uintptr(hash(seed, lows[i], highs[i])&mask)*unsafe.Sizeof(slot{})))
		ids[i], w.pending[n%vector.Size] = s.id, uint16(i)
		n += one(uint64(s.low^lows[i])|uint64(s.high^highs[i]) != 0)
	}
	return w.pending[:n]
}

// tryDirect sets the IDs of plain keys, and reports whether all were there.
//
//go:noinline
func tryDirect(direct []int32, base int64, lows *[vector.Size]int64, rows vector.Rows, ids *IDs) (all bool) {
	last, lacking := uint64(len(direct)-1), int32(0)
	_, _ = lows[0], ids[0]
	for _, row := range rows {
		i := row % vector.Size
		id := direct[min(uint64(lows[i]-base), last)]
		ids[i], lacking = id, lacking|(id-1)
	}
	return lacking >= 0
}

func one(condition bool) uint {
	if condition {
		return 1
	}
	return 0
}

func (t *table) find(w *words, rows vector.Rows, ids *IDs) {
	if t.direct != nil && w.high == &allPlain {
		tryDirect(t.direct, t.base, w.low, rows, ids)
		return
	}
	for _, row := range tryHomes(t.slots, w, rows, ids) {
		if i := row % vector.Size; ids[i] != 0 {
			ids[i] = t.search(w.low[i], w.high[i], w.bytes(i)).id
		}
	}
}

func (t *table) add(w *words, rows vector.Rows, ids *IDs) {
	if t.direct != nil && w.high == &allPlain && tryDirect(t.direct, t.base, w.low, rows, ids) {
		return
	}
	before := t.count
	for _, row := range tryHomes(t.slots, w, rows, ids) {
		i := row % vector.Size
		s := t.search(w.low[i], w.high[i], w.bytes(i))
		if s.high == vacant {
			ids[i] = t.insert(s, w.low[i], w.high[i], w.bytes(i))
		} else {
			ids[i] = s.id
		}
	}
	if t.count > before && t.direct == nil {
		t.openDirect()
	}
}

func (t *table) insert(s *slot, low int64, high uint32, text []byte) (id int32) {
	t.count++
	if isLong(high) {
		low = t.heap.add(low, text)
	}
	*s = slot{low, high, t.count}
	if high == plain {
		t.least, t.most = min(t.least, low), max(t.most, low)
		if at := uint64(low - t.base); t.direct != nil && at < uint64(len(t.direct)-1) {
			t.direct[at] = t.count
		} else {
			t.direct = nil
		}
	}
	if slotsFor(int(t.count)) > len(t.slots) {
		t.grow()
	}
	return t.count
}

func (t *table) grow() {
	old := t.slots
	t.slots = hugepage.Make[slot](slotsFor(2 * int(t.count)))
	for _, s := range old {
		if s.high == vacant {
			continue
		}
		i := t.home(s.low, s.high)
		for t.slots[i].high != vacant {
			i = (i + 1) & (len(t.slots) - 1)
		}
		t.slots[i] = s
	}
}

// directSpan is how far apart keys may lie in a direct array however few they
// are. It takes in any two bytes of text, or six years of dates.
const directSpan = 1 << 16

// openDirect makes the direct array if the plain keys are close enough. The room
// on either side of them keeps it from being made often.
func (t *table) openDirect() {
	span := uint64(t.most - t.least)
	if t.most < t.least || span > max(directSpan, 4*uint64(t.count)) {
		return
	}
	margin := int64(span)/4 + int64(t.count)/4 + 16
	t.base, t.direct = t.least-margin, hugepage.Make[int32](int(int64(span)+2*margin))
	for _, s := range t.slots {
		if s.high == plain {
			t.direct[s.low-t.base] = s.id
		}
	}
}
