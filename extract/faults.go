package extract

import (
	"github.com/onepass/onepass/internal/compute"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
)

// fault is a fault in a value that some row used.
type fault struct {
	compute.Fault
	machine *machine
}

// faults appends those of this batch, causes before their effects.
func (m *machine) faults(all []fault) []fault {
	if m.graph.Faulty() {
		for _, b := range m.visited {
			for _, s := range b.steps {
				for _, node := range s.nodes() {
					node.Use(&b.rows)
				}
			}
		}
		all = m.usedFaults(all)
	}
	for _, s := range m.pipes {
		if s.selected() != nil {
			all = s.piped.faults(all)
		}
	}
	return all
}

// usedFaults appends the faults in the values that have been used since it was last called.
func (m *machine) usedFaults(all []fault) []fault {
	for _, f := range m.graph.Faults() {
		all = append(all, fault{f, m})
	}
	return all
}

// nodes returns the values that a row uses.
func (s *step) nodes() []*compute.Node {
	switch {
	case s.site != nil:
		return s.site.values
	case s.node == nil || s.effect == logictable.Reuses:
		return nil
	}
	return []*compute.Node{s.node}
}

// unreadable reports whether the fault is in a record's own bytes, and so is one that --max-rejects
// allows for. A missing rate or a division by zero is not: leaving the record out would only hide it.
func (f *fault) unreadable() bool {
	switch f.Node.Expr.Op {
	case views.OpSlice, views.OpDecode, views.OpApply:
		return true
	case views.OpCarry:
		return true // it goes with the unreadable record that may be its header
	case views.OpFault:
		return f.Node.Expr.Name != "" // a field with an impossible value, such as a table's count
	}
	return false
}
