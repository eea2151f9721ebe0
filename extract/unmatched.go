package extract

import (
	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/vector"
)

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
			if !matched.has(at.position(row)) {
				n.Holds.Set(row)
			}
		}
	}
}
