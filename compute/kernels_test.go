package compute

import (
	"math/rand/v2"
	"testing"

	"github.com/onepass/onepass/internal/tests/vectortest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

func TestKernelsAgreeWithTheirGoTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var a, b [vector.Size]int64
		var x [vector.Size]int32
		answers, text := make([]uint32, 1+r.IntN(9)), vector.New(vector.Column{})
		for i := range answers {
			answers[i] = r.Uint32()
		}
		for row := range vector.Size {
			a[row], b[row] = r.Int64N(5)<<62+r.Int64N(2), r.Int64N(5)<<62+r.Int64N(2)
			x[row] = r.Int32N(32 * int32(len(answers)))
			room := text.Room(row, r.IntN(80))
			for i := range room {
				room[i] = byte(r.IntN(8))
			}
		}
		rows, apart := vectortest.Rows(r, vector.Size), r.Uint32N(40)
		asked := rows.Mask()
		var got, want struct {
			greater, above, equal, matching, answered vector.Mask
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
		siftEnds(&got.passed, text, rows, apart, 1, 2)
		siftEndsGo(&want.passed, text, rows, apart, 1, 2)
		markMatching(&got.matching, &a, 3<<62, 1<<62, &asked)
		markMatchingGo(&want.matching, &a, 3<<62, 1<<62, &asked)
		if got != want {
			t.Fatalf("the twins differ on the rows %v", rows)
		}
	}
}

func TestMultiplyKnowsWhatFits(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	var a, b, got [vector.Size]int64
	for range 20000 {
		a[0], b[0] = int64(r.Uint64())>>r.IntN(64), -1<<r.IntN(64)^r.Int64N(3)-1
		product, _ := value.Int(a[0]).Mul(value.Int(b[0]))
		want, fits := product.Int64()
		if multiply(&got, &a, &b, vector.FirstRows(1)) != fits || fits && got[0] != want {
			t.Fatalf("%d times %d gave %d", a[0], b[0], got[0])
		}
	}
}
