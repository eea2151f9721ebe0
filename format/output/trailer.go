package output

import (
	"math/big"
	"math/bits"
	"strconv"
	"sync"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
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
	sums    []sum
}

// sum is a two's complement integer, low word first, that no rows can overflow.
type sum [3]uint64

func (s *sum) add(n sum) {
	var carry uint64
	for i := range s {
		s[i], carry = bits.Add64(s[i], n[i], carry)
	}
}

func (s *sum) decimal(scale int) string {
	n := big.NewInt(int64(s[2]))
	for _, word := range []uint64{s[1], s[0]} {
		n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(word))
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return new(big.Rat).SetFrac(n, unit).FloatString(scale)
}

func newTrailer(spec *Spec) *trailer {
	return &trailer{items: spec.Trailer, columns: spec.Columns, sums: make([]sum, len(spec.Trailer))}
}

func (t *trailer) add(columns []*vector.Vector, rows vector.Rows) {
	for i, item := range t.items {
		if item.Aggregate != views.Sum {
			continue
		}
		var batch sum
		v := columns[item.Column]
		for _, row := range rows {
			if !v.Empty.Has(int(row)) {
				batch.add(widen(v.Int(int(row))))
			}
		}
		t.mu.Lock()
		t.sums[i].add(batch)
		t.mu.Unlock()
	}
}

func widen(n value.Int128) sum { return sum{n.Low, uint64(n.High), uint64(n.High >> 63)} }

// Trailer returns the totals that the output asked for, if any, once every unit has ended.
func (s *Stream) Trailer() (totals []Total) {
	for i, item := range s.items {
		if item.Aggregate == views.Sum {
			c := s.columns[item.Column]
			totals = append(totals, Total{"sum(" + c.Name + ")", s.sums[i].decimal(c.Scale)})
		} else {
			totals = append(totals, Total{"count", strconv.FormatInt(s.Rows(), 10)})
		}
	}
	return totals
}
