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

// formula is one expression over a view's columns, for one thread.
type formula struct {
	// subject is what messages call it.
	subject string
	graph   *compute.Graph
	node    *compute.Node
	leaves  []*compute.Node
}

func newFormula(p *plan, subject string, e *views.Expr) *formula {
	f := &formula{subject: subject}
	f.graph = compute.NewGraph(compute.Options{PassEmpty: true, Leaf: func(n *compute.Node) {
		n.Column = p.schema[n.Expr.Column]
		n.Vector = vector.New(n.Column)
		f.leaves = append(f.leaves, n)
	}})
	f.node = f.graph.Node(e)
	return f
}

// run works the formula out for the rows of a batch, and returns those.
func (f *formula) run(b *vector.Batch) vector.Mask {
	for _, leaf := range f.leaves {
		*leaf.Vector = *b.Columns[leaf.Expr.Column]
	}
	rows := b.Rows.Mask()
	f.graph.Begin(&rows)
	f.node.Need(&rows)
	return rows
}

// calculator works out the calculated columns of one stage, and sees that its sums fit.
type calculator struct {
	plan  *plan
	stage stage
	tally *tally
	// formulas go with stage.calculated.
	formulas []*formula
	// cell is room to try whether a sum fits.
	cell []byte
}

func newCalculator(p *plan, s stage, t *tally) *calculator {
	c := &calculator{plan: p, stage: s, tally: t}
	for _, column := range s.calculated {
		f := newFormula(p, "column "+p.view.Columns[column].Name, p.view.Columns[column].Calculate)
		f.node = f.graph.Uncoded(f.graph.Convert(f.node, p.schema[column].Type))
		c.formulas = append(c.formulas, f)
	}
	return c
}

// complete gives the batch its calculated columns.
func (c *calculator) complete(b *vector.Batch) error {
	for _, column := range c.stage.summed {
		if err := c.checkFit(b, column); err != nil {
			return err
		}
	}
	for i, f := range c.formulas {
		if err := c.evaluate(f, b); err != nil {
			return err
		}
		b.Columns[c.stage.calculated[i]] = f.node.Vector
	}
	return nil
}

// evaluate works out a formula for the batch's rows, and counts its divisions by zero.
func (c *calculator) evaluate(f *formula, b *vector.Batch) error {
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
		c.tally.dividedByZero(division{f.subject, c.stage.level()}, undivided.Count(), first)
	}
	return nil
}

// checkFit sees that a column of sums keeps to its digits and, on the rows, to its stated length.
func (c *calculator) checkFit(b *vector.Batch, column int) error {
	v, declared := b.Columns[column], &c.plan.view.Columns[column]
	stated := declared.Format.Length > 0 && !c.stage.total && c.plan.view.Host == nil // a Host view fits its own cells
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

// extremesFit reports whether the least and the greatest of a narrow vector fit, as all between then do.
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

// describe names a line by its keys. A row that has none has no name.
func (c *calculator) describe(b *vector.Batch, row int) string {
	var keys []string
	for _, column := range columnsOf(c.plan.view.Keys[:c.stage.keys]) {
		keys = append(keys, c.plan.view.Columns[column].Name+" "+spell(c.plan.schema[column].Type, b.Columns[column], row))
	}
	switch {
	case c.stage.total && len(keys) == 0:
		return "the grand total"
	case c.stage.total:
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
