package aggregate

import (
	"math/big"
	"math/bits"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// ControlTotal is the exact sum of a column over all groups. It shares no code
// with Table, whose work it checks. The zero value is zero.
//
// It is a two's complement integer, low word first: such a sum can pass 128 bits, but not 192.
type ControlTotal [3]uint64

// Merge adds another total.
func (t *ControlTotal) Merge(other ControlTotal) {
	var carry uint64
	t[0], carry = bits.Add64(t[0], other[0], 0)
	t[1], carry = bits.Add64(t[1], other[1], carry)
	t[2] += other[2] + carry
}

func (t *ControlTotal) add(n value.Int128) {
	t.Merge(ControlTotal{n.Low, uint64(n.High), uint64(n.High >> 63)})
}

// Add adds some rows of a vector. Their sum may outgrow 64 bits, so it adds the values
// with wrap-around and their upper halves exactly, and the two settle the true sum.
// Empty rows hold zero.
func (t *ControlTotal) Add(v *vector.Vector, rows vector.Rows) {
	if v.Form != vector.Narrow {
		for _, row := range rows {
			t.add(v.Int(int(row)))
		}
		return
	}
	t.addHalves(sumHalves(v.Low, rows))
}

// sumHalves adds up some rows with wrap-around, and their upper halves exactly.
//
//go:noinline
func sumHalves(values numbers, rows vector.Rows) (wrapped, upper int64) {
	_ = values[0]
	i := 0
	for ; i < len(rows)-3; i += 4 {
		four := (*[4]uint16)(rows[i:])
		a, b := *raw.At(values[:], int(four[0])), *raw.At(values[:], int(four[1]))
		c, d := *raw.At(values[:], int(four[2])), *raw.At(values[:], int(four[3]))
		wrapped, upper = wrapped+a+b+c+d, upper+a>>32+b>>32+c>>32+d>>32
	}
	for _, row := range rows[i:] {
		wrapped, upper = wrapped+values[row], upper+values[row]>>32
	}
	return wrapped, upper
}

// AddConstant is Add for a vector whose rows are all alike, such as that of a count.
func (t *ControlTotal) AddConstant(v *vector.Vector, rows vector.Rows) {
	if v.Form != vector.Narrow || len(rows) == 0 {
		t.Add(v, rows)
		return
	}
	n, times := v.Low[rows[0]], int64(len(rows))
	t.addHalves(n*times, n>>32*times)
}

func (t *ControlTotal) addHalves(wrapped, upper int64) {
	low, carry := bits.Add64(uint64(upper<<32), uint64(wrapped-upper<<32), 0)
	t.add(value.Int128{Low: low, High: upper>>32 + int64(carry)})
}

// Decimal spells the total of a column that has so many decimals.
func (t *ControlTotal) Decimal(scale int) string {
	n := big.NewInt(int64(t[2]))
	for _, word := range []uint64{t[1], t[0]} {
		n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(word))
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return new(big.Rat).SetFrac(n, unit).FloatString(scale)
}
