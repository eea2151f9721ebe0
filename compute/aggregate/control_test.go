package aggregate

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

func TestControlTotalIsExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var got ControlTotal
	want := new(big.Int)
	for round := range 600 {
		v := vector.New(vector.Column{Type: value.Type{Kind: value.KindNumber}})
		mask := vector.FirstMask(random.IntN(vector.Size + 1))
		for row := range vector.Size {
			v.SetInt(row, []value.Int128{
				value.Int(math.MaxInt64), value.Int(math.MinInt64), value.Int(int64(random.Uint64())), value.Int(-1),
				{Low: random.Uint64(), High: math.MaxInt64}, {Low: random.Uint64(), High: int64(random.Uint64())},
			}[round/2%6])
			if round%2 == 0 && random.IntN(3) == 0 {
				mask.Clear(row)
			}
		}
		rows := mask.Rows(new([vector.Size]uint16))
		if isConstant := round/2%6 < 4 && round/2%6 != 2; isConstant && round%5 == 0 {
			got.AddConstant(v, rows)
		} else {
			got.Add(v, rows)
		}
		for _, row := range rows {
			n := v.Int(int(row))
			want.Add(want, new(big.Int).Lsh(big.NewInt(n.High), 64)).Add(want, new(big.Int).SetUint64(n.Low))
		}
		if got.Decimal(0) != want.String() {
			t.Fatalf("round %d: got %v, want %v", round, got.Decimal(0), want)
		}
	}
}

func BenchmarkControlTotal(b *testing.B) {
	v := vector.New(vector.Column{Type: value.Type{Kind: value.KindNumber}})
	var s ControlTotal
	for b.Loop() {
		s.Add(v, vector.FirstRows(vector.Size))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/vector.Size, "ns/value")
}
