package compute

import (
	"fmt"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// derived returns the node of a helper expression that a bind function adds. Every graph gets the same *Expr, so it can
// be a key in Shared.
func (g *Graph) derived(from *Node, use string, build func() *views.Expr) *Node {
	return g.Node(share(g, from.Expr, use, build))
}

// Convert returns a node with n's values at the scale, or in the charset, of t.
func (g *Graph) Convert(n *Node, t value.Type) *Node {
	switch from := n.Column.Type; {
	case from.Kind == value.KindNumber && t.Kind == value.KindNumber && t.Scale > from.Scale:
		return g.derived(n, fmt.Sprint("scale ", t.Scale), func() *views.Expr {
			// Multiplying by 1.00 adds decimals, and outgrows 64 or 128 bits as any product does.
			one := views.Number(value.Pow10(t.Scale-from.Scale), t.Scale-from.Scale)
			return views.Arithmetic(views.OpMultiply, n.Expr, one, value.Exact).Faulting(views.Ignore)
		})
	case from.Kind == value.KindText && t.Charset != from.Charset:
		return g.derived(n, "charset "+string(t.Charset), func() *views.Expr {
			e := *n.Expr
			e.Type = from // a leaf's charset may differ from its expression's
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

// bindRetype gives the argument's vector another type, and its text as spans.
func bindRetype(n *Node) {
	if n.Column.Kind == value.KindBytes { // a leaf's charset may differ from its expression's
		n.Args[0] = n.graph.Convert(n.Args[0], n.Expr.Args[0].Type)
	}
	x := n.Args[0]
	if n.Column.Kind == value.KindText && x.Column.Kind == value.KindText {
		n.Column.Charset = x.Column.Charset
	}
	n.Vector, n.borrowed = new(vector.Vector), true
	room := new(vector.Vector)
	n.Run = func(rows *vector.Mask) { *n.Vector = *x.Vector.Spans(n.graph.Rows(rows), room) }
}
