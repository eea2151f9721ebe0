package compute

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// bindConstant fills every row, so that any kernel can take a constant. The vector is then read-only, and all threads
// share it.
func bindConstant(n *Node) {
	n.Vector = share(n.graph, n.Expr, "constant", func() *vector.Vector { return constantVector(n.Expr) })
	if n.Column.Kind == value.KindCondition && !n.Expr.Int.IsZero() {
		n.Holds = vector.FirstMask(vector.Size)
	}
}

func constantVector(e *views.Expr) *vector.Vector {
	v := vector.New(vector.Column{Type: e.Type})
	switch {
	case e.Type.Kind == value.KindCondition:
	case e.Type.Spanned():
		v.SetBytes(0, e.Text)
		v.Fixed = len(e.Text)
		fill(v.Len, v.Len[0])
	default:
		v.SetInt(0, e.Int)
		fill(v.Low, v.Low[0])
		if v.Form == vector.Wide {
			fill(v.High, v.High[0])
		}
	}
	if e.Op == views.OpEmpty {
		v.Empty = vector.FirstMask(vector.Size)
	}
	return v
}

func fill[T any](array *[vector.Size]T, with T) {
	for i := range array {
		array[i] = with
	}
}
