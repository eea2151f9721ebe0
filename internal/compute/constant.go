package compute

import (
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// bindConstant fills every row, so that no kernel needs a variant for constants.
func bindConstant(n *Node) {
	e, v := n.Expr, vector.New(n.Column)
	n.Vector = v
	switch {
	case e.Type.Kind == value.KindCondition:
		if !e.Int.IsZero() {
			n.Holds = vector.FirstMask(vector.Size)
		}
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
}

func fill[T any](array *[vector.Size]T, with T) {
	for i := range array {
		array[i] = with
	}
}
