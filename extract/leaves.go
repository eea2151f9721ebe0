package extract

import (
	"path/filepath"

	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// bindLeaf binds the operations that reach outside the expression: to the record, its place, or a table.
func (m *machine) bindLeaf(n *compute.Node) {
	if op := n.Expr.Op; m.fan != nil && op != views.OpFound && op != views.OpLookup && op != views.OpColumn && op != views.OpExit {
		m.fan.bindLeaf(n)
		return
	}
	switch n.Expr.Op {
	case views.OpInput:
		m.bindInput(n)
	case views.OpRecordNumber, views.OpPosition:
		m.bindRecordNumber(n)
	case views.OpSourceFile:
		m.bindSourceFile(n)
	case views.OpUnmatched:
		m.bindUnmatched(n)
	case views.OpFound:
		m.bindJoin(n)
	case views.OpExit:
		m.bindCall(n)
	case views.OpLookup:
		m.bindLookup(n)
	default:
		m.bindLookback(n)
	}
}

// bindInput gives the node no Run: whoever feeds the machine fills its vector.
func (m *machine) bindInput(n *compute.Node) {
	index := n.Expr.Input
	for len(m.inputs) <= index {
		m.inputs = append(m.inputs, nil)
	}
	if view := m.set.File.View; view != nil {
		n.Column.Dictionary = m.worker.phase.options.Rows.Schema(view)[index].Dictionary
	}
	if m.inputs[index] == nil {
		m.inputs[index] = vector.Borrower(n.Column)
	}
	n.Vector = m.inputs[index]
}

func (m *machine) bindRecordNumber(n *compute.Node) {
	at := &m.worker.at
	n.Vector = vector.New(n.Column)
	n.Run = func(*vector.Mask) {
		first := at.record
		if n.Expr.Op == views.OpPosition {
			first = int64(at.position(0))
		}
		for row := range at.count {
			n.Vector.Low[row] = first + int64(row)
		}
	}
}

func (m *machine) bindSourceFile(n *compute.Node) {
	v := vector.New(n.Column)
	n.Vector = v
	n.Run = func(rows *vector.Mask) {
		name := filepath.Base(m.worker.at.path)
		start := v.Reserve(len(name))
		copy(v.Data[start:], name)
		for row := range rows.All() {
			v.Start[row], v.Len[row] = uint32(start), uint32(len(name))
		}
	}
}
