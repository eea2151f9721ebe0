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
	"fmt"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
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

// Shared holds what is worked out from dictionaries before the first batch. The
// graphs that share it are built one after another.
type Shared struct{ tables map[sharedKey]any }

type sharedKey struct {
	expr *views.Expr
	use  string
}

// share returns what build made for this expression and use, the first time that it was asked.
func share[T any](g *Graph, e *views.Expr, use string, build func() T) T {
	shared, key := g.options.Shared, sharedKey{e, use}
	if shared.tables == nil {
		shared.tables = map[sharedKey]any{}
	}
	if _, ok := shared.tables[key]; !ok {
		shared.tables[key] = build()
	}
	return shared.tables[key].(T)
}

// Graph is the nodes of some expressions.
type Graph struct {
	options Options
	byExpr  map[*views.Expr]*Node
	// nodes has every argument before its users.
	nodes []*Node

	batch   uint64
	live    vector.Mask
	trial   bool
	faulted []*Node
	marked  bool

	lister vector.Lister
	// marks is room for a kernel's answers, which would otherwise escape.
	marks vector.Mask
	// prefixes is room for the two sides of a comparison of text.
	prefixes *[2][vector.Size]int64
	// cutters holds one for each input that fields are cut from.
	cutters map[*Node]*cutter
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

	graph *Graph
	// lazy nodes ask their arguments themselves, for fewer rows than they were asked for.
	lazy bool
	// borrowed text has the Len of an argument, which is not the node's to change.
	borrowed bool
	// batch is the one that done refers to, and complete the last that needs no more work.
	batch, complete uint64
	done, pending   vector.Mask
	runs            int
	eager           bool

	numbers
	faults  []Fault
	used    vector.Mask
	tainted bool
}

// NewGraph returns a graph with no nodes yet.
func NewGraph(options Options) *Graph {
	if options.Shared == nil {
		options.Shared = new(Shared)
	}
	return &Graph{options: options, byExpr: map[*views.Expr]*Node{}, cutters: map[*Node]*cutter{}}
}

// Node returns the node of an expression. All nodes are made before the first batch.
func (g *Graph) Node(e *views.Expr) *Node {
	if n := g.byExpr[e]; n != nil {
		return n
	}
	n := &Node{Expr: e, Column: vector.Column{Type: e.Type}, graph: g}
	if bind := binder(e.Op); bind != nil {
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
	case views.OpRegrain:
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
		if n.Need(&all); len(n.faults) > 0 {
			return
		}
	}
	n.Constant, n.Run = true, nil
}

// trialPeriod is how often, in batches, nodes do only what is asked of them and so learn how much that is.
const trialPeriod = 64

// Begin starts a batch with these rows.
func (g *Graph) Begin(live *vector.Mask) {
	if g.trial {
		rows := g.live.Count()
		for _, n := range g.nodes {
			// Whole batches need no row lists, and spare the calls that top up.
			share := 4 * n.done.Count()
			n.eager = n.batch == g.batch && (share > 2*rows || n.runs > 1 && share > rows)
		}
	}
	for _, n := range g.faulted {
		n.faults = n.faults[:0]
	}
	g.batch++
	g.live, g.faulted, g.marked = *live, g.faulted[:0], false
	g.trial = g.batch%trialPeriod == 2
}

// Need makes sure that the node has its value for these rows.
func (n *Node) Need(rows *vector.Mask) {
	if n.Run != nil && n.complete != n.graph.batch {
		n.compute(rows)
	}
}

// Anticipate works the node out now, if it is going to be for the whole batch anyway.
func (n *Node) Anticipate() {
	if g := n.graph; n.eager && !g.trial && n.batch != g.batch {
		n.compute(&g.live)
	}
}

func (n *Node) compute(rows *vector.Mask) {
	g := n.graph
	if n.batch != g.batch {
		n.reset()
		// Working out the whole batch takes no note of rows, but a trial needs one.
		if (n.eager || rows == &g.live) && !g.trial {
			n.run(&g.live)
			n.complete = g.batch
			return
		}
		n.done = vector.Mask{}
	}
	if n.done.Covers(rows) {
		return
	}
	n.pending = rows.Without(&n.done) // a field, so that the indirect call makes nothing escape
	n.run(&n.pending)
	if n.done.Add(&n.pending); n.done == g.live {
		n.complete = g.batch
	}
}

// reset touches only what the node uses, since little of it is still in the cache.
func (n *Node) reset() {
	n.batch, n.runs = n.graph.batch, 0
	if n.Column.Kind == value.KindCondition {
		n.Holds = vector.Mask{}
	}
	if n.exactly != nil {
		n.loose, n.held = vector.Mask{}, vector.Mask{}
	}
	n.Vector.Reset()
}

func (n *Node) run(rows *vector.Mask) {
	if !n.lazy {
		for _, arg := range n.Args {
			arg.Need(rows)
		}
	}
	n.Run(rows)
	n.runs++
}

// Rows lists a set of rows. The list is valid until the graph works out another node.
func (g *Graph) Rows(rows *vector.Mask) vector.Rows { return g.lister.Rows(rows) }

// derived returns the node of an expression that a kernel makes for its own
// use. The expression is the same in every graph, so it can key shared tables.
func (g *Graph) derived(from *Node, use string, build func() *views.Expr) *Node {
	return g.Node(share(g, from.Expr, use, build))
}

// Convert returns a node with n's values at the scale, or in the charset, of t.
func (g *Graph) Convert(n *Node, t value.Type) *Node {
	switch from := n.Column.Type; {
	case from.Kind == value.KindNumber && t.Kind == value.KindNumber && t.Scale > from.Scale:
		return g.derived(n, fmt.Sprint("scale ", t.Scale), func() *views.Expr {
			one := views.Number(value.Pow10(t.Scale-from.Scale), t.Scale-from.Scale)
			return views.Arithmetic(views.OpMultiply, n.Expr, one, value.Exact).Faulting(views.Ignore)
		})
	case from.Kind == value.KindText && t.Charset != from.Charset:
		return g.derived(n, "charset "+string(t.Charset), func() *views.Expr {
			e := *n.Expr
			e.Type = from // a leaf may have learnt its charset only now
			recoded := views.Recode(&e, t.Charset)
			recoded.Args[0] = n.Expr
			return recoded
		})
	}
	return n
}

// Uncoded returns a node with n's text as spans rather than codes.
func (g *Graph) Uncoded(n *Node) *Node {
	if n.Column.Dictionary == nil {
		return n
	}
	return g.derived(n, "spans", func() *views.Expr { return views.Retype(n.Expr, n.Column.Type) })
}
