package keys

import (
	"slices"
	"sync"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/internal/vector"
)

// Build indexes the keys of all the lists, and returns the ID of each, in order.
func Build(schema vector.Schema, lists []*List, threads int) (*Index, []int32) {
	x := &Index{schema: schema}
	if len(schema) == 0 {
		total := 0
		for _, l := range lists {
			total += l.rows
		}
		return x, slices.Repeat([]int32{1}, total)
	}
	parts := make([][]int32, len(schema))
	for p := range parts {
		pieces := make([]encoded, len(lists))
		for i, l := range lists {
			pieces[i] = l.parts[p]
		}
		t, ids := build(pieces, threads)
		x.parts = append(x.parts, t)
		parts[p] = ids
	}
	ids := parts[0]
	for next := range slices.Chunk(parts[1:], joined-1) {
		var t *table
		t, ids = build(joinAll(append([][]int32{ids}, next...)), threads)
		x.joins = append(x.joins, t)
	}
	return x, ids
}

// joinAll makes keys of the IDs that two or three parts have for each row.
func joinAll(parts [][]int32) (pieces []encoded) {
	w, batch := new(words), make([]*IDs, len(parts))
	for p := range batch {
		batch[p] = new(IDs)
	}
	for from := 0; from < len(parts[0]); from += vector.Size {
		var rows vector.Rows
		for p, ids := range parts {
			rows = vector.FirstRows(copy(batch[p][:], ids[from:]))
		}
		w.join(batch, rows)
		pieces = append(pieces, w.copy(rows))
	}
	return pieces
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

func build(pieces []encoded, threads int) (*table, []int32) {
	l := newLoader(pieces)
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

func newLoader(pieces []encoded) *loader {
	// Equal keys often stand together, as the versions of a dated table do.
	rows, changes, heapSize := 0, 0, 0
	for _, e := range pieces {
		rows, changes, heapSize = rows+len(e.low), changes+1, heapSize+len(e.heap)
		for i := 1; i < len(e.low); i++ {
			changes += raw.One[int](uint64(e.low[i]^e.low[i-1])|uint64(e.high[i]^e.high[i-1]) != 0)
		}
	}
	l := &loader{table: newTable(changes), pieces: pieces, ids: hugepage.Make[int32](rows)}
	clear(l.ids) // for the same reason as claim
	l.heap = hugepage.Make[byte](heapSize)[:0]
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
