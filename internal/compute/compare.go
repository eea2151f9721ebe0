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
			return compareInts(a.Vector.Low, relation, b.Vector.Low, rows)
		}
		integral := a.integral() && b.integral()
		for _, r := range g.Rows(rows) {
			row, order, ordered := int(r), 0, true
			if integral {
				order = a.Vector.Int(row).Cmp(b.Vector.Int(row))
			} else {
				order, ordered = a.Number(row).Cmp(b.Number(row))
			}
			if ordered && satisfies(order, relation) || !ordered && relation == views.NotEqual {
				holds.Set(row)
			}
		}
		return holds
	})
}

// satisfies reports whether an order of -1, 0 or 1 meets a relation.
func satisfies(order int, relation views.Relation) bool { return relation>>(order+1)&1 != 0 }

// compareInts compares whole groups of 64 rows, which is quicker than picking out those asked for.
func compareInts(a int64s, relation views.Relation, b int64s, rows *vector.Mask) (holds vector.Mask) {
	kernel, invert := greater64, uint64(0)
	switch relation {
	case views.NotEqual, views.LessOrEqual, views.GreaterOrEqual:
		invert, relation = ^uint64(0), relation^(views.Less|views.Equal|views.Greater)
	}
	switch relation {
	case views.Equal:
		kernel = equal64
	case views.Less:
		a, b = b, a
	}
	for i, asked := range rows {
		if asked != 0 {
			holds[i] = kernel((*[64]int64)(a[i*64:]), (*[64]int64)(b[i*64:])) ^ invert
		}
	}
	return holds
}

// The kernels give a bit for each of 64 pairs. Assembly replaces them where the processor allows.
var greater64, equal64 = greater64Go, equal64Go

func greater64Go(a, b *[64]int64) (word uint64) {
	for i := range a {
		word = word>>1 | bit(a[i] > b[i])<<63
	}
	return word
}

func equal64Go(a, b *[64]int64) (word uint64) {
	for i := range a {
		word = word>>1 | bit(a[i] == b[i])<<63
	}
	return word
}
