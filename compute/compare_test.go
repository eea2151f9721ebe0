package compute

import (
	"cmp"
	"math"
	"testing"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

func TestComparingWithAConstant(t *testing.T) {
	numbers := []int64{math.MinInt64, math.MinInt64 + 1, -1, 0, 1, 7, math.MaxInt64 - 1, math.MaxInt64}
	column := vector.Column{Type: value.Type{Kind: value.KindNumber, Digits: 19}}
	input, all := vector.New(column), vector.FirstMask(len(numbers))
	copy(input.Low[:], numbers)
	for _, constant := range numbers {
		for relation := views.Less; relation <= views.GreaterOrEqual; relation++ {
			g := NewGraph(Options{Leaf: func(n *Node) { n.Vector = input }})
			field, c := views.Input(0, column.Type), views.Number(value.Int(constant), 0)
			after, before := g.Node(views.Compare(field, relation, c)), g.Node(views.Compare(c, relation, field))
			g.Begin(&all)
			after.Need(&all)
			before.Need(&all)
			for row, n := range numbers {
				order := cmp.Compare(n, constant)
				if after.Holds.Has(row) != relation.Holds(order) || before.Holds.Has(row) != relation.Holds(-order) {
					t.Errorf("relation %03b is wrong for %d and the constant %d", relation, n, constant)
				}
			}
		}
	}
}
