package commonkey

import (
	"encoding/binary"

	"github.com/onepass/onepass/internal/raw"
)

// group is the records with one key, end to end and entity by entity, followed
// by a directory of 32-bit numbers: where each record starts, where the last
// ends, and for each entity the index after its last record. That index is
// doubled, and has 1 added if the entity's keys do not ascend.
type group struct {
	data     []byte
	entities int
}

var little = binary.LittleEndian

// fromEnd returns the n-th number from the end of the directory, counting from 1.
func (g group) fromEnd(n int) int { return int(little.Uint32(g.data[len(g.data)-4*n:])) }

// span returns the indexes of an entity's records, and whether their keys ascend.
func (g group) span(entity int) (first, end int, sorted bool) {
	if entity > 0 {
		first = g.fromEnd(g.entities-entity+1) / 2
	}
	entry := g.fromEnd(g.entities - entity)
	return first, entry / 2, entry%2 == 0
}

// record returns where a record, with its prefix, starts and ends.
func (g group) record(index int) (start, end int) {
	place := g.entities + g.fromEnd(1)/2 + 1 - index
	return g.fromEnd(place), g.fromEnd(place - 1)
}

// block is some whole groups.
type block struct {
	data    []byte
	records []record
	// entries is room for the last part of a directory: one number for each entity.
	entries []uint32
}

// record places a delivered record, and its group, in a block.
type record struct {
	origin
	start, length, groupStart, groupLength uint32
}

// origin is a record's file and its number there.
type origin struct {
	path   string
	record int64
}

// endEntity notes that an entity's records end here, in the group that starts with the record first.
func (b *block) endEntity(first int, sorted bool) {
	b.entries = append(b.entries, uint32(2*(len(b.records)-first))+raw.One[uint32](!sorted))
}

// endGroup appends the directory of the group that starts with the record first, and gives its records the group.
func (b *block) endGroup(first int) {
	members := b.records[first:]
	start, end := members[0].start, uint32(len(b.data))
	for _, r := range members {
		b.data = little.AppendUint32(b.data, r.start-start)
	}
	b.data = little.AppendUint32(b.data, end-start)
	for _, entry := range b.entries {
		b.data = little.AppendUint32(b.data, entry)
	}
	b.entries = b.entries[:0]
	for i := range members {
		members[i].groupStart, members[i].groupLength = start, uint32(len(b.data))-start
	}
}
