package output

import (
	"strconv"
	"sync"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// TrailerWord opens a closing record, so that no reader takes it for a row.
const TrailerWord = "TRAILER"

// Total is one item of a trailer.
type Total struct {
	// Name is count, or sum(COLUMN).
	Name string
	// Value is a plain decimal.
	Value string
}

// trailer sums the columns that an output's trailer names.
type trailer struct {
	items   []views.TrailerItem
	columns []Column
	mu      sync.Mutex
	sums    []aggregate.ControlTotal
}

func newTrailer(spec *Spec) *trailer {
	return &trailer{items: spec.Trailer, columns: spec.Columns, sums: make([]aggregate.ControlTotal, len(spec.Trailer))}
}

func (t *trailer) add(columns []*vector.Vector, rows vector.Rows) {
	for i, item := range t.items {
		if item.Aggregate != views.Sum {
			continue
		}
		var batch aggregate.ControlTotal
		batch.Add(columns[item.Column], rows)
		t.mu.Lock()
		t.sums[i].Merge(batch)
		t.mu.Unlock()
	}
}

// Trailer returns the totals that the output asked for, if any, once every unit has ended.
func (s *Stream) Trailer() (totals []Total) {
	for i, item := range s.trailer.items {
		if item.Aggregate == views.Sum {
			c := s.trailer.columns[item.Column]
			totals = append(totals, Total{"sum(" + c.Name + ")", s.trailer.sums[i].Decimal(c.Scale)})
		} else {
			totals = append(totals, Total{"count", strconv.FormatInt(s.Rows(), 10)})
		}
	}
	return totals
}

// TrailerLine spells a trailer for people to read.
func TrailerLine(totals []Total) string {
	line := TrailerWord
	for _, total := range totals {
		line += "  " + total.Name + " " + total.Value
	}
	return line
}
