package extract

import (
	"fmt"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// book counts and adds up the rows that one thread hands on for a target, before any summary has had them.
type book struct {
	columns []views.SummedColumn
	totals  []aggregate.ControlTotal
	rows    int64
}

func newBook(view *views.View) *book {
	columns := view.Summed()
	return &book{columns: columns, totals: make([]aggregate.ControlTotal, len(columns))}
}

// enter adds rows of some vectors. They are a site's own, or with a nil site the copies of several's.
// If the rows are all those that the site has selected, shared may keep their sums for other views.
func (b *book) enter(from *site, vectors []*vector.Vector, rows vector.Rows, shared batchSums) {
	b.rows += int64(len(rows))
	for i, column := range b.columns {
		switch v := vectors[column.Place]; {
		case from != nil && from.values[column.Place].Constant:
			b.totals[i].AddConstant(v, rows)
		case shared != nil && len(rows) >= vector.Size/2: // Fewer rows are added sooner than their sum is found.
			b.totals[i].Merge(shared.of(v, from.selected(), rows))
		default:
			b.totals[i].Add(v, rows)
		}
	}
}

// batchSums are the sums that books have taken since the vectors last changed. Views often add up the same rows of one vector.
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

// commitSummaries sums the rows that the thread's sites have queued.
func (w *worker) commitSummaries() error {
	clear(w.sums)
	return w.summaries.Commit()
}

// checkBooks makes sure that every write that the logic table counted was handed on.
func (p *Phase) checkBooks() error {
	for _, view := range p.targets {
		var made, entered int64
		for _, w := range p.workers {
			if out, ok := w.outlets[view]; ok {
				made, entered = made+w.tally.of(view).received, entered+out.book.rows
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
			if out, ok := w.outlets[view]; ok {
				total.Merge(out.book.totals[i])
			}
		}
		totals = append(totals, control.Total{Column: column.Name, AtExtract: total.Decimal(column.Type.Scale)})
	}
	return totals
}
