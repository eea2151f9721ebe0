package format

import (
	"slices"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// mismatches lists the comparisons that make a condition false on a row. It returns
// none unless all of them compare numbers, as a part of the story would mislead.
func (a *assertion) mismatches(c *calculator, condition *views.Expr, row int) (list []control.Mismatch, whole bool) {
	var only vector.Mask
	only.Set(row)
	node := a.graph.Node(condition)
	if node.Need(&only); node.Holds.Has(row) {
		return nil, true
	}
	switch condition.Op {
	case views.OpAnd, views.OpOr:
		left, wholeLeft := a.mismatches(c, condition.Args[0], row)
		right, wholeRight := a.mismatches(c, condition.Args[1], row)
		if wholeLeft && wholeRight {
			return slices.Concat(left, right), true
		}
	case views.OpCompare:
		var m control.Mismatch
		m.Left, m.LeftValue = a.side(c, condition.Args[0], "the left side", row)
		m.Right, m.RightValue = a.side(c, condition.Args[1], "the right side", row)
		if m.LeftValue != "" && m.RightValue != "" && m.Left+m.Right != "" {
			return []control.Mismatch{m}, true
		}
	}
	return nil, false
}

// side names one side of a comparison, unless it is a constant, and gives its value if that is a number.
func (a *assertion) side(c *calculator, e *views.Expr, otherwise string, row int) (name, decimal string) {
	switch {
	case e.Op == views.OpColumn:
		name = c.plan.view.Columns[e.Column].Name
	case len(e.Columns()) > 0:
		name = otherwise
	}
	node := a.graph.Node(e)
	if spelt := spellNode(node, row); node.Column.Kind == value.KindNumber && !node.Vector.Empty.Has(row) {
		decimal = spelt
	}
	return name, decimal
}
