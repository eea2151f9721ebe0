package keys

import (
	"math/rand/v2"
	"testing"

	"github.com/onepass/onepass/vector"
)

func TestAPerfectTableFindsItsKeysAndNoOthers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	// 26,213 keys fill their places the most. Keys are 0, and multiples of a step.
	for _, count := range []int{vector.Size + 1, 26_213, 1<<16 - 1} {
		for _, step := range []int64{1000, -1 << 40, r.Int64() | 1} {
			slotted := newTable(count)
			for i := range int64(count) {
				slotted.insert(slotted.search(i*step, plain, nil), i*step, plain, nil)
			}
			table := slotted.perfected()
			if table.perfect == nil {
				t.Fatalf("%d multiples of %d have no perfect table", count, step)
			}
			var got, want IDs
			w := &words{low: new([vector.Size]int64), high: new([vector.Size]uint32)}
			for row := range w.low {
				w.low[row], w.high[row] = r.Int64N(2*int64(count))*step*int64(min(row, 1)), plain-uint32(row%9/8)
			}
			table.find(w, vector.FirstRows(vector.Size), &got)
			slotted.find(w, vector.FirstRows(vector.Size), &want)
			if key, _ := table.keyOf(7); got != want || key != 6*step {
				t.Errorf("%d multiples of %d are not found as they are in slots", count, step)
			}
		}
	}
}
