package summary

import (
	"math/rand/v2"
	"testing"

	"github.com/onepass/onepass/internal/tests/vectortest"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

func TestKernelsAgreeWithTheirGoTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var high, digits, places, got, want keys.IDs
		array := make([]int32, vector.Size)
		for i := range high {
			high[i], digits[i], array[i] = r.Int32N(20), r.Int32N(25), r.Int32N(500)
		}
		rows := vectortest.Rows(r, vector.Size)
		spell(&places, &high, 25, &digits, rows)
		spellGo(&high, &high, 25, &digits, rows)
		if lookUp(array, &places, rows, &got) != lookUp(array, &high, rows, &want) || got != want {
			t.Fatalf("the twins differ on the rows %v", rows)
		}
	}
}
