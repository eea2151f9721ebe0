package format

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// assertion tests one assert, for one thread. A failure does not stop the view,
// so that the row reported is the first whatever the threads did.
type assertion struct {
	*expression
	condition *views.Expr
	counts    *assertCounts
}

type assertCounts struct {
	rows, failed int64
	// first and firstFailed show the values on a row.
	first, firstFailed earliest
	// mismatches and failedOn go with firstFailed.
	mismatches []control.Mismatch
	failedOn   string
}

func (a *assertCounts) add(other *assertCounts) {
	a.rows += other.rows
	a.failed += other.failed
	a.first.merge(other.first)
	if a.firstFailed.merge(other.firstFailed); a.firstFailed == other.firstFailed {
		a.mismatches, a.failedOn = other.mismatches, other.failedOn
	}
}

func (a *assertion) test(c *calculator, b *vector.Batch) error {
	if err := c.evaluate(a.expression, b); err != nil {
		return err
	}
	rows := b.Rows.Mask()
	failed := rows.Without(&a.node.Holds)
	a.counts.rows += int64(len(b.Rows))
	a.counts.first.offer(c.tally.unit, func() string { return a.show(c, b, int(b.Rows[0]), a.condition) })
	if failed.Any() {
		a.counts.failed += int64(failed.Count())
		a.counts.firstFailed.offer(c.tally.unit, func() string {
			parts := a.falseParts(a.condition, failed.First())
			a.counts.mismatches = a.mismatches(c, parts, failed.First())
			a.counts.failedOn = c.describe(b, failed.First())
			return a.show(c, b, failed.First(), parts...)
		})
	}
	return nil
}

// falseParts takes a condition apart at each AND and OR, and returns the tests that make it false on a row.
func (a *assertion) falseParts(condition *views.Expr, row int) []*views.Expr {
	var only vector.Mask
	only.Set(row)
	node := a.graph.Node(condition)
	switch node.Need(&only); {
	case node.Holds.Has(row):
		return nil
	case condition.Op == views.OpAnd || condition.Op == views.OpOr:
		return slices.Concat(a.falseParts(condition.Args[0], row), a.falseParts(condition.Args[1], row))
	}
	return []*views.Expr{condition}
}

// show gives the columns that some conditions read, and both sides of any comparison that does more than read one.
func (a *assertion) show(c *calculator, b *vector.Batch, row int, conditions ...*views.Expr) string {
	var parts []string
	shown := map[int]bool{}
	worked := func(e *views.Expr) bool { return e.Op != views.OpColumn && len(e.Columns()) > 0 }
	for _, condition := range conditions {
		for _, column := range condition.Columns() {
			if !shown[column] {
				shown[column] = true
				parts = append(parts, c.plan.view.Columns[column].Name+" is "+spell(c.plan.schema[column].Type, b.Columns[column], row))
			}
		}
		for e := range condition.Parts() {
			if e.Op == views.OpCompare && slices.ContainsFunc(e.Args, worked) {
				parts = append(parts, fmt.Sprintf("the left side is %s, the right side is %s",
					spellNode(a.graph.Node(e.Args[0]), row), spellNode(a.graph.Node(e.Args[1]), row)))
			}
		}
	}
	values := strings.Join(parts, ", ")
	if line := c.describe(b, row); line != "" {
		return values + " on " + line
	}
	return values
}

// spellNode shows one side of a comparison. A number keeps all its decimals, in whatever form it was worked out.
func spellNode(n *compute.Node, row int) string {
	var only vector.Mask
	only.Set(row)
	n.Need(&only)
	kind := n.Column.Kind
	if n.Vector.Empty.Has(row) || kind != value.KindNumber && kind != value.KindFraction {
		return spell(n.Column.Type, n.Vector, row)
	}
	if scaled, fits := n.Number(row).Round(n.Column.Scale, value.Cut); fits && kind == value.KindNumber {
		return string(value.AppendDecimal(nil, scaled, n.Column.Scale))
	}
	return n.Number(row).String()
}

// assertOutcomes returns the outcome of each of a view's asserts, and an error if one does not hold.
func assertOutcomes(view *views.View, counts []assertCounts) (outcomes []control.Asserted, err error) {
	for i, c := range counts {
		outcome := control.Asserted{Text: view.Asserts[i].Text, Rows: c.rows, Failed: c.failed, Values: c.firstFailed.text,
			Mismatches: c.mismatches, FailedOn: c.failedOn}
		problem := ""
		switch {
		case c.rows == 0:
			problem = "fails because the view has no rows"
		case c.failed == 1:
			problem = "fails: " + outcome.Values
		case c.failed > 1:
			problem = fmt.Sprintf("fails on %d of %d rows; on the first, %s", c.failed, c.rows, outcome.Values)
		case len(view.Keys) == 0 && view.Kind == views.Summary:
			outcome.Holds, outcome.Values = true, c.first.text
		default:
			outcome.Holds = true // Any one row is data, which the control report keeps out.
		}
		outcomes = append(outcomes, outcome)
		if !outcome.Holds {
			err = errors.Join(err, fmt.Errorf("view %s: assert %s %s", view.Name, outcome.Text, problem))
		}
	}
	return outcomes, err
}
