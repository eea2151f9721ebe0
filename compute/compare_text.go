package compute

import (
	"bytes"
	"cmp"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

func bindCompareText(n *Node) {
	g, relation := n.graph, n.Expr.Relation
	if n.Args[0].Constant || n.Args[0].Column.Dictionary != nil && !n.Args[1].Constant {
		// The side that can be prepared beforehand goes second.
		n.Args = []*Node{n.Args[1], n.Args[0]}
		relation = relation.Mirrored()
	}
	a, b := n.Args[0], n.Args[1]
	order := orderOf(a.Column.Type, b.Column.Type)
	compareEach := func(left *vector.Vector, rows vector.Rows) (holds vector.Mask) {
		for _, row := range rows {
			if relation.Holds(order(left.Bytes(int(row)), b.Vector.Bytes(int(row)))) {
				holds.Set(int(row))
			}
		}
		return holds
	}
	prepared := b.Constant || b.Column.Dictionary != nil
	switch {
	case a.Column.Dictionary != nil && b.Constant:
		n.bindTextTest(compareEach)
	case (relation == views.Equal || relation == views.NotEqual) && (prepared || a.Column.Charset == b.Column.Charset):
		n.bindEquality(relation, order)
	default:
		n.bindTest(func(rows *vector.Mask) vector.Mask { return compareEach(a.Vector, g.Rows(rows)) })
	}
}

// orderOf returns a comparison of two texts, or two runs of bytes, that gives -1, 0 or 1.
func orderOf(a, b value.Type) func(x, y []byte) int {
	if a.Kind == value.KindBytes {
		return bytes.Compare
	}
	collation := cmp.Or(a.Collation, b.Collation)
	return func(x, y []byte) int { return cmp.Compare(collation.Compare(x, a.Charset, y, b.Charset), 0) }
}
