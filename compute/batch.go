package compute

import (
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// profilePeriod is how often, in batches, the graph profiles one. In that batch each node evaluates only the rows asked
// for, so that chooseEager can count them.
const profilePeriod = 64

// Begin starts a batch with these rows.
func (g *Graph) Begin(live *vector.Mask) {
	if g.profiling {
		g.chooseEager()
	}
	for _, n := range g.faulted {
		n.faults = n.faults[:0]
	}
	g.batch++
	g.live = *live
	g.faulted, g.taintKnown = g.faulted[:0], false
	g.profiling = g.batch%profilePeriod == 2
}

// chooseEager picks the eager nodes after a profiled batch. Evaluating a whole batch takes one call and no list of
// rows, so it is cheaper if over half the rows were needed, or over a quarter in several calls.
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

// Anticipate evaluates an eager node now, ahead of its first Need, as when its data is in the cache.
func (n *Node) Anticipate() {
	if g := n.graph; n.eager && !g.profiling && n.batch != g.batch {
		n.compute(&g.live)
	}
}

func (n *Node) compute(rows *vector.Mask) {
	g := n.graph
	if n.batch != g.batch {
		n.reset()
		// This shortcut does not update done, which profiling needs.
		if (n.eager || rows == &g.live) && !g.profiling {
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

// reset clears the node for a new batch. It touches only the fields in use, since few are still in the cache.
func (n *Node) reset() {
	n.batch, n.runs = n.graph.batch, 0
	if n.Column.Kind == value.KindCondition {
		n.Holds = vector.Mask{}
	}
	if n.computeExact != nil {
		n.deferred = vector.Mask{}
	}
	if n.exactCache != nil {
		n.exactCache.held = vector.Mask{}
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

// Rows lists the rows of a mask. The list is valid until the graph evaluates another node.
func (g *Graph) Rows(rows *vector.Mask) vector.Rows { return g.lister.Rows(rows) }
