package format

import (
	"fmt"
	"math"
	"strings"

	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// sumDigits is the most digits that a sum may have.
const sumDigits = 31

// expression evaluates one expression over a view's columns, for one thread.
type expression struct {
	// subject names the expression in messages.
	subject string
	graph   *compute.Graph
	node    *compute.Node
	leaves  []*compute.Node
}

func newExpression(p *plan, subject string, e *views.Expr) *expression {
	f := &expression{subject: subject}
	f.graph = compute.NewGraph(compute.Options{PassEmpty: true, Leaf: func(n *compute.Node) {
		n.Column = p.schema[n.Expr.Column]
		n.Vector = vector.New(n.Column)
		f.leaves = append(f.leaves, n)
	}})
	f.node = f.graph.Node(e)
	return f
}

// run evaluates the expression for a batch's rows, and returns the mask of those rows.
func (f *expression) run(b *vector.Batch) vector.Mask {
	for _, leaf := range f.leaves {
		*leaf.Vector = *b.Columns[leaf.Expr.Column]
	}
	rows := b.Rows.Mask()
	f.graph.Begin(&rows)
	f.node.Need(&rows)
	return rows
}

// calculator works out the calculated columns of one kind of line, and checks that its sums fit their columns.
type calculator struct {
	plan  *plan
	kind  lineKind
	tally *tally
	// expressions has one for each of kind.calculated.
	expressions []*expression
	// cell is scratch space for fits.
	cell []byte
}

func newCalculator(p *plan, s lineKind, t *tally) *calculator {
	c := &calculator{plan: p, kind: s, tally: t}
	for _, column := range s.calculated {
		f := newExpression(p, "column "+p.view.Columns[column].Name, p.view.Columns[column].Calculate)
		f.node = f.graph.Uncoded(f.graph.Convert(f.node, p.schema[column].Type))
		c.expressions = append(c.expressions, f)
	}
	return c
}

// complete gives the batch its calculated columns.
func (c *calculator) complete(b *vector.Batch) error {
	for _, column := range c.kind.summed {
		if err := c.checkFit(b, column); err != nil {
			return err
		}
	}
	for i, f := range c.expressions {
		if err := c.evaluate(f, b); err != nil {
			return err
		}
		b.Columns[c.kind.calculated[i]] = f.node.Vector
	}
	return nil
}

// evaluate runs an expression on a batch's rows. It counts divisions by zero, and returns any other fault as an error.
func (c *calculator) evaluate(f *expression, b *vector.Batch) error {
	rows := f.run(b)
	if !f.graph.Faulty() {
		return nil
	}
	f.node.Use(&rows)
	var undivided vector.Mask
	for _, fault := range f.graph.Faults() {
		if fault.DividedByZero {
			undivided.Add(&fault.Rows)
		} else if fault.Policy == views.Fail {
			row := fault.Rows.First()
			return c.errorAt(b, row, f.subject, fault.Explain(row))
		}
	}
	if undivided.Any() {
		first := func() string { return c.describe(b, undivided.First()) }
		c.tally.dividedByZero(division{f.subject, c.kind.level()}, undivided.Count(), first)
	}
	return nil
}

// checkFit checks that a column's sums have at most sumDigits digits and, on rows, fit the column's stated length.
func (c *calculator) checkFit(b *vector.Batch, column int) error {
	v, declared := b.Columns[column], &c.plan.view.Columns[column]
	stated := declared.Format.Length > 0 && !c.kind.total && c.plan.view.Host == nil // a Workbench view has its own rules for overflow
	if declared.Internal || v.Form == vector.Narrow && (!stated || c.extremesFit(declared, v, b.Rows)) {
		return nil
	}
	for _, row := range b.Rows {
		n := v.Int(int(row))
		var reason string
		switch {
		case n.Digits() > sumDigits:
			reason = fmt.Sprintf("has more than %d digits: give the column fewer decimals", sumDigits)
		case stated && !c.fits(declared, n):
			reason = fmt.Sprintf("does not fit the column's type and length of %d: change them, or leave the length out", declared.Format.Length)
		default:
			continue
		}
		sum := value.AppendDecimal(nil, n, declared.Type.Scale)
		return c.errorAt(b, int(row), "column "+declared.Name, fmt.Sprintf("the sum %s %s", sum, reason))
	}
	return nil
}

// extremesFit reports whether the least and the greatest value of a narrow vector fit the column, in which case every
// value does.
func (c *calculator) extremesFit(column *views.Column, v *vector.Vector, rows vector.Rows) bool {
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	for _, row := range rows {
		n := v.Low[row%vector.Size]
		least, greatest = min(least, n), max(greatest, n)
	}
	return c.fits(column, value.Int(least)) && c.fits(column, value.Int(greatest))
}

func (c *calculator) fits(column *views.Column, n value.Int128) bool {
	if len(c.cell) < column.Format.Length {
		c.cell = make([]byte, column.Format.Length)
	}
	return column.Format.PutNumber(c.cell[:column.Format.Length], n, column.Type.Scale) == nil
}

func (c *calculator) errorAt(b *vector.Batch, row int, subject, reason string) error {
	if line := c.describe(b, row); line != "" {
		subject += ", on " + line
	}
	return fmt.Errorf("view %s: %s: %s", c.plan.view.Name, subject, reason)
}

// describe names a line by its keys, for messages. It returns "" for a row of a view without keys.
func (c *calculator) describe(b *vector.Batch, row int) string {
	var keys []string
	for _, column := range columnsOf(c.plan.view.Keys[:c.kind.keys]) {
		keys = append(keys, c.plan.view.Columns[column].Name+" "+spell(c.plan.schema[column].Type, b.Columns[column], row))
	}
	switch {
	case c.kind.total && len(keys) == 0:
		return "the grand total"
	case c.kind.total:
		return "the total for " + strings.Join(keys, ", ")
	case len(keys) == 0:
		return ""
	}
	return "the row for " + strings.Join(keys, ", ")
}

// spell is a value as messages show it.
func spell(t value.Type, v *vector.Vector, row int) string {
	if v.Empty.Has(row) {
		return "empty"
	}
	return v.Show(t, row)
}
