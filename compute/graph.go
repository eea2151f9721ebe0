// Package compute evaluates expressions over a batch of rows, for the extract
// and the format phase alike.
//
// Each expression is one Node, worked out at most once a batch for the rows
// that someone needs. A node that most rows need is worked out for all of them
// at once, so it may meet bytes that no view would have read: faults are
// therefore only noted as they arise, and count once Use says that the value mattered.
//
// A Graph belongs to one thread.
package compute

import (
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Options say how a graph fits into its phase.
type Options struct {
	// Leaf sets up the nodes whose values come from outside the graph, such as
	// inputs, columns and lookups. It gives them a Vector, or a Run, or both.
	Leaf func(*Node)
	// PassEmpty makes arithmetic on an empty value empty, without a fault.
	PassEmpty bool
	// Shared lets the graphs of several threads use the same dictionaries.
	Shared *Shared
}

// Graph is the nodes of some expressions.
type Graph struct {
	options Options
	byExpr  map[*views.Expr]*Node
	// nodes has every argument before its users.
	nodes []*Node

	// batch counts batches from 1, and live is the rows of this one.
	batch uint64
	live  vector.Mask
	// trial is set for a batch in which no node is eager. See trialPeriod.
	trial bool
	// faulted are the nodes with faults in this batch, and tainted says that taint has run since the last Faults.
	faulted []*Node
	tainted bool

	lister vector.Lister
	// marks is room for a kernel's answers, which would otherwise escape.
	marks vector.Mask
	// prefixes is room for the two sides of a comparison of text.
	prefixes *[2][vector.Size]int64
	// cutters holds one for each input that fields are cut from.
	cutters map[*Node]*cutter
	lengths map[int]*[vector.Size]uint32
}

// Node is the value of an expression in the current batch.
type Node struct {
	Expr   *views.Expr
	Column vector.Column
	// Vector holds a value, and Holds a condition, for the rows that were needed.
	// A fraction has only Vector.Empty; Number reads it.
	Vector *vector.Vector
	Holds  vector.Mask
	Args   []*Node
	// Run works out some rows, after the arguments have been. It is nil if the
	// owner fills the vector.
	Run func(rows *vector.Mask)
	// Constant says that every row of every batch has the same value.
	Constant bool
	// OnDemand keeps the node, and every node that rests on it, from being worked out for rows that nobody needs.
	OnDemand bool

	graph *Graph
	// lazy nodes ask their arguments themselves, for fewer rows than they were asked for.
	lazy bool
	// borrowed text has the Len of an argument, which is not the node's to change.
	borrowed bool
	// batch is the one that done refers to, and complete the last that needs no more work.
	batch, complete uint64
	// done is the rows worked out so far, in so many runs, and pending those of the current run.
	done, pending vector.Mask
	runs          int
	// eager nodes are worked out for the whole batch as soon as any row is needed.
	eager bool

	numbers
	faults []Fault
	// used is the rows in which the value mattered. It is kept only while the node is tainted by a fault.
	used    *vector.Mask
	tainted bool
}

// NewGraph returns a graph with no nodes yet.
func NewGraph(options Options) *Graph {
	if options.Shared == nil {
		options.Shared = new(Shared)
	}
	return &Graph{options: options, byExpr: map[*views.Expr]*Node{}, cutters: map[*Node]*cutter{}, lengths: map[int]*[vector.Size]uint32{}}
}

// Node returns the node of an expression. All nodes are made before the first batch.
func (g *Graph) Node(e *views.Expr) *Node {
	if n := g.byExpr[e]; n != nil {
		return n
	}
	n := &Node{Expr: e, Column: vector.Column{Type: e.Type}, graph: g}
	if isThreshold(e) {
		n.Args = []*Node{g.Node(e.Args[0])}
		n.bindTest(againstConstant(n.Args[0], e.Relation, e.Args[1].Type, int64(e.Args[1].Int.Low)))
		g.fold(n)
	} else if bind := binder(e.Op); bind != nil {
		for _, arg := range e.Args {
			n.Args = append(n.Args, g.Node(arg))
		}
		bind(n)
		g.fold(n)
	} else {
		g.options.Leaf(n)
	}
	if n.Vector == nil {
		n.Vector = new(vector.Vector)
	}
	g.byExpr[e] = n
	g.nodes = append(g.nodes, n)
	return n
}

func binder(op views.Op) func(*Node) {
	switch op {
	case views.OpConstant, views.OpEmpty:
		return bindConstant
	case views.OpAdd, views.OpSubtract, views.OpMultiply, views.OpDivide:
		return bindArithmetic
	case views.OpAbs:
		return bindAbs
	case views.OpRound:
		return bindRound
	case views.OpCompare:
		return bindCompare
	case views.OpContains, views.OpBeginsWith, views.OpEndsWith:
		return bindMatch
	case views.OpIsFilled:
		return bindIsFilled
	case views.OpIsNumeric:
		return bindIsNumeric
	case views.OpIsEmpty:
		return bindIsEmpty
	case views.OpAnd, views.OpOr:
		return bindJunction
	case views.OpNot:
		return bindNot
	case views.OpChoose:
		return bindChoose
	case views.OpSubstring, views.OpRight:
		return bindSubstring
	case views.OpPad:
		return bindPad
	case views.OpConcat:
		return bindConcat
	case views.OpRecode:
		return bindRecode
	case views.OpRegrain, views.OpLastDay:
		return bindRegrain
	case views.OpRetype:
		return bindRetype
	case views.OpSpan:
		return bindSpan
	case views.OpSlice:
		return bindSlice
	case views.OpDecode:
		return bindDecode
	case views.OpFault:
		return bindFault
	case views.OpApply:
		return bindApply
	case views.OpCall:
		return bindCall
	case views.OpExtreme:
		return bindExtreme
	}
	return nil
}

// fold works out a node of constants once and for all, unless that is a fault.
func (g *Graph) fold(n *Node) {
	for _, arg := range n.Args {
		if !arg.Constant {
			return
		}
	}
	if n.Vector == nil {
		n.Vector = new(vector.Vector)
	}
	if n.Run != nil {
		all := vector.FirstMask(vector.Size)
		g.Begin(&all)
		n.Need(&all)
		if len(n.faults) > 0 {
			return
		}
	}
	n.Constant, n.Run = true, nil
}
