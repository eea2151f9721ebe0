package keys

import (
	"bytes"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/vector"
)

// Slots that hold their keys take 32 to 64 bytes for each. So a large table that Build makes has
// none: it is only a direct array, if its keys are numbers that lie close, or else it is perfect or compact.
// Such a table can be searched, but not added to.

// compact lists the keys by ID, and has slots of four bytes. A search then misses the cache twice, not once.
type compact struct {
	// The key with an ID is at one less. high is nil if all are plain.
	low  []int64
	high []uint32
	// A slot is 0, or an ID in its idMask and some of the key's hash in the other bits.
	slots  []uint32
	idMask uint32
}

func (c *compact) memory() int64 { return int64(8*cap(c.low) + 4*cap(c.high) + 4*len(c.slots)) }

func (c *compact) key(id uint32) (low int64, high uint32) {
	if c.high == nil {
		return c.low[id-1], plain
	}
	return c.low[id-1], c.high[id-1]
}

func (c *compact) holds(h heap, id uint32, low int64, high uint32, text []byte) bool {
	heldLow, heldHigh := c.key(id)
	if isLong(high) {
		return heldHigh == high && bytes.Equal(h.bytes(heldLow), text)
	}
	return heldHigh == high && heldLow == low
}

// The top of a hash chooses the first slot, so the tag is its bottom.
func (c *compact) home(hashed uint32) int   { return int(uint64(hashed) * uint64(len(c.slots)) >> 32) }
func (c *compact) tag(hashed uint32) uint32 { return bits.Reverse32(hashed) &^ c.idMask }

// candidate returns the first slot from one on that is vacant or has the tag.
func (c *compact) candidate(at int, tag uint32) (place int, slot uint32) {
	for ; ; at++ {
		if at == len(c.slots) {
			at = 0
		}
		if slot = atomic.LoadUint32(&c.slots[at]); slot == 0 || slot&^c.idMask == tag {
			return at, slot
		}
	}
}

// search returns the slot that has a key, or the vacant one that would.
func (c *compact) search(h heap, at int, hashed uint32, low int64, high uint32, text []byte) (place int, slot uint32) {
	for tag := c.tag(hashed); ; at++ {
		if at, slot = c.candidate(at, tag); slot == 0 || c.holds(h, slot&c.idMask, low, high, text) {
			return at, slot
		}
	}
}

// hashOf takes a long key with any place.
func hashOf(low int64, high uint32) uint32 {
	if isLong(high) {
		low |= place
	}
	return hash(low, high)
}

// touch brings some hashes' first slots into the cache. Loads that nothing waits for overlap.
func (c *compact) touch(hashes []uint32) {
	var touched uint32
	for _, hashed := range hashes {
		touched |= atomic.LoadUint32(&c.slots[c.home(hashed)])
	}
	runtime.KeepAlive(touched)
}

// stride is how many keys go through each step together.
const stride = 256

func (c *compact) find(h heap, w *words, rows vector.Rows, ids *IDs) {
	var hashes, found [stride]uint32
	var places [stride]int
	for rows := range slices.Chunk(rows, stride) {
		for i, row := range rows {
			hashes[i] = hash(w.low[row%vector.Size], w.high[row%vector.Size])
		}
		c.touch(hashes[:len(rows)])
		for i := range rows {
			places[i], found[i] = c.candidate(c.home(hashes[i]), c.tag(hashes[i]))
		}
		var touched int64
		for _, slot := range found[:len(rows)] {
			low, high := c.key(max(slot&c.idMask, 1))
			touched |= low | int64(high)
		}
		runtime.KeepAlive(touched)
		for i, row := range rows {
			_, slot := c.search(h, places[i], hashes[i], w.low[row%vector.Size], w.high[row%vector.Size], w.bytes(row))
			ids[row%vector.Size] = int32(slot & c.idMask)
		}
	}
}

// each calls visit for every listed key, on several threads, with its first slot in the cache.
func (c *compact) each(h heap, threads int, visit func(id, hashed uint32, low int64, high uint32, text []byte)) {
	var wait sync.WaitGroup
	share := len(c.low)/threads + 1
	for from := 0; from < len(c.low); from += share {
		wait.Go(func() {
			var hashes [stride]uint32
			for first, end := from, min(from+share, len(c.low)); first < end; first += stride {
				some := hashes[:min(stride, end-first)]
				for i := range some {
					some[i] = hashOf(c.key(uint32(first + i + 1)))
				}
				c.touch(some)
				for i, hashed := range some {
					var text []byte
					low, high := c.key(uint32(first + i + 1))
					if isLong(high) {
						text = h.bytes(low)
					}
					visit(uint32(first+i+1), hashed, low, high, text)
				}
			}
		})
	}
	wait.Wait()
}

// index makes the slots. Of equal keys the first gets one, and it reports whether there were any.
func (c *compact) index(h heap, threads int) bool {
	c.slots, c.idMask = hugepage.Unset[uint32](len(c.low)/7*10+16), 1<<bits.Len(uint(len(c.low)))-1
	clear(c.slots)
	var repeats atomic.Bool
	c.each(h, threads, func(id, hashed uint32, low int64, high uint32, text []byte) {
		for at := c.home(hashed); ; {
			var slot uint32
			if at, slot = c.search(h, at, hashed, low, high, text); slot != 0 && !repeats.Load() {
				repeats.Store(true)
			}
			if slot != 0 && slot&c.idMask < id || atomic.CompareAndSwapUint32(&c.slots[at], slot, c.tag(hashed)|id) {
				return
			}
		}
	})
	return repeats.Load()
}

