package extract

import (
	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
)

// site is a write row with its values.
type site struct {
	row     *logictable.Row
	machine *machine
	block   *block
	values  []*compute.Node
	// piped runs the views that read what the row writes.
	piped *machine
	// target counts the rows of any other write.
	target *viewTally
	// fan is set if the row is an EACH, and no write.
	fan *fan
	// woven is the delivery that has the site at index, if that is woven.
	woven *delivery
	index int
}

func (m *machine) bindSite(s *step) {
	row, g := s.row, m.graph
	s.site = &site{row: row, machine: m, block: s.block}
	for _, e := range row.Write.Values {
		s.site.values = append(s.site.values, g.Node(e))
	}
	if row.Write.Pipe == nil {
		s.site.target = m.worker.tally.of(row.Write.To)
		m.sites, m.exits = append(m.sites, s.site), append(m.exits, s.site)
		return
	}
	for i, node := range s.site.values {
		s.site.values[i] = g.Uncoded(node)
	}
	s.site.piped = m.worker.newMachineIn(row.Write.Pipe, m.within, false)
	m.pipes = append(m.pipes, s.site)
	m.sites = append(m.sites, s.site.piped.sites...)
	m.fans, m.exits = append(m.fans, s.site.piped.fans...), append(m.exits, s.site.piped.exits...)
}

// selected returns the records that reached the row in this batch, or nil.
func (s *site) selected() *vector.Mask {
	if !s.block.reached || s.machine.batch != *s.machine.clock {
		return nil
	}
	return s.block.rows
}

// schema describes the site's values, as spans rather than codes.
func (s *site) schema() (schema vector.Schema) {
	for _, node := range s.values {
		schema = append(schema, vector.Column{Type: node.Column.Type})
	}
	return schema
}

// vectors returns the site's values as a schema wants them.
func (s *site) vectors(schema vector.Schema) []*vector.Vector {
	vectors := make([]*vector.Vector, len(s.values))
	for i := range s.values {
		if schema[i].Dictionary == nil {
			s.values[i] = s.machine.graph.Uncoded(s.values[i])
		}
		vectors[i] = s.values[i].Vector
	}
	return vectors
}

// eachSite visits every write row, those of piped machines included.
func (m *machine) eachSite(visit func(*site)) {
	for _, s := range m.sites {
		if s.machine == m {
			visit(s)
		}
	}
	for _, s := range m.pipes {
		visit(s)
		s.piped.eachSite(visit)
	}
	for _, f := range m.fans {
		if f.outer == m {
			f.inner.eachSite(visit)
		}
	}
}
