package compute

import (
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

func bindCompare(n *Node) {
	g, relation := n.graph, n.Expr.Relation
	a, b := n.Args[0], n.Args[1]
	if a.Column.Kind == value.KindText || a.Column.Kind == value.KindBytes {
		bindCompareText(n)
		return
	}
	a, b = g.Convert(a, b.Column.Type), g.Convert(b, a.Column.Type)
	n.Args = []*Node{a, b}
	n.bindTest(func(rows *vector.Mask) (holds vector.Mask) {
		if a.narrow() && b.narrow() {
			return n.graph.compareInts(a.Vector.Low, relation, b.Vector.Low, rows)
		}
		integral := a.integral() && b.integral()
		for _, r := range g.Rows(rows) {
			row, order, ordered := int(r), 0, true
			if integral {
				order = a.Vector.Int(row).Cmp(b.Vector.Int(row))
			} else {
				order, ordered = a.Number(row).Cmp(b.Number(row))
			}
			if ordered && relation.Holds(order) || !ordered && relation == views.NotEqual {
				holds.Set(row)
			}
		}
		return holds
	})
}

// compareInts compares whole groups of 64 rows, which is quicker than picking out those asked for.
// It may say anything of the others.
func (g *Graph) compareInts(a int64s, relation views.Relation, b int64s, rows *vector.Mask) vector.Mask {
	holds, invert := &g.marks, false
	switch relation {
	case views.NotEqual, views.LessOrEqual, views.GreaterOrEqual:
		invert, relation = true, relation^(views.Less|views.Equal|views.Greater)
	}
	switch relation {
	case views.Equal:
		markEqual(holds, a, b, rows)
	case views.Less:
		markGreater(holds, b, a, rows)
	default:
		markGreater(holds, a, b, rows)
	}
	if invert {
		return rows.Without(holds)
	}
	return *holds
}
