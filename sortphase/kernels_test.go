package sortphase

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func randomEntries(r *rand.Rand, n int) []uint64 {
	entries := make([]uint64, n+Slack)
	for i := range entries {
		entries[i] = r.Uint64()>>(11+r.IntN(53))<<10 | uint64(i)
	}
	return entries
}

func TestKernelsAgreeWithTheirTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for n := 1; n < 300; n++ {
		got := randomEntries(r, n)
		want, spare, limit := slices.Clone(got), make([]uint64, n+Slack)[:n], got[r.IntN(n)]
		if divide(got[:n], spare, limit) != divideGo(want[:n], spare, limit) || !slices.Equal(got, want) {
			t.Fatalf("dividing %d entries", n)
		}
		few := 1 + n%fewEntries
		sortFew(got[:few])
		if sortFewGo(want[:few]); !slices.Equal(got, want) {
			t.Fatalf("sorting %d entries", few)
		}

		var tree [mostBuckets]window
		var windows [BatchRows]window
		for i := range tree {
			tree[i], windows[i%BatchRows] = window{r.Uint64N(3) << 62, r.Uint64N(3) << 62}, window{r.Uint64N(3) << 62, r.Uint64N(3) << 62}
		}
		buckets, wanted, depth := make([]uint16, n+Slack)[:n], make([]uint16, n), n%12
		count := r.IntN(1 << depth)
		descend(&tree, depth, count, &windows, buckets)
		if descendGo(&tree, depth, count, &windows, wanted); !slices.Equal(buckets, wanted) {
			t.Fatalf("descending %d levels", depth)
		}
	}
}

func TestQuicksortThatLosesPatience(t *testing.T) {
	entries := randomEntries(rand.New(rand.NewPCG(2, 2)), 900)[:900]
	want := slices.Sorted(slices.Values(entries))
	if quicksort(entries, make([]uint64, 900+Slack), 1023, 2); !slices.Equal(entries, want) {
		t.Error("the entries are out of order")
	}
}
