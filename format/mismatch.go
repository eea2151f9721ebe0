package format

import (
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// mismatches describes the tests that are false on a row. It returns none unless
// all of them compare numbers, as a part of the story would mislead.
func (a *assertion) mismatches(c *calculator, tests []*views.Expr, row int) (list []control.Mismatch) {
	for _, test := range tests {
		if test.Op != views.OpCompare {
			return nil
		}
		var m control.Mismatch
		m.Left, m.LeftValue = a.side(c, test.Args[0], "the left side", row)
		m.Right, m.RightValue = a.side(c, test.Args[1], "the right side", row)
		if m.LeftValue == "" || m.RightValue == "" || m.Left+m.Right == "" {
			return nil
		}
		list = append(list, m)
	}
	return list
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
