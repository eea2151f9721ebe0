package compute

import (
	"math"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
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
	if a.Constant {
		a, b, relation = b, a, relation.Mirrored()
	}
	if b.Constant && b.narrow() {
		n.bindTest(againstConstant(a, relation, b.Column.Type, b.Vector.Low[0]))
		return
	}
	n.bindTest(compareNumbers(a, relation, b))
}

// comparesWithConstant reports whether an expression compares a number with a narrow constant of the same scale. Such a
// constant gets no node: with hundreds of filters, their vectors would be a fifth of a run's memory.
func comparesWithConstant(e *views.Expr) bool {
	if e.Op != views.OpCompare {
		return false
	}
	a, b := e.Args[0], e.Args[1]
	return b.Op == views.OpConstant && b.Int == value.Int(int64(b.Int.Low)) &&
		a.Type.Kind == value.KindNumber && b.Type.Kind == value.KindNumber && a.Type.Scale == b.Type.Scale
}

// againstConstant returns a test that compares a with a constant of type t. It makes a vector of the constant only if
// the int64 kernel cannot be used.
func againstConstant(a *Node, relation views.Relation, t value.Type, constant int64) test {
	var general test
	return func(rows *vector.Mask) vector.Mask {
		if a.narrow() && constant != math.MinInt64 {
			return a.graph.compareWith(a.Vector.Low, relation, constant, rows)
		}
		if general == nil {
			e := &views.Expr{Op: views.OpConstant, Type: t, Int: value.Int(constant)}
			general = compareNumbers(a, relation, &Node{Expr: e, Column: vector.Column{Type: t}, Vector: constantVector(e)})
		}
		return general(rows)
	}
}

func compareNumbers(a *Node, relation views.Relation, b *Node) test {
	g := a.graph
	return func(rows *vector.Mask) (holds vector.Mask) {
		if a.narrow() && b.narrow() {
			return g.compareInts(a.Vector.Low, relation, b.Vector.Low, rows)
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
	}
}

// compareInts compares whole groups of 64 rows, which is quicker than picking out the rows asked for. The result is
// undefined for other rows.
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

// compareWith is compareInts against a constant, which must not be math.MinInt64.
func (g *Graph) compareWith(a int64s, relation views.Relation, constant int64, rows *vector.Mask) vector.Mask {
	holds := &g.marks
	switch relation {
	case views.Equal, views.NotEqual:
		markMatching(holds, a, ^uint64(0), uint64(constant), rows)
	case views.Greater, views.LessOrEqual:
		markAbove(holds, a, constant, rows)
	default:
		markAbove(holds, a, constant-1, rows)
	}
	// The kernels compute =, > and >=. The relations <>, <= and < are their complements.
	if relation.Holds(-1) {
		return rows.Without(holds)
	}
	return *holds
}
