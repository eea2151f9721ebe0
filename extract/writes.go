package extract

import (
	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
)

// writePoint is a write row of the logic table, with the nodes of its values. An EACH row has one too, to hold its selection.
type writePoint struct {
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
	// mixed is the write's delivery if that is one of the job's mixed ones. index is the write's place in it.
	mixed *delivery
	index int
}

func (m *machine) bindWrite(s *step) {
	row, g := s.row, m.graph
	s.write = &writePoint{row: row, machine: m, block: s.block}
	for _, e := range row.Write.Values {
		s.write.values = append(s.write.values, g.Node(e))
	}
	if row.Write.Pipe == nil {
		s.write.target = m.worker.tally.of(row.Write.To)
		m.writes, m.writesAndFans = append(m.writes, s.write), append(m.writesAndFans, s.write)
		return
	}
	for i, node := range s.write.values {
		s.write.values[i] = g.Uncoded(node)
	}
	s.write.piped = m.worker.newMachineIn(row.Write.Pipe, m.within, false)
	m.pipes = append(m.pipes, s.write)
	m.writes = append(m.writes, s.write.piped.writes...)
	m.fans, m.writesAndFans = append(m.fans, s.write.piped.fans...), append(m.writesAndFans, s.write.piped.writesAndFans...)
}

// selected returns the records that reached the row in this batch, or nil.
func (s *writePoint) selected() *vector.Mask {
	if !s.block.reached || s.machine.batch != *s.machine.clock {
		return nil
	}
	return s.block.rows
}

// schema describes the write's values, as spans rather than codes.
func (s *writePoint) schema() (schema vector.Schema) {
	for _, node := range s.values {
		schema = append(schema, vector.Column{Type: node.Column.Type})
	}
	return schema
}

// vectors returns the write's values, coded or not as a schema says.
func (s *writePoint) vectors(schema vector.Schema) []*vector.Vector {
	vectors := make([]*vector.Vector, len(s.values))
	for i := range s.values {
		if schema[i].Dictionary == nil {
			s.values[i] = s.machine.graph.Uncoded(s.values[i])
		}
		vectors[i] = s.values[i].Vector
	}
	return vectors
}

// eachWrite visits every write row, those of piped machines included.
func (m *machine) eachWrite(visit func(*writePoint)) {
	for _, s := range m.writes {
		if s.machine == m {
			visit(s)
		}
	}
	for _, s := range m.pipes {
		visit(s)
		s.piped.eachWrite(visit)
	}
	for _, f := range m.fans {
		if f.outer == m {
			f.inner.eachWrite(visit)
		}
	}
}
