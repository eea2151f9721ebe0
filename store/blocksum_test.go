package store

import (
	"bytes"
	"testing"
	"testing/iotest"
)

// Reports keep these checksums, so the recipe cannot change. The value is that of the recipe with xxHash's own C library.
func TestBlockSumFollowsItsRecipe(t *testing.T) {
	const want = "xxh3-blocks:7834ddc363d4828a7c22f0e8a7bc2337"
	content := bytes.Repeat([]byte("0123456789"), 5000)
	got, err := SumBlocks(t.Context(), iotest.HalfReader(iotest.OneByteReader(bytes.NewReader(content))))
	whole, _ := SumBlocks(t.Context(), bytes.NewReader(content))
	if parsed, _ := ParseBlockSum(got); got != want || whole != want || parsed.String() != want || err != nil {
		t.Errorf("got %s and %s, %v", got, whole, err)
	}
}
