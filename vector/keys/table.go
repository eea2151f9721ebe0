package keys

import (
	"bytes"
	"math"
	"math/bits"
	"runtime"
	"unsafe"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// table numbers encoded keys, by open addressing with the key in the slot.
type table struct {
	slots []slot
	heap  heap
	count int32
	// A table that has no slots has one of these, or else only direct.
	compact *compact
	perfect *perfect

	// While the plain keys lie close together, direct has the ID of each, less base.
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

// slotsToSearch is slotsFor a table whose keys are known. It is searched for every record, so a small one is left emptier still.
func slotsToSearch(keys int) int {
	if keys <= 1<<15 {
		keys *= 2
	}
	return slotsFor(keys)
}

func newTable(keys int) *table {
	return &table{slots: hugepage.Make[slot](slotsToSearch(keys)), least: math.MaxInt64, most: math.MinInt64}
}

// claim writes to each page of vacant slots. One that is read first faults twice,
// and may never become a huge page.
func claim(slots []slot) {
	for i := 0; i < len(slots); i += 4096 / int(unsafe.Sizeof(slot{})) {
		slots[i].high = vacant
	}
}

func (t *table) memory() int64 {
	if t.perfect != nil {
		return t.perfect.memory()
	}
	if t.compact != nil {
		return t.compact.memory() + int64(cap(t.heap))
	}
	return int64(len(t.slots))*int64(unsafe.Sizeof(slot{})) + int64(cap(t.heap)) + 4*int64(len(t.direct))
}

// home returns the first slot that a key may be in.
func (t *table) home(low int64, high uint32) int {
	return int(hashOf(low, high) & uint32(len(t.slots)-1))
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

// find sets the rows' IDs, 0 for a key that the table lacks.
func (t *table) find(w *words, rows vector.Rows, ids *IDs) {
	if t.direct != nil && w.high == &allPlain {
		lookDirect(t.direct, t.base, w.low, rows, ids)
		return
	}
	if t.slots == nil {
		t.findWithoutSlots(w, rows, ids)
		return
	}
	if w.anyLong {
		aim(t.slots, w.low, w.high, rows, &w.next)
		t.touchLongKeys(rows, &w.next)
		for _, row := range rows {
			i := row % vector.Size
			ids[i] = t.search(w.low[i], w.high[i], w.bytes(i)).id
		}
		return
	}
	probe(t.slots, w, rows, ids)
}

// touchLongKeys brings into the cache the bytes of any long keys in the rows' first slots, many at once.
func (t *table) touchLongKeys(rows vector.Rows, first *slotNumbers) {
	const cached = 256 << 10
	if len(t.heap) < cached {
		return
	}
	var touched byte
	for _, row := range rows {
		s := &t.slots[first[row%vector.Size]]
		touched |= t.heap[s.low&place&-raw.One[int64](isLong(s.high))]
	}
	runtime.KeepAlive(touched)
}

// add is find, but gives each new key the next ID.
func (t *table) add(w *words, rows vector.Rows, ids *IDs) {
	t.find(w, rows, ids)
	// A row that is not listed may be 0 too, but only until it is first listed.
	if Found(ids) == vector.FirstMask(vector.Size) {
		return
	}
	before := t.count
	for _, row := range rows {
		i := row % vector.Size
		if ids[i] != 0 {
			continue
		}
		s := t.search(w.low[i], w.high[i], w.bytes(i))
		ids[i] = s.id
		if s.high == vacant {
			ids[i] = t.insert(s, w.low[i], w.high[i], w.bytes(i))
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
		if at := uint64(low - t.base); at < uint64(len(t.direct)) {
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
	// A small table grows fourfold. A large one only doubles, since touching new memory then costs more than moving the keys.
	old, room := t.slots, int(t.count)
	if room < 1<<18 {
		room *= 2
	}
	t.slots = hugepage.Make[slot](slotsFor(room))
	claim(t.slots)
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
// are. It takes in any five digits, or thirteen years of dates.
const directSpan = 1 << 17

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
