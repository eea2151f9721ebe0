package format

import (
	"errors"
	"fmt"
	"math"

	"github.com/onepass/onepass/internal/aggregate"
	"github.com/onepass/onepass/internal/vector"
)

// worker is one thread's vector.Writer. It does all that needs no other unit:
// it makes a row of each group, calculates, filters and asserts.
type worker struct {
	plan  *plan
	tally *tally
	out   vector.Writer

	groups     *aggregate.Runs
	calculator *calculator
	having     *formula
	assertions []assertion

	batch  vector.Batch
	kept   [vector.Size]uint16
	shared [vector.Size]uint8
	// gap is the fewest keys shared since the last row that was kept.
	gap uint8
	// failed is set once the groups have given an error, after which End leaves them alone.
	failed bool
}

func newWorker(p *plan, t *tally, out vector.Writer) *worker {
	w := &worker{plan: p, tally: t, out: out, calculator: newCalculator(p, p.rows, t)}
	w.batch.Columns = make([]*vector.Vector, len(p.schema))
	if p.summary != nil {
		w.groups = aggregate.NewRuns(p.summary, len(p.keys))
	}
	if p.view.Having != nil {
		w.having = newFormula(p, "having", p.view.Having)
	}
	for i, a := range p.view.Asserts {
		w.assertions = append(w.assertions, assertion{
			formula:   newFormula(p, "assert "+a.Text, a.Condition),
			condition: a.Condition,
			counts:    &t.asserts[i],
		})
	}
	return w
}

func (w *worker) Begin(unit vector.Unit) error {
	w.tally.unit, w.tally.units = unit, unit+1
	w.gap = 0
	return w.out.Begin(unit)
}

func (w *worker) Write(b *vector.Batch) error {
	w.tally.read += int64(len(b.Rows))
	if w.groups == nil {
		return w.writeRows(b)
	}
	return w.writeGroups(w.groups.Add(b))
}

func (w *worker) End() (err error) {
	if w.groups != nil && !w.failed {
		err = w.writeGroups(w.groups.Close())
	}
	return errors.Join(err, w.out.End())
}

func (w *worker) writeGroups(groups *vector.Batch, err error) error {
	if err != nil {
		err = fmt.Errorf("view %s: %w", w.plan.view.Name, err)
	} else {
		err = w.writeRows(groups)
	}
	w.failed = err != nil
	return err
}

// writeNone writes the row of a summary that has no keys and no input, as a unit of its own.
func (w *worker) writeNone(unit vector.Unit) error {
	if err := w.Begin(unit); err != nil {
		return err
	}
	if err := w.writeRows(w.groups.None()); err != nil {
		return err
	}
	return w.out.End()
}

// writeRows takes rows of the view, with their extracted columns.
func (w *worker) writeRows(in *vector.Batch) error {
	if len(in.Rows) == 0 {
		return nil
	}
	b := &w.batch
	b.Rows, b.Shared = in.Rows, in.Shared
	for i, column := range w.plan.extracted {
		b.Columns[column] = in.Columns[i]
	}
	w.tally.made += int64(len(b.Rows))
	for i, column := range w.plan.controlled {
		w.tally.controls[i].Add(in.Columns[column.Place], in.Rows)
	}
	if err := w.calculator.complete(b); err != nil {
		return err
	}
	if w.having != nil {
		if err := w.calculator.evaluate(w.having, b); err != nil {
			return err
		}
		rows := b.Rows.Mask()
		rows.Keep(&w.having.node.Holds)
		b.Rows, b.Shared = rows.Rows(&w.kept), nil
	}
	if w.plan.sequenced() {
		b.Shared = w.sharedWithKept(in)
	}
	if len(b.Rows) == 0 {
		return nil
	}
	w.tally.kept += int64(len(b.Rows))
	for i := range w.assertions {
		if err := w.assertions[i].test(w.calculator, b); err != nil {
			return err
		}
	}
	return w.out.Write(b)
}

// sharedWithKept says how many keys each row shares with the last one before it that was kept.
func (w *worker) sharedWithKept(in *vector.Batch) *[vector.Size]uint8 {
	switch {
	case len(w.plan.keys) == 0:
	case w.having == nil:
		w.shared = *in.Shared
	default:
		for _, row := range in.Rows {
			w.gap = min(w.gap, in.Shared[row])
			if w.having.node.Holds.Has(int(row)) {
				w.shared[row], w.gap = w.gap, math.MaxUint8
			}
		}
	}
	return &w.shared
}
