package compute

import (
	"slices"
	"strings"

	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Fault is something wrong with a node's value in some rows.
type Fault struct {
	Node *Node
	// Blame is the argument whose value is at fault.
	Blame  *Node
	Rows   vector.Mask
	Policy views.Policy
	// Reason is the same for every row, and holds no data.
	Reason string
	// DividedByZero marks a division by zero. The format phase counts it and leaves the value empty, whatever the
	// Policy.
	DividedByZero bool
	// explain, if set, gives a fuller reason for one row.
	explain func(row int) string
}

// Explain says what is wrong in one of the fault's rows.
func (f *Fault) Explain(row int) string {
	if f.explain != nil {
		return f.explain(row)
	}
	return f.Reason
}

// fault records a fault under the policy of the node's expression. It does nothing if the fault has no rows.
func (n *Node) fault(f Fault) {
	if !f.Rows.Any() {
		return
	}
	f.Policy = n.Expr.OnFault
	if n.Expr.Stops(f.Reason) {
		f.Policy = views.Fail
	}
	n.note(&f)
}

// Refuse records a fault from a leaf's Run.
func (n *Node) Refuse(rows *vector.Mask, policy views.Policy, reason string) {
	if rows.Any() {
		n.note(&Fault{Rows: *rows, Policy: policy, Reason: reason})
	}
}

// note applies a fault's policy, and keeps the fault until it is known whether the value is used.
func (n *Node) note(f *Fault) {
	f.Node = n
	if f.Policy == views.Ignore {
		return
	}
	if f.Policy == views.Blank {
		n.setEmpty(&f.Rows)
	}
	if len(n.faults) == 0 {
		n.graph.faulted = append(n.graph.faulted, n)
	}
	for i := range n.faults {
		if old := &n.faults[i]; old.Reason == f.Reason && old.Blame == f.Blame && old.Policy == f.Policy {
			old.Rows.Add(&f.Rows)
			return
		}
	}
	n.faults = append(n.faults, *f)
}

// Faulty reports whether any node has recorded a fault in this batch. If not, Use and Faults can be skipped.
func (g *Graph) Faulty() bool { return len(g.faulted) > 0 }

// Use marks the node's value as used in these rows, so that its faults there count. Call it after Need.
func (n *Node) Use(rows *vector.Mask) {
	if !n.graph.taintKnown {
		n.graph.taint()
	}
	if n.tainted {
		n.used.Add(rows)
	}
}

// taint marks the nodes that have a fault or depend on one. Only those nodes track the rows in which they are used.
func (g *Graph) taint() {
	g.taintKnown = true
	for _, n := range g.nodes {
		n.tainted = len(n.faults) > 0 || slices.ContainsFunc(n.Args, func(arg *Node) bool { return arg.tainted })
		if n.tainted {
			if n.used == nil {
				n.used = new(vector.Mask)
			}
			*n.used = vector.Mask{}
		}
	}
}

// Faults returns the faults in values that were used since the last call,
// directly or not. Causes come before their effects.
func (g *Graph) Faults() []Fault {
	if !g.taintKnown {
		return nil
	}
	g.taintKnown = false
	var faults []Fault
	for _, n := range slices.Backward(g.nodes) {
		if !n.tainted || !n.used.Any() {
			continue
		}
		for i, arg := range n.Args {
			if arg.tainted {
				rows := n.argumentRows(i, n.used)
				arg.used.Add(&rows)
			}
		}
		for _, f := range slices.Backward(n.faults) {
			f.Rows.Keep(n.used)
			if f.Rows.Any() {
				faults = append(faults, f)
			}
		}
	}
	slices.Reverse(faults)
	return faults
}

// Failing returns the rows in which using the value would stop the run or reject the record. Call it after Need, and
// before the batch's first Use. It does not count as a use.
func (n *Node) Failing(rows *vector.Mask) (failing vector.Mask) {
	if !n.graph.Faulty() {
		return failing
	}
	n.Use(rows)
	for _, f := range n.graph.Faults() {
		if f.Policy == views.Fail {
			failing.Add(&f.Rows)
		}
	}
	return failing
}

// argumentRows returns those of the rows in which the node looks at its i-th argument.
func (n *Node) argumentRows(i int, rows *vector.Mask) vector.Mask {
	switch {
	case !n.lazy || i == 0:
		return *rows
	case n.Expr.Op == views.OpOr, i == 2 && (n.Expr.Op == views.OpChoose || n.Expr.Op == views.OpExtreme):
		return rows.Without(&n.Args[0].Holds)
	}
	return rows.And(&n.Args[0].Holds)
}

// Guard makes a leaf depend on a condition, and on the other nodes only in the rows where the condition holds. The
// leaf's Run must call Need on them all.
func (n *Node) Guard(condition *Node, others ...*Node) {
	n.lazy = true
	n.Args = append([]*Node{condition}, others...)
}

// bindFault binds a constant that has a fault in every row.
func bindFault(n *Node) {
	n.Vector = vector.New(n.Column)
	explain := func(row int) string {
		reason := string(n.Expr.Text)
		for _, about := range n.Args[1:] {
			reason = strings.Replace(reason, views.Shown, about.Show(row), 1)
		}
		return reason
	}
	n.Run = func(rows *vector.Mask) {
		for row := range rows.All() {
			n.Vector.CopyRow(row, n.Args[0].Vector, row)
		}
		n.fault(Fault{Rows: *rows, Reason: string(n.Expr.Text), explain: explain})
	}
}
