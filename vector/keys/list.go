package keys

import (
	"encoding/binary"

	"github.com/onepass/onepass/internal/offheap"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// List is a copy of a batch's keys, kept for Build.
type List struct {
	rows  int
	parts []encoded
	// The keys lie in the arena, if there is one, before the mark.
	arena *offheap.Arena
	mark  offheap.Mark
}

// encoded is one part of a List's keys.
type encoded struct {
	low []int64
	// high is a slice of allPlain where it can be.
	high []uint32
	heap heap
}

func (e *encoded) isPlain() bool { return len(e.high) == 0 || &e.high[0] == &allPlain[0] }

// List copies the rows' keys, into an arena unless that is nil. It leaves the coder's index alone.
func (c *Coder) List(keys []*vector.Vector, rows vector.Rows, arena *offheap.Arena) *List {
	l := &List{rows: len(rows), parts: make([]encoded, len(c.schema)), arena: arena}
	w := borrowWords()
	defer w.release()
	for i := range l.parts {
		w.encode(&c.schema[i].Type, keys[i], rows)
		l.parts[i] = w.copy(rows, arena)
	}
	if arena != nil {
		l.mark = arena.Mark()
	}
	return l
}

// Free says that the list is used up, as are those before it in its arena.
func (l *List) Free() {
	if l.arena != nil {
		l.arena.FreeTo(l.mark)
	}
}

func (w *words) copy(rows vector.Rows, arena *offheap.Arena) encoded {
	e := encoded{low: offheap.Take[int64](arena, len(rows)), high: allPlain[:len(rows)]}
	for i, row := range rows {
		e.low[i] = w.low[row%vector.Size]
	}
	if w.high == &allPlain {
		return e
	}
	allArePlain, heapSize := true, 0
	for _, row := range rows {
		high := w.high[row%vector.Size]
		allArePlain = allArePlain && high == plain
		if isLong(high) {
			heapSize += 4 + len(w.long[row])
		}
	}
	if allArePlain {
		return e
	}
	e.high, e.heap = offheap.Take[uint32](arena, len(rows)), offheap.Take[byte](arena, heapSize)[:0]
	for i, row := range rows {
		e.high[i] = w.high[row%vector.Size]
		if isLong(e.high[i]) {
			e.low[i] = e.heap.add(e.low[i], w.long[row])
		}
	}
	return e
}

// Memory returns the most bytes that the list's keys take, until Build has made a compact index of them.
func (l *List) Memory() (n int64) {
	const id, slot, joined = 4, 6, 8 + 12
	for _, e := range l.parts {
		n += int64(l.rows*(8+slot+id) + cap(e.heap))
		if !e.isPlain() {
			n += 4 * int64(l.rows)
		}
	}
	return n + int64(len(l.parts)/2*l.rows*(joined+slot))
}

// Read sets the first rows of some vectors, which have been reset, to the keys.
func (l *List) Read(schema vector.Schema, key []*vector.Vector) {
	for p, e := range l.parts {
		for i, low := range e.low {
			decode(key[p], i, &schema[p].Type, low, e.high[i], e.heap)
		}
	}
}

func decode(v *vector.Vector, row int, t *value.Type, low int64, high uint32, h heap) {
	switch {
	case high == emptyKey:
		v.SetEmpty(row)
	case isLong(high) && t.Spanned():
		v.SetBytes(row, h.bytes(low))
	case isLong(high):
		wide := h.bytes(low)
		v.SetInt(row, value.Int128{Low: binary.LittleEndian.Uint64(wide), High: int64(binary.LittleEndian.Uint64(wide[8:]))})
	case t.Spanned():
		var text [shortBytes]byte
		binary.LittleEndian.PutUint64(text[:], uint64(low)^blanks(t))
		binary.LittleEndian.PutUint32(text[8:], ^high^uint32(blanks(t)))
		if t.Kind == value.KindBytes {
			v.SetBytes(row, text[:t.Width])
		} else {
			v.SetBytes(row, value.Trim(text[:], t.Charset.Blank()))
		}
	default:
		v.SetInt(row, value.Int(low))
	}
}

// Hash gives the rows numbers that are the same for equal keys, within one process.
func (c *Coder) Hash(keys []*vector.Vector, rows vector.Rows, hashes *[vector.Size]int64) {
	w := borrowWords()
	defer w.release()
	for _, row := range rows {
		hashes[row] = 0
	}
	for i := range c.schema {
		w.encode(&c.schema[i].Type, keys[i], rows)
		for _, row := range rows {
			hashes[row] = int64(hash(w.low[row]+hashes[row]*0x61C8864680B583EB, w.high[row]))
		}
	}
}
