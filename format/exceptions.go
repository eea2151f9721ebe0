package format

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// rowsShown is how many exceptions a message and the control report show.
const rowsShown = 5

// exceptions is the vector.Sink that remembers the first rows of a view that should have none.
type exceptions struct {
	plan *plan
	mu   sync.Mutex
	// first has the first rows that each thread met, and so the first of all.
	first []exception
}

type exception struct {
	unit vector.Unit
	text string
}

func (e *exceptions) Writer() vector.Writer { return &exceptionWriter{exceptions: e} }

type exceptionWriter struct {
	*exceptions
	unit vector.Unit
	seen int
}

func (w *exceptionWriter) Begin(unit vector.Unit) error {
	w.unit = unit
	return nil
}

func (w *exceptionWriter) End() error { return nil }

func (w *exceptionWriter) Write(b *vector.Batch) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, row := range b.Rows[:min(len(b.Rows), rowsShown-w.seen)] {
		var cells []string
		for i, c := range w.plan.view.Columns {
			if !c.Hidden {
				cells = append(cells, c.Name+" "+spell(w.plan.schema[i].Type, b.Columns[i], int(row)))
			}
		}
		w.first = append(w.first, exception{w.unit, strings.Join(cells, ", ")})
		w.seen++
	}
	return nil
}

// outcome returns the outcome of the check, given the view's count of rows, and an error if that fails the run.
func (e *exceptions) outcome(rows int64) (control.Asserted, error) {
	view := e.plan.view
	outcome := control.Asserted{Text: "exceptions: " + string(view.Exceptions), Exceptions: true, Holds: rows == 0, Rows: rows, Failed: rows}
	// Rows are data, which the control report keeps out if they are published.
	published := view.Exceptions == views.WarnOfExceptions && slices.ContainsFunc(view.Outputs, func(o views.Output) bool { return !o.Discard })
	if outcome.Holds || published {
		return outcome, nil
	}
	slices.SortStableFunc(e.first, func(a, b exception) int { return cmp.Compare(a.unit, b.unit) })
	var lines []string
	for _, row := range e.first[:min(len(e.first), rowsShown)] {
		lines = append(lines, row.text)
	}
	if more := rows - int64(len(lines)); more > 0 {
		lines = append(lines, "and "+control.Count(more)+" more")
	}
	outcome.Values = strings.Join(lines, "; ")
	if view.Exceptions == views.WarnOfExceptions {
		return outcome, nil
	}
	return outcome, fmt.Errorf("view %s should have no rows, and has %s:\n  %s", view.Name, control.Count(rows), strings.Join(lines, "\n  "))
}
