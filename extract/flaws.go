package extract

import (
	"fmt"
	"sync"

	"github.com/onepass/onepass/internal/compute"
	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
)

// mostFlaws is how many bad values a table may hold. More mean a wrong layout rather than a few bad records.
const mostFlaws = 10_000

// flaws are the bad values in a reference table. A field is checked only where a
// view reads it, so a flaw stops the run only if a lookup finds its record and
// the value is used. Keys and dates are read by every search, and are no flaws.
type flaws struct {
	mu sync.Mutex
	// byValue holds, for each of the table's values, the causes by the record's position.
	byValue []map[logictable.Position]*control.DataError
	count   int
}

func newFlaws(table *logictable.Table) *flaws {
	return &flaws{byValue: make([]map[logictable.Position]*control.DataError, len(table.Values))}
}

// take notes the flaws among the faults of a batch that loads the table, and returns the other faults.
func (f *flaws) take(m *machine, faults []fault) ([]fault, error) {
	write := m.sites[0]
	keys := len(write.values) - len(f.byValue)
	failures := func(use func()) (failing []fault) {
		use()
		for _, found := range m.graph.Faults() {
			if found.Policy == views.Fail {
				failing = append(failing, fault{found, m})
			}
		}
		return failing
	}
	others := failures(func() {
		m.each(func(_ *machine, s *step) {
			if s.node != nil && s.row.Sequence <= keys && s.effect != logictable.Reuses {
				s.node.Use(&s.block.rows)
			}
		})
		for _, key := range write.values[:keys] {
			key.Use(&write.block.rows)
		}
	})
	for _, found := range faults {
		if found.Policy != views.Fail {
			others = append(others, found)
		}
	}
	for i, value := range write.values[keys:] {
		for _, found := range failures(func() { value.Use(&write.block.rows) }) {
			if err := f.add(i, &found); err != nil {
				return nil, err
			}
		}
	}
	return others, nil
}

func (f *flaws) add(value int, found *fault) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byValue[value] == nil {
		f.byValue[value] = map[logictable.Position]*control.DataError{}
	}
	at := found.machine.worker.at
	for row := range found.Rows.All() {
		position := logictable.PositionOf(at.partition, at.record+int64(row))
		if f.byValue[value][position] != nil {
			continue
		}
		cause := found.dataError(row)
		if f.count++; f.count > mostFlaws {
			cause.Reason += fmt.Sprintf("; the file has more than %d bad values", mostFlaws)
			return cause
		}
		f.byValue[value][position] = cause
	}
	return nil
}

// checkFlaws gives a looked-up value a fault in the rows whose record has a flaw in it.
func (j *join) checkFlaws(n *compute.Node, rows *vector.Mask) {
	causes := j.flaws.byValue[n.Expr.Index]
	if len(causes) == 0 {
		return
	}
	var flawed vector.Mask
	for row := range rows.All() {
		if j.hits[row] != 0 && causes[j.position(row)] != nil {
			flawed.Set(row)
		}
	}
	n.Refuse(&flawed, "the reference record has a bad value")
}

// flaw returns the cause of a looked-up value's fault.
func (m *machine) flaw(n *compute.Node, row int) *control.DataError {
	j := m.joins[n.Args[0].Expr.Index]
	return new(*j.flaws.byValue[n.Expr.Index][j.position(row)])
}
