package sortphase

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/onepass/onepass/internal/raw"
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
		few := 1 + n%mostFew
		sortFew(got[:few])
		sortFewGo(want[:few])
		if !slices.Equal(got, want) {
			t.Fatalf("sorting %d entries", few)
		}
	}
}

func TestFindingAndScattering(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	word := func() uint64 {
		return []uint64{0, math.MaxUint64, r.Uint64() >> r.IntN(64), 1 << r.IntN(64)}[r.IntN(4)]
	}
	order := func(a, b window) int { return cmp.Or(cmp.Compare(a.high, b.high), cmp.Compare(a.low, b.low)) }
	for n := range 200 {
		windows, stride := make([]window, n), smallestRow+n%70
		for i := range windows {
			windows[i] = window{word(), word()}
		}
		slices.SortFunc(windows, order)
		f, data := newFinder(windows, n%2 == 0), make([]byte, BatchRows*stride+Slack)
		at, got, twin := make([]uint32, BatchRows), make([]uint16, BatchRows), make([]uint16, BatchRows)
		for i := range at {
			at[i] = uint32(i * stride)
			raw.Of(data).PutBig(at[i], word())
			raw.Of(data).PutBig(at[i]+8, word())
			data[(i+1)*stride-1] |= byte(i * (stride - smallestRow))
		}
		if find(&f, raw.Of(data), at, got) != findGo(&f, raw.Of(data), at, twin) || !slices.Equal(got, twin) {
			t.Fatalf("finding among %d windows", n)
		}
		var next [mostBuckets]uint32
		for i := range got {
			got[i] &^= tied
			key := windowAt(raw.Of(data), at[i])
			if want := sort.Search(n, func(i int) bool { return order(windows[i], key) > 0 }); int(got[i]) != want {
				t.Fatalf("%d of %d windows are at or below %v, not %d", want, n, key, got[i])
			}
			for b := int(got[i]) + 1; b <= n; b++ {
				next[b] += uint32(stride)
			}
		}
		scattered, twinNext, want := make([]byte, len(data)), next, make([]byte, len(data))
		scatter(raw.Of(scattered), raw.Of(data), uint32(stride), got, &next)
		scatterGo(raw.Of(want), raw.Of(data), uint32(stride), got, &twinNext)
		if !slices.Equal(scattered, want) || next != twinNext {
			t.Fatalf("scattering rows of %d bytes", stride)
		}
	}
}

func TestQuicksortThatLosesPatience(t *testing.T) {
	entries := randomEntries(rand.New(rand.NewPCG(2, 2)), 900)[:900]
	want := slices.Sorted(slices.Values(entries))
	quicksort(entries, make([]uint64, 900+Slack), 1023, 2)
	if !slices.Equal(entries, want) {
		t.Error("the entries are out of order")
	}
}
