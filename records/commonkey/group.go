package commonkey

import "encoding/binary"

// group is the records with one key, end to end and entity by entity, followed
// by a directory of 32-bit numbers: where each record starts, where the last
// ends, and for each entity the index after its last record. Last come 64 bits for
// the group's serial number, which tells it from an earlier group that lay in the same memory.
type group struct {
	// data leaves out the serial number.
	data     []byte
	entities int
	serial   uint64
}

func openGroup(stored []byte, entities int) group {
	end := len(stored) - 8
	return group{stored[:end], entities, little.Uint64(stored[end:])}
}

var little = binary.LittleEndian

// fromEnd returns the n-th number from the end of the directory, counting from 1.
func (g group) fromEnd(n int) int { return int(little.Uint32(g.data[len(g.data)-4*n:])) }

// span returns the indexes of an entity's records.
func (g group) span(entity int) (first, end int) {
	if entity > 0 {
		first = g.fromEnd(g.entities - entity + 1)
	}
	return first, g.fromEnd(g.entities - entity)
}

// record returns where a record, with its prefix, starts and ends.
func (g group) record(index int) (start, end int) {
	place := g.entities + g.fromEnd(1) + 1 - index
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
func (b *block) endEntity(first int) {
	b.entries = append(b.entries, uint32(len(b.records)-first))
}

// endGroup appends the directory of the group that starts with the record first, and gives its records the group.
func (b *block) endGroup(first int, serial uint64) {
	members := b.records[first:]
	start, end := members[0].start, uint32(len(b.data))
	for _, r := range members {
		b.data = little.AppendUint32(b.data, r.start-start)
	}
	b.data = little.AppendUint32(b.data, end-start)
	for _, entry := range b.entries {
		b.data = little.AppendUint32(b.data, entry)
	}
	b.data, b.entries = little.AppendUint64(b.data, serial), b.entries[:0]
	for i := range members {
		members[i].groupStart, members[i].groupLength = start, uint32(len(b.data))-start
	}
}
