package aggregate

import (
	"fmt"
	"math/bits"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// bias is the cell of a sum of zero. Whatever int64 is added to a cell that is
// not negative, it wraps or leaves that range only by turning negative, so the OR
// of the cells written checks a whole batch for overflow.
const bias = 1 << 62

// together is the most sums that one loop adds: they fill a vector register.
const together = 4

type numbers = *[vector.Size]int64

func (t *Table) sum(rows vector.Rows, groups []int32, values []*vector.Vector) {
	if len(rows) == 0 {
		return
	}
	for sums := t.sums; len(sums) > 0; {
		var low [together]numbers
		n := 0
		for ; n < min(together, len(sums)) && t.columns[sums[n]].wide == nil && values[sums[n]].Form == vector.Narrow; n++ {
			low[n] = values[sums[n]].Low
		}
		if n == 0 || !t.columns[sums[0]].sumNarrow(rows, groups, low, n) {
			n = max(n, 1)
			for _, i := range sums[:n] {
				t.sumWide(&t.columns[i], rows, groups, values[i])
			}
		}
		sums = sums[n:]
	}
}

// sumNarrow adds to the column's cells and their neighbours. If one overflows it leaves them all as they were.
func (c *column) sumNarrow(rows vector.Rows, groups []int32, low [together]numbers, n int) (ok bool) {
	if add(c.cells(0), c.stride(), rows, groups, low, n) {
		return true
	}
	for k, added := range low[:n] {
		for i, row := range rows {
			c.cells(int(groups[i]))[k] -= added[row]
		}
	}
	return false
}

// sumWide adds beside the cells, which keep what they hold.
func (t *Table) sumWide(c *column, rows vector.Rows, groups []int32, v *vector.Vector) {
	if c.wide == nil {
		c.wide = make([]int192, t.groups)
	}
	for i, row := range rows {
		c.wide[groups[i]].add(v.Int(int(row)))
	}
}

func (c *column) readSums(v *vector.Vector, cells []int64, stride, first, n int) error {
	low := v.Low[:n]
	for row := range low {
		low[row] = cells[row*stride] - bias
	}
	if c.wide == nil {
		return nil
	}
	for row, w := range c.wide[first:][:n] {
		w.add(value.Int(low[row]))
		total := w.low128()
		if int64(w[2]) != total.High>>63 || total.Digits() > value.MaxDigits {
			return fmt.Errorf("a total of column %s has more than %d digits: give the column fewer decimals, or split it by another key", c.Name, value.MaxDigits)
		}
		v.SetInt(row, total)
	}
	return nil
}

// int192 is a number, low word first, that no count of 128-bit additions overflows.
type int192 [3]uint64

func widen(n value.Int128) int192 { return int192{n.Low, uint64(n.High), uint64(n.High >> 63)} }

func (w *int192) add(n value.Int128) {
	low, carry := bits.Add64(w[0], n.Low, 0)
	middle, carry := bits.Add64(w[1], uint64(n.High), carry)
	high, _ := bits.Add64(w[2], uint64(n.High>>63), carry)
	w[0], w[1], w[2] = low, middle, high
}

func (w *int192) low128() value.Int128 { return value.Int128{Low: w[0], High: int64(w[1])} }
