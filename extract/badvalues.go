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

// maxBadValues is how many bad values a table may hold. More mean a wrong layout rather than a few bad records.
const maxBadValues = 10_000

// badValues are the unreadable values in a reference table. A field is checked only where a view reads
// it, so a bad value stops the run only if a lookup finds its record and the value is used.
// Keys and dates are different: every search reads them, so a bad one fails the load.
type badValues struct {
	mu      sync.Mutex
	byValue []badRecords
	// failing counts the values that would stop the run. found is set if any value is bad, even a tolerated one.
	failing int
	found   bool
}

// badRecords are the reference records in which one of the table's values is bad.
type badRecords struct {
	// causes has the error of each record whose value stops the run if it is used.
	causes map[logictable.Position]*control.DataError
	// tolerated are the records whose value z/OS's rules let pass. They need no error, so there can be any number.
	tolerated positions
}

func newBadValues(table *logictable.Table) *badValues {
	return &badValues{byValue: make([]badRecords, len(table.Values))}
}

// take notes the bad values among the faults of a batch that loads the table, and returns the other faults.
func (f *badValues) take(m *machine, faults []fault) ([]fault, error) {
	write := m.writes[0]
	keys := len(write.values) - len(f.byValue)
	// A value that `invalid: empty` has emptied is not bad. It is counted now, as it would be in an event.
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

func (f *badValues) add(to *badRecords, found *fault) error {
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
			if f.failing > maxBadValues {
				cause.Reason += fmt.Sprintf("; the file has more than %d bad values", maxBadValues)
				return cause
			}
			to.causes[position] = cause
		}
	}
	return nil
}

// checkBadValues gives a looked-up value a fault in the rows whose reference record has a bad value there.
func (j *join) checkBadValues(n *compute.Node, rows *vector.Mask) {
	bad := &j.badValues.byValue[n.Expr.TableValue]
	if bad.causes == nil {
		return
	}
	var failed, tolerated vector.Mask
	for row := range rows.All() {
		switch {
		case j.hits[row] == 0:
		case bad.causes[j.position(row)] != nil:
			failed.Set(row)
		case bad.tolerated.has(j.position(row)):
			tolerated.Set(row)
		}
	}
	const reason = "the reference record has a bad value, or ends before it"
	n.Refuse(&failed, views.Fail, reason)
	n.Refuse(&tolerated, views.Tolerate, reason)
}

// badValueCause returns the error of a looked-up value's fault.
func (m *machine) badValueCause(n *compute.Node, row int) *control.DataError {
	j := m.joins[n.Args[0].Expr.JoinID]
	return new(*j.badValues.byValue[n.Expr.TableValue].causes[j.position(row)])
}
