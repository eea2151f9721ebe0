package compute

import (
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// trialPeriod is how often, in batches, nodes do only what is asked of them and so learn how much that is.
const trialPeriod = 64

// Begin starts a batch with these rows.
func (g *Graph) Begin(live *vector.Mask) {
	if g.trial {
		g.chooseEager()
	}
	for _, n := range g.faulted {
		n.faults = n.faults[:0]
	}
	g.batch++
	g.live = *live
	g.faulted, g.tainted = g.faulted[:0], false
	g.trial = g.batch%trialPeriod == 2
}

// chooseEager follows a trial. Whole batches need no row lists and spare the runs that top a
// node up, so they are cheaper if over half the rows were needed, or a quarter in several runs.
func (g *Graph) chooseEager() {
	rows := g.live.Count()
	for _, n := range g.nodes {
		needed := n.done.Count()
		n.OnDemand = n.OnDemand || slices.ContainsFunc(n.Args, func(arg *Node) bool { return arg.OnDemand })
		n.eager = !n.OnDemand && n.batch == g.batch && (2*needed > rows || n.runs > 1 && 4*needed > rows)
	}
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
	n.done.Add(&n.pending)
	if n.done == g.live {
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
		n.loose = vector.Mask{}
	}
	if n.exact != nil {
		n.exact.held = vector.Mask{}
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
