package extract

import "github.com/onepass/onepass/logictable"

// positions is a set of reference records: a bit for each, by partition.
type positions [][]uint64

func (p positions) has(position logictable.Position) bool {
	partition, record := position.Split()
	return partition < len(p) && record/64 < int64(len(p[partition])) && p[partition][record/64]>>(record%64)&1 != 0
}

func (p positions) with(position logictable.Position) positions {
	partition, record := position.Split()
	p = p.grown(partition, int(record/64)+1)
	p[partition][record/64] |= 1 << (record % 64)
	return p
}

func (p positions) union(other positions) positions {
	for partition, words := range other {
		p = p.grown(partition, len(words))
		for i, word := range words {
			p[partition][i] |= word
		}
	}
	return p
}

// grown returns the set with room for so many words of a partition.
func (p positions) grown(partition, words int) positions {
	for len(p) <= partition {
		p = append(p, nil)
	}
	for len(p[partition]) < words {
		p[partition] = append(p[partition], 0)
	}
	return p
}
