package extract

import (
	"fmt"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// controlTotals counts and adds up the rows that one thread hands on for a view or dataset, before they are summarised.
type controlTotals struct {
	columns []views.SummedColumn
	sums    []aggregate.ControlTotal
	rows    int64
}

func newControlTotals(view *views.View) *controlTotals {
	columns := view.Summed()
	return &controlTotals{columns: columns, sums: make([]aggregate.ControlTotal, len(columns))}
}

// add adds some rows. From is the write that made them, or nil if they were merged from several writes.
// Shared may be given only if the rows are all that the write selected; it then keeps their sums for other views.
func (b *controlTotals) add(from *writePoint, vectors []*vector.Vector, rows vector.Rows, shared batchSums) {
	b.rows += int64(len(rows))
	for i, column := range b.columns {
		switch v := vectors[column.Place]; {
		case from != nil && from.values[column.Place].Constant:
			b.sums[i].AddConstant(v, rows)
		case shared != nil && len(rows) >= vector.Size/2: // Fewer rows are added sooner than their sum is found.
			b.sums[i].Merge(shared.of(v, from.selected(), rows))
		default:
			b.sums[i].Add(v, rows)
		}
	}
}

// batchSums caches the sums that have been taken of the current batch. Views often add up the same rows of one vector.
type batchSums map[summedRows]aggregate.ControlTotal

type summedRows struct {
	vector *vector.Vector
	rows   vector.Mask
}

// of returns the sum of some rows, which are given as a set and as a list.
func (sums batchSums) of(v *vector.Vector, selected *vector.Mask, rows vector.Rows) aggregate.ControlTotal {
	sum, taken := sums[summedRows{v, *selected}]
	if !taken {
		sum.Add(v, rows)
		sums[summedRows{v, *selected}] = sum
	}
	return sum
}

// commitSummaries sums the rows that the thread's writes have queued.
func (w *worker) commitSummaries() error {
	clear(w.sums)
	return w.summaries.Commit()
}

// checkRowCounts makes sure that every row that the logic table wrote was handed on.
func (p *Phase) checkRowCounts() error {
	for _, view := range p.targets {
		var made, entered int64
		for _, w := range p.workers {
			if out, ok := w.destinations[view]; ok {
				made, entered = made+w.tally.of(view).received, entered+out.totals.rows
			}
		}
		if made != entered {
			return fmt.Errorf("out of balance: view %s: the logic table made %s, and the extract phase passed on %s",
				view.Name, control.Plural(made, "row"), control.Count(entered))
		}
	}
	return nil
}

// Totals returns the control totals of a view or dataset, once the phase has ended.
func (p *Phase) Totals(view *views.View) (totals []control.Total) {
	for i, column := range view.Summed() {
		var total aggregate.ControlTotal
		for _, w := range p.workers {
			if out, ok := w.destinations[view]; ok {
				total.Merge(out.totals.sums[i])
			}
		}
		totals = append(totals, control.Total{Column: column.Name, AtExtract: total.Decimal(column.Type.Scale)})
	}
	return totals
}
