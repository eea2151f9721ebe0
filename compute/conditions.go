package compute

import (
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// bindAndOr binds AND and OR. The second condition is evaluated only for the rows that the first leaves undecided.
func bindAndOr(n *Node) {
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

// A test returns the rows in which it is true. The result is undefined outside the rows asked for.
type test func(rows *vector.Mask) vector.Mask

// bindTest makes a test the node's Run. The test is false where an argument is empty.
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
	// Rows that were not evaluated hold stale codes, which are still valid indexes.
	n.bindTest(func(rows *vector.Mask) vector.Mask {
		markAnswered(&g.marks, text.Vector.Code, answers, rows)
		return g.marks
	})
}
