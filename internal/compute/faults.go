package compute

import (
	"slices"

	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// The reasons that callers tell apart.
const (
	DividedByZero = "division by zero"
	EmptyOperand  = "the value is empty, and arithmetic needs a number: give the field a `default`, or test it first"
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

// fault notes that the node's value is faulty in some rows, and applies its policy.
func (n *Node) fault(f Fault) {
	if !f.Rows.Any() {
		return
	}
	if f.Node, f.Policy = n, n.Expr.OnFault; n.Expr.Stops(f.Reason) {
		f.Policy = views.Fail
	}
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
		if old := &n.faults[i]; old.Reason == f.Reason && old.Blame == f.Blame {
			old.Rows.Add(&f.Rows)
			return
		}
	}
	n.faults = append(n.faults, f)
}

// Refuse lets a leaf's Run note a fault.
func (n *Node) Refuse(rows *vector.Mask, reason string) { n.fault(Fault{Rows: *rows, Reason: reason}) }

// setEmpty makes rows empty, with the zero that an empty row holds.
func (n *Node) setEmpty(rows *vector.Mask) {
	if !rows.Any() {
		return
	}
	v := n.Vector
	v.Empty.Add(rows)
	switch {
	case v.Low != nil:
		for row := range rows.All() {
			v.Low[row] = 0
			if v.Form == vector.Wide {
				v.High[row] = 0
			}
		}
	case v.Len != nil && !n.borrowed:
		v.Fixed = 0
		for row := range rows.All() {
			v.Len[row] = 0
		}
	}
}

// passEmpty makes those of the rows empty in which an argument is.
func (n *Node) passEmpty(rows *vector.Mask) {
	for _, arg := range n.Args {
		if arg.Vector.Empty.Any() {
			empty := rows.And(&arg.Vector.Empty)
			n.setEmpty(&empty)
		}
	}
}

// Faulty reports whether any node has noted a fault in this batch. If not, Use
// and Faults can be skipped.
func (g *Graph) Faulty() bool { return len(g.faulted) > 0 }

// Use says that the node's value mattered in these rows, after it was needed for them.
func (n *Node) Use(rows *vector.Mask) {
	if g := n.graph; !g.marked {
		g.marked = true
		for _, m := range g.nodes {
			if m.tainted = len(m.faults) > 0 || slices.ContainsFunc(m.Args, func(a *Node) bool { return a.tainted }); m.tainted {
				m.used = vector.Mask{}
			}
		}
	}
	if n.tainted {
		n.used.Add(rows)
	}
}

// Faults returns the faults in values that were used since the last call,
// directly or not. Causes come before their effects.
func (g *Graph) Faults() []Fault {
	if !g.marked {
		return nil
	}
	g.marked = false
	var faults []Fault
	for _, n := range slices.Backward(g.nodes) {
		if !n.tainted || !n.used.Any() {
			continue
		}
		for i, arg := range n.Args {
			if arg.tainted {
				rows := n.argumentRows(i, &n.used)
				arg.used.Add(&rows)
			}
		}
		for _, f := range slices.Backward(n.faults) {
			if f.Rows.Keep(&n.used); f.Rows.Any() {
				faults = append(faults, f)
			}
		}
	}
	slices.Reverse(faults)
	return faults
}

// argumentRows returns those of the rows in which the node looks at its i-th argument.
func (n *Node) argumentRows(i int, rows *vector.Mask) vector.Mask {
	switch {
	case !n.lazy || i == 0:
		return *rows
	case n.Expr.Op == views.OpOr, n.Expr.Op == views.OpChoose && i == 2:
		return rows.Without(&n.Args[0].Holds)
	}
	return rows.And(&n.Args[0].Holds)
}

// Guard makes a leaf depend on a condition, and on other nodes only where that
// holds. Its Run needs them itself.
func (n *Node) Guard(condition *Node, others ...*Node) {
	n.lazy, n.Args = true, append([]*Node{condition}, others...)
}

func bindFault(n *Node) {
	n.Vector = vector.New(n.Column)
	n.Run = func(rows *vector.Mask) {
		for row := range rows.All() {
			n.Vector.CopyRow(row, n.Args[0].Vector, row)
		}
		n.fault(Fault{Rows: *rows, Reason: string(n.Expr.Text)})
	}
}
