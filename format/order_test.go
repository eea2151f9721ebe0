package format

import (
	"math/rand/v2"
	"testing"

	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

func TestFewRowsReachTheSortToKeepTwenty(t *testing.T) {
	const batches, most = 50, 20
	l := &topValues{most: most, key: views.SortKey{Descending: true}, memory: 1 << 20}
	b := &vector.Batch{Rows: vector.FirstRows(vector.Size), Columns: vector.Schema{wholeNumber}.Vectors()}
	values := rand.New(rand.NewPCG(1, 0)).Perm(batches * vector.Size)
	sorted, best := 0, 0
	for batch := range batches {
		for row := range vector.Size {
			b.Columns[0].Low[row] = int64(values[batch*vector.Size+row])
		}
		kept, _ := l.split(b)
		for _, row := range kept {
			if sorted++; int(b.Columns[0].Low[row]) >= len(values)-most {
				best++
			}
		}
	}
	if best != most || sorted > len(values)/100 {
		t.Errorf("kept %d of %d rows, and %d of the first %d", sorted, len(values), best, most)
	}
}
