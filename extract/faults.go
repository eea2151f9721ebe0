package extract

import (
	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// fault is a fault in a value that some row used.
type fault struct {
	compute.Fault
	machine *machine
}

// faults appends the faults of this batch, causes before their effects.
func (m *machine) faults(all []fault) []fault {
	if m.graph.Faulty() {
		for _, b := range m.visited {
			for _, s := range b.steps {
				for _, node := range s.nodes() {
					node.Use(b.rows)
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

// failing returns the rows with a fatal fault: one of those given, or one that a check of the machine's fans has found.
func (m *machine) failing(faults []fault) (rows vector.Mask) {
	for i := range faults {
		if faults[i].Policy == views.Fail {
			rows.Add(&faults[i].Rows)
		}
	}
	for _, f := range m.fans {
		if f.write.selected() != nil {
			rows.Add(&f.failed)
		}
	}
	return rows
}

// cause is why a record is rejected.
type cause struct {
	err        *control.DataError
	unreadable bool
}

// cause explains one of the failing rows. A fault in the record's own bytes comes before any other.
func (m *machine) cause(faults []fault, row int) cause {
	first := firstCause(faults, row)
	for _, f := range m.fans {
		if f.write.selected() != nil && f.failed.Has(row) && (first.err == nil || !first.unreadable && f.causes[row].unreadable) {
			first = f.causes[row]
		}
	}
	return first
}

// firstCause is cause without the fans. It has no err if the row has none of those faults.
func firstCause(faults []fault, row int) cause {
	var first *fault
	for i := range faults {
		if f := &faults[i]; f.Policy == views.Fail && f.Rows.Has(row) && (first == nil || !first.unreadable() && f.unreadable()) {
			first = f
		}
	}
	switch {
	case first == nil:
		return cause{}
	case first.machine.fan != nil && looksBack(first.Node.Expr):
		return first.machine.fan.inheritedCause(first.Node.Expr, row)
	}
	return cause{first.dataError(row), first.unreadable()}
}

// nodes returns the values that a row uses.
func (s *step) nodes() []*compute.Node {
	switch {
	case s.write != nil:
		return s.write.values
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
		return answerIn(f.Node) == nil
	case views.OpCarry:
		return true // it goes with the unreadable record that may be its header
	case views.OpFault:
		return f.Node.Expr.Name != "" // a field with an impossible value, such as a table's count
	}
	return false
}
