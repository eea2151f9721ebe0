package aggregate

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/onepass/onepass/internal/tests/vectortest"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// TestInnerGroupsAgreeWithTheTable feeds the same rows as a dense list, and as one that only the table takes.
func TestInnerGroupsAgreeWithTheTable(t *testing.T) {
	for seed := range uint64(80) {
		r := rand.New(rand.NewPCG(seed, 0))
		domains := vectortest.Domains{vectortest.NewDomain(r, 9), vectortest.NewNumbers(r, 9)}
		columns := []Column{{Column: domains[0].Column, Func: []views.Aggregate{Key, views.First}[r.IntN(2)]}, {Column: domains[1].Column, Func: views.Sum}}
		dense, listed := NewRuns(columns, 2), NewRuns(columns, 2)
		batch := vector.Batch{Columns: domains.Vectors(), Shared: new([vector.Size]uint8)}
		groupSize := 1 + r.IntN(9)
		for range 5 {
			batch.Rows = vector.FirstRows(1 + r.IntN(vector.Size))
			domains.Fill(r, batch.Columns, batch.Rows, domains.Pick(r, len(batch.Rows)))
			for i := range batch.Shared {
				batch.Shared[i] = []uint8{0, 1, 2, 130, 2}[min(r.IntN(2*groupSize), 4)]
			}
			got, err := dense.Add(&batch)
			batch.Rows = slices.Clone(batch.Rows)
			want, wantErr := listed.Add(&batch)
			if err != nil || wantErr != nil || !slices.Equal(got.Shared[:len(got.Rows)], want.Shared[:len(want.Rows)]) {
				t.Fatalf("seed %d: %d groups and %v, want %d and %v", seed, len(got.Rows), err, len(want.Rows), wantErr)
			}
			for row := range got.Rows {
				if a, b := domains.Get(got.Columns, row), domains.Get(want.Columns, row); a != b {
					t.Fatalf("seed %d, group %d: got %v, want %v", seed, row, a[:2], b[:2])
				}
			}
		}
	}
}
