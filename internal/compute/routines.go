package compute

import (
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// bindApply runs a routine that a reader has prepared. One that is a test gives 1 or 0.
func bindApply(n *Node) {
	g, routine := n.graph, n.Expr.Routine.New()
	args := make([]*vector.Vector, len(n.Args))
	for i := range n.Args {
		n.Args[i] = g.Uncoded(n.Args[i])
		args[i] = n.Args[i].Vector
	}
	n.Vector = vector.New(n.Column)
	var found Fault // the rows with the latest reason
	fault := func(row int, reason string) {
		if reason != found.Reason {
			n.fault(found)
			found = Fault{Reason: reason}
		}
		found.Rows.Set(row)
	}
	n.Run = func(rows *vector.Mask) {
		routine(n.Vector, args, g.Rows(rows), fault)
		if found.Reason != "" {
			n.fault(found)
			found = Fault{}
		}
		if n.Column.Kind == value.KindCondition {
			holds := n.graph.compareWith(n.Vector.Low, views.NotEqual, 0, rows)
			holds.Keep(rows)
			n.Holds.Add(&holds)
		}
	}
}
