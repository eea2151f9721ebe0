package extract

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// mostFlaws is how many bad values a table may hold. More mean a wrong layout rather than a few bad records.
const mostFlaws = 10_000

// flaws are the bad values in a reference table. A field is checked only where a
// view reads it, so a flaw stops the run only if a lookup finds its record and
// the value is used. Keys and dates are read by every search, and are no flaws.
type flaws struct {
	mu      sync.Mutex
	byValue []valueFlaws
	// failing counts the causes, and found is set if there is a flaw of either kind.
	failing int
	found   bool
}

// valueFlaws are the records that have a flaw in one of the table's values.
type valueFlaws struct {
	// causes are those that stop the run.
	causes map[logictable.Position]*control.DataError
	// tolerated are those that it goes on past. They need no cause, so there can be any number.
	tolerated positions
}

func newFlaws(table *logictable.Table) *flaws {
	return &flaws{byValue: make([]valueFlaws, len(table.Values))}
}

// take notes the flaws among the faults of a batch that loads the table, and returns the other faults.
func (f *flaws) take(m *machine, faults []fault) ([]fault, error) {
	write := m.sites[0]
	keys := len(write.values) - len(f.byValue)
	// A value that has been made empty is no flaw: it is counted now, like those of the events.
	blanked := func(found fault) bool { return found.Policy == views.Blank }
	m.each(func(_ *machine, s *step) {
		if s.node != nil && s.row.Sequence <= keys && s.effect != logictable.Reuses {
			s.node.Use(s.block.rows)
		}
	})
	written := cmp.Or(write.selected(), &m.none)
	for _, key := range write.values[:keys] {
		key.Use(written)
	}
	others := slices.DeleteFunc(m.usedFaults(nil), blanked)
	for _, found := range faults {
		if blanked(found) {
			others = append(others, found)
		}
	}
	for i, value := range write.values[keys:] {
		value.Use(written)
		for _, found := range slices.DeleteFunc(m.usedFaults(nil), blanked) {
			if err := f.add(&f.byValue[i], &found); err != nil {
				return nil, err
			}
		}
	}
	return others, nil
}

func (f *flaws) add(to *valueFlaws, found *fault) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.found = true
	if to.causes == nil {
		to.causes = map[logictable.Position]*control.DataError{}
	}
	at := found.machine.worker.at
	for row := range found.Rows.All() {
		position := at.position(row)
		switch {
		case found.Policy == views.Tolerate:
			to.tolerated = to.tolerated.with(position)
		case to.causes[position] == nil:
			cause := found.dataError(row)
			f.failing++
			if f.failing > mostFlaws {
				cause.Reason += fmt.Sprintf("; the file has more than %d bad values", mostFlaws)
				return cause
			}
			to.causes[position] = cause
		}
	}
	return nil
}

// checkFlaws gives a looked-up value a fault in the rows whose record has a flaw in it.
func (j *join) checkFlaws(n *compute.Node, rows *vector.Mask) {
	flaws := &j.flaws.byValue[n.Expr.TableValue]
	if flaws.causes == nil {
		return
	}
	var failed, tolerated vector.Mask
	for row := range rows.All() {
		switch {
		case j.hits[row] == 0:
		case flaws.causes[j.position(row)] != nil:
			failed.Set(row)
		case flaws.tolerated.has(j.position(row)):
			tolerated.Set(row)
		}
	}
	const reason = "the reference record has a bad value, or ends before it"
	n.Refuse(&failed, views.Fail, reason)
	n.Refuse(&tolerated, views.Tolerate, reason)
}

// flaw returns the cause of a looked-up value's fault.
func (m *machine) flaw(n *compute.Node, row int) *control.DataError {
	j := m.joins[n.Args[0].Expr.JoinID]
	return new(*j.flaws.byValue[n.Expr.TableValue].causes[j.position(row)])
}
