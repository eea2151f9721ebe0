package commonkey

import "encoding/binary"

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
