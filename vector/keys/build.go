package keys

import (
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/internal/offheap"
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// Built is an index, with what Build knows of the rows that it was made from.
type Built struct {
	*Index
	rows int
	// ids has the ID of each row's key, and partIDs those of its parts. Any is nil if each row's is its own number.
	ids     []int32
	partIDs [][]int32
	// emptyIDs has the ID of each part's empty value, or 0.
	emptyIDs []int32
}

// quickSlots is the most bytes for the slots of a table that has its keys in them. A larger one is out of the cache in any form.
const quickSlots = 32 << 20

// Build indexes the keys of all the lists, and frees those. It may take some spare bytes beyond their Memory, to make a quicker index.
func Build(schema vector.Schema, lists []*List, threads int, spare int64) *Built {
	x := &Built{Index: &Index{schema: schema}}
	for _, l := range lists {
		x.rows += l.rows
	}
	if len(schema) == 0 {
		x.ids = slices.Repeat([]int32{1}, x.rows)
		return x
	}
	b := builder{threads: threads, slotBytes: min(quickSlots, spare/int64(len(schema)+len(schema)/2)+8*int64(x.rows))}
	for p := range schema {
		pieces := make([]encoded, len(lists))
		for i, l := range lists {
			pieces[i] = l.parts[p]
		}
		t, ids := b.build(pieces, func(piece int) {
			if p == len(schema)-1 {
				lists[piece].Free()
			}
		})
		x.parts, x.partIDs, x.emptyIDs = append(x.parts, t), append(x.partIDs, ids), append(x.emptyIDs, t.emptyID())
	}
	x.ids = x.partIDs[0]
	for next := range slices.Chunk(x.partIDs[1:], joined-1) {
		var t *table
		arena := new(offheap.Arena)
		pieces, marks := joinAll(append([][]int32{x.ids}, next...), x.rows, arena)
		t, x.ids = b.build(pieces, func(piece int) { arena.FreeTo(marks[piece]) })
		arena.Free()
		x.joins = append(x.joins, t)
	}
	return x
}

// IDs returns the ID of each row's key.
func (x *Built) IDs() []int32 {
	if x.ids == nil {
		x.ids = make([]int32, x.rows)
		for row := range x.ids {
			x.ids[row] = int32(row + 1)
		}
	}
	return x.ids
}

func idAt(ids []int32, row int) int32 {
	if ids == nil {
		return int32(row + 1)
	}
	return ids[row]
}

// HasEmpty reports whether a part of a row's key is empty. Rows count from 0.
func (x *Built) HasEmpty(row int) bool {
	for p, ids := range x.partIDs {
		if idAt(ids, row) == x.emptyIDs[p] {
			return true
		}
	}
	return false
}

// Key returns a row's key, in row 0 of new vectors. It may go through the whole index, and so is only for messages.
func (x *Built) Key(row int) []*vector.Vector {
	key := make([]*vector.Vector, len(x.parts))
	for p, t := range x.parts {
		key[p] = vector.New(vector.Column{Type: x.schema[p].Type})
		low, high := t.keyOf(idAt(x.partIDs[p], row))
		decode(key[p], 0, &x.schema[p].Type, low, high, t.heap)
	}
	return key
}

// joinAll makes keys of the IDs that two or three parts have for each row.
func joinAll(parts [][]int32, total int, arena *offheap.Arena) (pieces []encoded, marks []offheap.Mark) {
	w, batch := new(words), make([]*IDs, len(parts))
	for p := range batch {
		batch[p] = new(IDs)
	}
	for from := 0; from < total; from += vector.Size {
		rows := vector.FirstRows(min(total-from, vector.Size))
		for p, ids := range parts {
			for i := range rows {
				batch[p][i] = idAt(ids, from+i)
			}
		}
		w.join(batch, rows)
		pieces = append(pieces, w.copy(rows, arena))
		marks = append(marks, arena.Mark())
	}
	return pieces, marks
}

// builder makes a table in the form that suits its keys.
type builder struct {
	threads int
	// slotBytes is the most for slots that hold keys.
	slotBytes int64
}

func (b builder) isQuick(keys int) bool {
	return keys <= vector.Size || int64(slotsToSearch(keys))*int64(unsafe.Sizeof(slot{})) <= b.slotBytes
}

// build returns a table of the pieces' keys, and each row's ID, or nil if that is its number. It tells used of each piece that it needs no longer.
func (b builder) build(pieces []encoded, used func(piece int)) (*table, []int32) {
	c := count(pieces)
	switch {
	case c.allPlain && c.rows > vector.Size && uint64(c.most-c.least) < 3*uint64(c.rows):
		return fillDirect(pieces, c, used)
	case b.isQuick(c.changes):
		t, ids := fillSlots(pieces, c, b.threads)
		return t.perfected(), ids
	}
	return b.fillCompact(pieces, c, used)
}

// census is what one look at all the keys tells.
type census struct {
	// changes is at least the number of different keys. Equal keys often stand together, as the versions of a dated table do.
	rows, changes, heapSize int
	allPlain                bool
	least, most             int64
}

func count(pieces []encoded) census {
	c := census{allPlain: true, least: math.MaxInt64, most: math.MinInt64}
	for _, e := range pieces {
		c.rows, c.changes, c.heapSize, c.allPlain = c.rows+len(e.low), c.changes+1, c.heapSize+len(e.heap), c.allPlain && e.isPlain()
		for i, low := range e.low {
			before := max(i-1, 0)
			c.changes += raw.One[int](uint64(low^e.low[before])|uint64(e.high[i]^e.high[before]) != 0)
			c.least, c.most = min(c.least, low), max(c.most, low)
		}
	}
	return c
}

// slotsPerThread is the least share of a table that is worth a thread.
const slotsPerThread = 1 << 17

// loader fills a table from pieces. Until renumber, a key's ID is its first row, from 1.
type loader struct {
	*table
	pieces []encoded
	// heaps says where each piece's heap starts in the table's.
	heaps []int64
	ids   []int32
}

// share is the slots that one thread fills, with the keys whose homes they are.
type share struct {
	from, to    int
	least, most int64
	count       int32
	// strays found no room before the share's end.
	strays []slot
}

// fillSlots makes a table with the keys in its slots.
func fillSlots(pieces []encoded, c census, threads int) (*table, []int32) {
	l := newLoader(pieces, c)
	shares := make([]share, max(1, min(threads, len(l.slots)/slotsPerThread)))
	var wait sync.WaitGroup
	for i := range shares {
		size := len(l.slots)/len(shares) + 1
		shares[i] = share{from: i * size, to: min((i+1)*size, len(l.slots)), least: l.least, most: l.most}
		wait.Go(func() { shares[i] = l.fill(shares[i]) })
	}
	wait.Wait()
	for _, s := range shares {
		for _, key := range s.strays {
			l.put(&s, l.search(key.low, key.high, l.text(key)), key)
		}
		l.count += s.count
		l.least, l.most = min(l.least, s.least), max(l.most, s.most)
	}
	l.renumber()
	l.openDirect()
	return l.table, l.ids
}

func newLoader(pieces []encoded, c census) *loader {
	l := &loader{table: newTable(c.changes), pieces: pieces, ids: hugepage.Make[int32](c.rows)}
	clear(l.ids) // for the same reason as claim
	l.heap = hugepage.Make[byte](c.heapSize)[:0]
	for _, e := range pieces {
		l.heaps = append(l.heaps, int64(len(l.heap)))
		l.heap = append(l.heap, e.heap...)
	}
	return l
}

func (l *loader) text(key slot) []byte {
	if isLong(key.high) {
		return l.heap.bytes(key.low)
	}
	return nil
}

// fill enters the keys whose homes are in a share. Every thread reads all the keys, and writes only its own slots.
func (l *loader) fill(s share) share {
	claim(l.slots[s.from:s.to])
	var own [vector.Size]uint16
	var homes slotNumbers
	w, mask, first := new(words), uint32(len(l.slots)-1), int32(1)
	for p, e := range l.pieces {
		n := uint(0)
		for i, low := range e.low {
			if isLong(e.high[i]) {
				low |= place
			}
			w.lowRoom[i], w.highRoom[i], own[n%vector.Size] = low, e.high[i], uint16(i)
			n += raw.One[uint](hash(low, e.high[i])&mask-uint32(s.from) < uint32(s.to-s.from))
		}
		// Prefetches are dropped when too many are under way, so they keep just ahead.
		const lead, step = 32, 8
		aim(l.slots, &w.lowRoom, &w.highRoom, own[:min(n, lead)], &homes)
		for k, i := range own[:n] {
			if from := uint(k) + lead; k%step == 0 && from < n {
				aim(l.slots, &w.lowRoom, &w.highRoom, own[from:min(n, from+step)], &homes)
			}
			key := slot{e.low[i], e.high[i], first + int32(i)}
			if isLong(key.high) {
				key.low += l.heaps[p]
			}
			at := int(homes[i])
			for at < s.to && l.slots[at].high != vacant && !l.settles(&l.slots[at], key.low, key.high, l.text(key)) {
				at++
			}
			if at == s.to {
				s.strays = append(s.strays, key)
			} else {
				l.put(&s, &l.slots[at], key)
			}
		}
		first += int32(len(e.low))
	}
	return s
}

// put leaves the ID of a key's first row 0, which spares the threads most writes to ids.
func (l *loader) put(s *share, at *slot, key slot) {
	if at.high != vacant {
		l.ids[key.id-1] = at.id
		return
	}
	*at = key
	s.count++
	if key.high == plain {
		s.least, s.most = min(s.least, key.low), max(s.most, key.low)
	}
}

// renumber closes the gaps that repeated keys left among the IDs.
func (l *loader) renumber() {
	next := int32(0)
	for row, first := range l.ids {
		if first == 0 {
			next++
			l.ids[row] = next
		} else {
			l.ids[row] = l.ids[first-1]
		}
	}
	if int(next) == len(l.ids) {
		return
	}
	for i := range l.slots {
		if s := &l.slots[i]; s.high != vacant {
			s.id = l.ids[s.id-1]
		}
	}
}
