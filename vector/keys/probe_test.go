package keys

import (
	"math/rand/v2"
	"testing"

	"github.com/onepass/onepass/internal/tests/vectortest"
	"github.com/onepass/onepass/vector"
)

func TestProbingAgreesWithItsGoTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		slots := make([]slot, 16)
		for i := range slots {
			slots[i] = slot{r.Int64N(3) << 40, r.Uint32N(2), r.Int32N(3) << r.IntN(30)}
		}
		slots[r.IntN(len(slots))].id = 0
		var low [vector.Size]int64
		var high [vector.Size]uint32
		for i := range low {
			low[i], high[i] = r.Int64N(3)<<40, r.Uint32N(2)
		}
		var got, want struct {
			next  slotNumbers
			ids   IDs
			found vector.Mask
		}
		rows := vectortest.Rows(r, vector.Size)
		aim(slots, &low, &high, rows, &got.next)
		aimGo(slots, &low, &high, rows, &want.next)
		probe(slots, &words{low: &low, high: &high}, rows, &got.ids)
		probeGo(slots, &words{low: &low, high: &high}, rows, &want.ids)
		got.found, want.found = markFound(&got.ids), markFoundGo(&want.ids)
		if got != want {
			t.Fatalf("the twins differ on the slots %v", slots)
		}
	}
}
