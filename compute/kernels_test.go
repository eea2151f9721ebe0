package compute

import (
	"math/rand/v2"
	"testing"

	"github.com/onepass/onepass/internal/tests/vectortest"
	"github.com/onepass/onepass/vector"
)

func TestKernelsAgreeWithTheirGoTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var a, b [vector.Size]int64
		var x, y [vector.Size]int32
		answers, text := make([]uint32, 1+r.IntN(9)), vector.New(vector.Column{})
		for i := range answers {
			answers[i] = r.Uint32()
		}
		for row := range vector.Size {
			a[row], b[row] = r.Int64N(5)<<62+r.Int64N(2), r.Int64N(5)<<62+r.Int64N(2)
			x[row], y[row] = r.Int32N(32*int32(len(answers))), r.Int32()
			room := text.Room(row, r.IntN(80))
			for i := range room {
				room[i] = byte(r.IntN(8))
			}
		}
		rows, apart := vectortest.Rows(r, vector.Size), r.Uint32N(40)
		asked := rows.Mask()
		var got, want struct {
			greater, above, equal, matching, answered vector.Mask
			products, quotients                       [vector.Size]int64
			greatest                                  uint64
			numbers                                   [vector.Size]int64
			codes                                     [vector.Size]int32
			passed                                    vector.Flags
		}
		markGreater(&got.greater, &a, &b, &asked)
		markGreaterGo(&want.greater, &a, &b, &asked)
		markAbove(&got.above, &a, b[0], &asked)
		markAboveGo(&want.above, &a, b[0], &asked)
		markEqual(&got.equal, &a, &b, &asked)
		markEqualGo(&want.equal, &a, &b, &asked)
		markAnswered(&got.answered, &x, answers, &asked)
		markAnsweredGo(&want.answered, &x, answers, &asked)
		mergeNumbers(&got.numbers, &asked, &a, &b)
		mergeGo(&want.numbers, &asked, &a, &b)
		mergeCodes(&got.codes, &asked, &x, &y)
		mergeGo(&want.codes, &asked, &x, &y)
		siftEnds(&got.passed, text, rows, apart, 1, 2)
		siftEndsGo(&want.passed, text, rows, apart, 1, 2)
		markMatching(&got.matching, &a, 3<<62, 1<<62, &asked)
		markMatchingGo(&want.matching, &a, 3<<62, 1<<62, &asked)
		reciprocal, shift := r.Uint64(), r.UintN(64)
		got.greatest = divideByReciprocal(&got.quotients, &a, rows, 50, reciprocal, shift)
		want.greatest = divideByReciprocalGo(&want.quotients, &a, rows, 50, reciprocal, shift)
		for row := range vector.Size {
			a[row], b[row] = int64(r.Uint64())>>32, int64(r.Uint64())>>(30+shift%3)
		}
		if fit := multiply(&got.products, &a, &b, rows); fit != multiplyGo(&want.products, &a, &b, rows) {
			t.Fatalf("the twins differ on whether %v times %v fits", a, b)
		} else if !fit {
			got.products = want.products
		}
		if got != want {
			t.Fatalf("the twins differ on the rows %v", rows)
		}
	}
}
