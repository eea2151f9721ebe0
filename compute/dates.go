package compute

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// bindRegrain binds a change of a date's precision (its grain), or the last day of its period.
func bindRegrain(n *Node) {
	x, toLastDay := n.Args[0], n.Expr.Op == views.OpLastDay
	n.Vector = vector.New(n.Column)
	n.Run = func(rows *vector.Mask) {
		for _, row := range n.graph.Rows(rows) {
			if date := x.Vector.Low[row]; toLastDay {
				n.Vector.Low[row] = value.LastDay(date, x.Column.Grain)
			} else {
				n.Vector.Low[row] = value.Regrain(date, x.Column.Grain, n.Column.Grain)
			}
		}
		n.passEmpty(rows)
	}
}

// bindSpan binds DAYSBETWEEN, MONTHSBETWEEN and YEARSBETWEEN.
func bindSpan(n *Node) {
	ordinal := value.DayNumber
	switch n.Expr.Unit {
	case value.Month:
		ordinal = func(date int64) int64 { return date/10000*12 + date/100%100 }
	case value.Year:
		ordinal = func(date int64) int64 { return date / 10000 }
	}
	from, to := n.Args[0].Vector, n.Args[1].Vector
	n.Vector = vector.New(n.Column)
	n.Run = func(rows *vector.Mask) {
		n.passEmpty(rows)
		dated := rows.Without(&n.Vector.Empty)
		for _, row := range n.graph.Rows(&dated) {
			n.Vector.Low[row] = ordinal(to.Low[row]) - ordinal(from.Low[row])
		}
	}
}
