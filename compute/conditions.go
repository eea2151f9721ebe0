package compute

import (
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// bindJunction binds AND and OR, whose second test sees only the rows that the first leaves open.
func bindJunction(n *Node) {
	first, second := n.Args[0], n.Args[1]
	var open vector.Mask
	n.lazy = true
	n.Run = func(rows *vector.Mask) {
		first.Need(rows)
		open = n.argumentRows(1, rows)
		second.Need(&open)
		if n.Expr.Op == views.OpOr {
			settled := rows.Without(&open)
			n.Holds.Add(&settled)
		}
		open.Keep(&second.Holds)
		n.Holds.Add(&open)
	}
}

func bindNot(n *Node) {
	n.Run = func(rows *vector.Mask) {
		holds := rows.Without(&n.Args[0].Holds)
		n.Holds.Add(&holds)
	}
}

func bindIsEmpty(n *Node) {
	n.Run = func(rows *vector.Mask) {
		holds := rows.And(&n.Args[0].Vector.Empty)
		n.Holds.Add(&holds)
	}
}

// A test finds the rows for which it holds, and may say anything of the rows that it was not asked about.
type test func(rows *vector.Mask) vector.Mask

// bindTest makes a test the node's Run. No test holds of an empty value.
func (n *Node) bindTest(t test) {
	n.Run = func(rows *vector.Mask) {
		holds := t(rows)
		holds.Keep(rows)
		for _, arg := range n.Args {
			holds.Remove(&arg.Vector.Empty)
		}
		n.Holds.Add(&holds)
	}
}

// A textTest is a test of one vector of spans.
type textTest func(text *vector.Vector, rows vector.Rows) vector.Mask

// bindTextTest binds a test of the first argument alone. Coded text is tested
// once for each entry of its dictionary, rather than for each record.
func (n *Node) bindTextTest(t textTest) {
	g, text := n.graph, n.Args[0]
	if text.Column.Dictionary == nil {
		n.bindTest(func(rows *vector.Mask) vector.Mask { return t(text.Vector, g.Rows(rows)) })
		return
	}
	answers := share(g, n.Expr, "answers", func() []uint32 {
		answers, code := make([]uint32, text.Column.Dictionary.Len()/32+1), 0
		var spans vector.Vector
		for entries, rows := range text.Column.Dictionary.Batches() {
			holds := t(entries.Spans(rows, &spans), rows)
			for row := range rows {
				answers[code/32] |= raw.One[uint32](holds.Has(row)) << (code % 32)
				code++
			}
		}
		return answers
	})
	// Rows that nobody needed hold old codes, which are as safe to look up as any.
	n.bindTest(func(rows *vector.Mask) vector.Mask {
		markAnswered(&g.marks, text.Vector.Code, answers, rows)
		return g.marks
	})
}
