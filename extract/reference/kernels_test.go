package reference

import (
	"math/rand/v2"
	"testing"

	"github.com/onepass/onepass/internal/tests/vectortest"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

func TestKernelsAgreeWithTheirGoTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	const n = 20
	for range 300 {
		limits := []int64{1 + r.Int64()>>r.IntN(63)/2, 1 + r.Int64N(1<<r.IntN(31))}
		columns, versions := sideBySide(n, limits), make([]fewVersions, n)
		for hit := range n {
			columns[0].put(hit, r.Int64N(limits[0])^-r.Int64N(2))
			columns[1].put(hit, r.Int64N(limits[1]))
			for i := range few {
				versions[hit].starts[i], versions[hit].hits[i] = int32(10*i-r.IntN(30)/3), r.Int32N(200)-1
			}
		}
		var got, want struct {
			numbers     [vector.Size]int64
			codes, hits keys.IDs
			crowded     bool
		}
		var asOf [vector.Size]int64
		for row := range asOf {
			got.hits[row], asOf[row] = r.Int32N(n), r.Int64N(50)<<(30*r.IntN(2))
		}
		want.hits = got.hits
		rows, mirror := vectortest.Rows(r, vector.Size), -r.Int64N(2)
		fetchNumbers(&columns[0], &got.numbers, &got.hits, rows)
		fetchGo[int64](&columns[0], &want.numbers, &want.hits, rows)
		fetchCodes(&columns[1], &got.codes, &got.hits, rows)
		fetchGo[int32](&columns[1], &want.codes, &want.hits, rows)
		got.crowded = countVersions(versions, &asOf, mirror, rows, &got.hits)
		want.crowded = countVersionsGo(versions, &asOf, mirror, rows, &want.hits)
		if got != want {
			t.Fatalf("the twins differ with the limits %v and the mirror %d", limits, mirror)
		}
	}
}
