package columns

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/sortphase"
	"github.com/onepass/onepass/vector"
)

func randomNumbers(r *rand.Rand, n int) []int64 {
	numbers := make([]int64, vector.Size)
	for i := range numbers {
		numbers[i] = int64(r.Uint64()) >> r.IntN(64)
	}
	return numbers[:n]
}

func TestSlotKernelsAgreeWithTheirTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for n := 1; n <= vector.Size; n++ {
		s := (&segment{size: r.IntN(8)}).add(slot{size: 1 + r.IntN(8), bigEndian: r.IntN(2) == 0, bias: 1 << r.IntN(64), flip: -r.Uint64N(2)})
		numbers := randomNumbers(r, n)
		var got, want [2]plane
		deposit(&s, &got, numbers)
		depositGo(&s, &want, numbers)
		if !slices.Equal(got[0][:n], want[0][:n]) || !slices.Equal(got[1][:n], want[1][:n]) {
			t.Fatalf("depositing in %+v", s)
		}
		twin := make([]int64, n)
		if special := extract(&s, &got, numbers); extractGo(&s, &got, twin) && !special || !slices.Equal(numbers, twin) {
			t.Fatalf("extracting from %+v", s)
		}
	}
}

func TestRowKernelsAgreeWithTheirTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var counts [shortKeys + 1]uint8
	for size := 16; size < 120; size++ {
		for i := range counts {
			counts[i] = uint8(min(i, 16<<(size%2))) // keys of two words, and of four
		}
		at := make([]uint32, 1+r.IntN(vector.Size))
		data := make([]byte, len(at)*size+sortphase.Slack)
		for i := range at {
			at[i], data[i*size+r.IntN(size)] = uint32(i*size), byte(r.Uint32())
		}
		shared, twin := make([]uint8, len(at)), make([]uint8, len(at))
		compareShort(raw.Of(data), at, &counts, shared)
		compareShortGo(raw.Of(data), at, &counts, twin)
		if !slices.Equal(shared, twin) {
			t.Fatalf("comparing rows of %d bytes", size)
		}
		planes, back := make([]plane, 16), make([]byte, len(data))
		load(raw.Of(data), at, planes, size)
		chunk, twinChunk := (*[chunkPlanes]plane)(planes), new([chunkPlanes]plane)
		loadChunkGo(raw.Of(data), at, twinChunk, 0)
		storeLoosely(raw.Of(back), at, planes, size)
		if end := len(at) * size; *chunk != *twinChunk || !bytes.Equal(back[:end], data[:end]) {
			t.Fatalf("copying rows of %d bytes", size)
		}
	}
}
