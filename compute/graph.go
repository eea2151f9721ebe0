// Package compute evaluates expressions over a batch of rows, for both the extract and the format phase.
//
// The caller builds a [Graph] for each thread. [Graph.Node] makes one [Node] for each expression, and a bind function
// (see binder) gives the node its result vector and its Run. Nodes of constants are folded. The caller supplies the
// leaves, such as inputs and lookups, through Options.Leaf. Then, for each batch:
//
//  1. [Graph.Begin] starts the batch.
//  2. [Node.Need] evaluates a node, after its arguments, for the rows asked for. No row is evaluated twice. AND, OR and
//     choices short-circuit. A node that many rows needed in the last profiled batch is eager: its first Need
//     evaluates the whole batch (batch.go).
//  3. An eager node may meet bad data that no view would have read, so a node only records its faults. [Node.Use]
//     marks the rows in which a value was used, and [Graph.Faults] returns the faults in those rows (faults.go).
//
// Numbers are scaled integers: narrow (64 bits) where they fit, and otherwise wide (128). Fractions and larger results
// are deferred, and computed exactly when they are read (numbers.go). Text is either spans of bytes or codes in a
// dictionary. Where it can, a test or function of coded text runs once for each dictionary entry, not for each row.
package compute

import (
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Options configure a Graph.
type Options struct {
	// Leaf sets up the nodes whose values come from outside the graph, such as
	// inputs, columns and lookups. It gives them a Vector, or a Run, or both.
	Leaf func(*Node)
	// PassEmpty makes arithmetic on an empty value empty, without a fault.
	PassEmpty bool
	// Shared lets the graphs of several threads use the same dictionaries.
	Shared *Shared
}

// Graph holds the nodes of a set of expressions. It belongs to one thread.
type Graph struct {
	options Options
	byExpr  map[*views.Expr]*Node
	// nodes is in topological order: every argument comes before its users.
	nodes []*Node

	// batch counts batches from 1, and live is the rows of this one.
	batch uint64
	live  vector.Mask
	// profiling is set for a batch in which no node is eager. See profilePeriod.
	profiling bool
	// faulted lists the nodes that have faults in this batch.
	faulted []*Node
	// taintKnown is set once taint has run, until the next Begin or Faults.
	taintKnown bool

	lister vector.Lister
	// marks is scratch space for a kernel's result, which would otherwise escape to the heap.
	marks vector.Mask
	// prefixes is scratch space for the two sides of a text comparison.
	prefixes *[2][vector.Size]int64
	// transposers has one entry for each input that fields are sliced from.
	transposers map[*Node]*transposer
	lengths     map[int]*[vector.Size]uint32
}

// Node is the value of an expression in the current batch.
type Node struct {
	Expr   *views.Expr
	Column vector.Column
	// Vector holds the values of the rows that were needed. For a condition, Holds has the rows in which it is true. A
	// fraction sets only Vector.Empty: read its value with Number.
	Vector *vector.Vector
	Holds  vector.Mask
	Args   []*Node
	// Run evaluates some rows, once the arguments have been evaluated. It is nil for a constant, and for a leaf whose
	// vector the caller fills.
	Run func(rows *vector.Mask)
	// Constant says that every row of every batch has the same value.
	Constant bool
	// OnDemand keeps the node, and every node that depends on it, from becoming eager.
	OnDemand bool

	graph *Graph
	// lazy is set if Run calls Need on the arguments itself, so that it can short-circuit.
	lazy bool
	// borrowed is set if Vector.Len is shared with other nodes, so that this node must not write to it.
	borrowed bool
	// batch is the number of the batch that done refers to, and complete that of the last batch evaluated in full.
	batch, complete uint64
	// done is the rows evaluated so far, and pending those of the current call of Run. runs counts the calls in this
	// batch.
	done, pending vector.Mask
	runs          int
	// eager nodes are evaluated for the whole batch as soon as any row is needed.
	eager bool

	numbers
	faults []Fault
	// used is the rows in which the value was used. It is tracked only if the node is tainted: it has a fault, or
	// depends on a node that has.
	used    *vector.Mask
	tainted bool
}

// NewGraph returns a graph with no nodes yet.
func NewGraph(options Options) *Graph {
	if options.Shared == nil {
		options.Shared = new(Shared)
	}
	return &Graph{options: options, byExpr: map[*views.Expr]*Node{}, transposers: map[*Node]*transposer{}, lengths: map[int]*[vector.Size]uint32{}}
}

// Node returns the node of an expression. All nodes are made before the first batch.
func (g *Graph) Node(e *views.Expr) *Node {
	if n := g.byExpr[e]; n != nil {
		return n
	}
	n := &Node{Expr: e, Column: vector.Column{Type: e.Type}, graph: g}
	if comparesWithConstant(e) {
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

// binder returns the function that sets up the Vector and Run of an operation's node, or nil for a leaf.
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
		return bindAndOr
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

// fold makes a node constant if all its arguments are, unless evaluating it gives a fault.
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