// fillCompact makes a compact table, unless the keys turn out to be few.
func (b builder) fillCompact(pieces []encoded, n census, used func(piece int)) (*table, []int32) {
	c := &compact{low: hugepage.Unset[int64](n.rows)[:0]}
	t := &table{compact: c, heap: hugepage.Unset[byte](n.heapSize)[:0], count: int32(n.rows)}
	if !n.allPlain {
		c.high = hugepage.Unset[uint32](n.rows)[:0]
	}
	for p, e := range pieces {
		first := len(c.low)
		c.low = append(c.low, e.low...)
		if !n.allPlain {
			c.high = append(c.high, e.high...)
		}
		for i := 0; len(e.heap) > 0 && i < len(e.high); i++ {
			if isLong(e.high[i]) {
				c.low[first+i] += int64(len(t.heap))
			}
		}
		t.heap = append(t.heap, e.heap...)
		used(p)
	}
	if !c.index(t.heap, b.threads) {
		return t, nil
	}
	ids := hugepage.Make[int32](n.rows)
	c.each(t.heap, b.threads, func(id, hashed uint32, low int64, high uint32, text []byte) {
		_, slot := c.search(t.heap, c.home(hashed), hashed, low, high, text)
		ids[id-1] = int32(slot & c.idMask)
	})
	t.dropRepeats(ids)
	if b.isQuick(int(t.count)) {
		return t.quick().perfected(), ids
	}
	for i, slot := range c.slots {
		if slot != 0 {
			c.slots[i] = slot&^c.idMask | uint32(ids[slot&c.idMask-1])
		}
	}
	return t, ids
}

// dropRepeats takes the first row with each row's key. It lists each key once, and gives the rows their IDs in that list.
func (t *table) dropRepeats(ids []int32) {
	c := t.compact
	t.count = 0
	for row, first := range ids {
		if int(first) <= row {
			ids[row] = ids[first-1]
			continue
		}
		if c.low[t.count] = c.low[row]; c.high != nil {
			c.high[t.count] = c.high[row]
		}
		t.count++
		ids[row] = t.count
	}
}

// quick returns a table with the keys of a compact one in its slots.
func (t *table) quick() *table {
	q := newTable(int(t.count))
	for id := range uint32(t.count) {
		var text []byte
		low, high := t.compact.key(id + 1)
		if isLong(high) {
			text = t.heap.bytes(low)
		}
		q.insert(q.search(low, high, text), low, high, text)
	}
	q.openDirect()
	return q
}

// perfected returns a table that is only a perfect one, if the keys suit that, and otherwise t.
func (t *table) perfected() *table {
	if t.direct == nil {
		if p := newPerfect(t.slots, int(t.count)); p != nil {
			return &table{perfect: p, count: t.count}
		}
	}
	return t
}

// fillDirect makes a table that is only a direct array, of plain keys.
func fillDirect(pieces []encoded, n census, used func(piece int)) (t *table, ids []int32) {
	t = &table{base: n.least, direct: hugepage.Unset[int32](int(n.most-n.least) + 1)}
	clear(t.direct)
	for p, e := range pieces {
		for _, low := range e.low {
			id := &t.direct[low-t.base]
			if *id == 0 {
				t.count++
				*id = t.count
			} else if ids == nil {
				ids = hugepage.Make[int32](n.rows)[:t.count]
				for row := range ids {
					ids[row] = int32(row + 1)
				}
			}
			if ids != nil {
				ids = append(ids, *id)
			}
		}
		used(p)
	}
	return t, ids
}

// findWithoutSlots is find for such tables.
func (t *table) findWithoutSlots(w *words, rows vector.Rows, ids *IDs) {
	if t.compact != nil {
		t.compact.find(t.heap, w, rows, ids)
		return
	}
	if t.perfect != nil {
		t.perfect.find(w.low, rows, ids)
	} else {
		lookDirect(t.direct, t.base, w.low, rows, ids)
	}
	if w.high == &allPlain {
		return
	}
	for _, row := range rows {
		if w.high[row%vector.Size] != plain {
			ids[row%vector.Size] = 0
		}
	}
}

// emptyID returns the ID of the empty key, or 0.
func (t *table) emptyID() int32 {
	switch c := t.compact; {
	case c != nil:
		hashed := hash(0, emptyKey)
		_, slot := c.search(t.heap, c.home(hashed), hashed, 0, emptyKey, nil)
		return int32(slot & c.idMask)
	case t.slots != nil:
		return t.search(0, emptyKey, nil).id
	}
	return 0
}

// keyOf returns the key that has an ID.
func (t *table) keyOf(id int32) (low int64, high uint32) {
	switch {
	case t.compact != nil:
		return t.compact.key(uint32(id))
	case t.perfect != nil:
		return t.perfect.keys[slices.Index(t.perfect.ids, uint16(id))], plain
	case t.slots == nil:
		return t.base + int64(slices.Index(t.direct, id)), plain
	}
	s := t.slots[slices.IndexFunc(t.slots, func(s slot) bool { return s.id == id })]
	return s.low, s.high
}
