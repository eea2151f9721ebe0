package format

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

func TestFewRowsReachTheSortToKeepTwenty(t *testing.T) {
	const batches, most = 50, 20
	text := vector.Column{Type: value.Type{Kind: value.KindText, Charset: value.UTF8}}
	values := rand.New(rand.NewPCG(1, 0)).Perm(batches * vector.Size)
	for _, column := range []vector.Column{wholeNumber, text} {
		top := &topValues{most: most, key: views.SortKey{Descending: true}, keyType: column.Type, memory: 1 << 20}
		b := &vector.Batch{Rows: vector.FirstRows(vector.Size), Columns: vector.Schema{column}.Vectors()}
		sorted, best := 0, 0
		for batch := range slices.Chunk(values, vector.Size) {
			for row, n := range batch {
				if column.Spanned() {
					b.Columns[0].SetBytes(row, fmt.Appendf(nil, "customer %06d", n))
				} else {
					b.Columns[0].Low[row] = int64(n)
				}
			}
			kept, _ := top.split(b)
			for _, row := range kept {
				if sorted++; batch[row] >= len(values)-most {
					best++
				}
			}
		}
		if best != most || sorted > len(values)/100 {
			t.Errorf("%v: kept %d of %d rows, and %d of the first %d", column.Kind, sorted, len(values), best, most)
		}
	}
}

func TestTopValuesKeepToTheirMemory(t *testing.T) {
	const most, memory = 60_000, 64 << 10
	top := &topValues{most: most, keyType: wholeNumber.Type, memory: memory}
	b := &vector.Batch{Rows: vector.FirstRows(vector.Size), Columns: vector.Schema{wholeNumber}.Vectors()}
	for batch := range slices.Chunk(rand.New(rand.NewPCG(1, 0)).Perm(100*vector.Size), vector.Size) {
		for row, n := range batch {
			b.Columns[0].Low[row] = int64(n)
		}
		if _, dropped := top.split(b); slices.ContainsFunc(dropped, func(row uint16) bool { return batch[row] < most }) {
			t.Fatal("dropped a row that is within the bound")
		}
	}
	if held := 8 * cap(top.groups[0].numbers); held > memory {
		t.Errorf("holds %d bytes, want at most %d", held, memory)
	}
}
