package extract

import (
	"github.com/onepass/onepass/internal/compute"
	"github.com/onepass/onepass/internal/vector"
)

// positions is a set of reference records: a bit for each, by partition.
type positions [][]uint64

func (p positions) has(partition int, record int64) bool {
	return partition < len(p) && record/64 < int64(len(p[partition])) && p[partition][record/64]>>(record%64)&1 != 0
}

func (p positions) with(partition int, record int64) positions {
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

// gatherMatched returns the reference records that each tracked lookup found.
func (p *Phase) gatherMatched() map[string]positions {
	matched := map[string]positions{}
	for _, w := range p.workers {
		for compiled, tally := range w.tally.joins {
			matched[compiled.Lookup] = matched[compiled.Lookup].union(tally.matched)
		}
	}
	return matched
}

// bindUnmatched binds the test that a lookup never found the current record of its reference file.
func (m *machine) bindUnmatched(n *compute.Node) {
	at := &m.worker.at
	n.Run = func(rows *vector.Mask) {
		matched := m.worker.phase.matched[n.Expr.Join.Lookup]
		for row := range rows.All() {
			if !matched.has(at.partition, at.record+int64(row)) {
				n.Holds.Set(row)
			}
		}
	}
}
