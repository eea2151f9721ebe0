package columns

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// numberSize returns the number of bytes needed for a type's signed numbers and the reserved codes.
func numberSize(t value.Type) int {
	digits := t.Digits
	if t.Kind == value.KindDate {
		digits = t.Grain.Digits()
	}
	if digits <= 0 || digits > value.MaxDigits {
		digits = value.MaxDigits
	}
	bound := value.Pow10(digits)
	size := bits.Len64(bound.Low)
	if bound.High != 0 {
		size = 64 + bits.Len64(uint64(bound.High))
	}
	return size/8 + 1
}

// numberFor returns the number that the slot stores as code.
func (s *slot) numberFor(code uint64) int64 { return int64(code - s.bias) }

func (s *slot) holds(n value.Int128) bool {
	small, ok := n.Int64()
	code := uint64(small) + s.bias
	return ok && code >= firstCode && code < 2*s.bias
}

// gather returns the numbers of rows in one slice, and whether they all fit the slot. If they all fit and
// none is empty, the slice may be the vector's own. Otherwise it is a copy that the caller may change.
func (s *slot) gather(c *cursor, v *vector.Vector, rows vector.Rows) (numbers []int64, fit bool) {
	numbers = v.Low[:len(rows)]
	if !rows.Dense() {
		numbers = c.numbers[:len(rows)]
		low := v.Low
		for i, row := range rows {
			numbers[i] = low[row%vector.Size]
		}
	}
	fit = reach(numbers, s.bias) < 2*s.bias
	for i := 0; v.Form == vector.Wide && i < len(rows); i++ {
		fit = fit && v.High[rows[i]] == numbers[i]>>63
	}
	if !fit || v.Empty.Any() {
		numbers = append(c.numbers[:0], numbers...)
	}
	for i := range empties(v, rows) {
		numbers[i] = s.numberFor(emptyCode)
	}
	return numbers, fit
}

// numberKey is a number in a slot.
type numberKey struct {
	onlySlots
	slot
}

func (k *numberKey) pack(c *cursor, v *vector.Vector, rows vector.Rows) error {
	numbers, fit := k.gather(c, v, rows)
	if !fit {
		return errType
	}
	c.deposit(&k.slot, numbers)
	return nil
}

func (k *numberKey) get(c *cursor, v *vector.Vector) {
	if !c.extract(&k.slot, v.Low) {
		return
	}
	for i, n := range v.Low[:len(c.at)] {
		if n == k.numberFor(emptyCode) {
			v.SetEmpty(i)
		}
	}
}

// wideKey stores a number of nine to sixteen bytes in two slots. An empty value is zero in both.
type wideKey struct {
	onlySlots
	high, low slot
}

func newWideKey(to *segment, size int, flip uint64) *wideKey {
	highSize := size - 8
	return &wideKey{
		high: to.add(slot{size: highSize, bigEndian: true, bias: 1 << (8*highSize - 1), flip: flip}),
		low:  to.add(slot{size: 8, bigEndian: true, flip: flip}),
	}
}

func (k *wideKey) pack(c *cursor, v *vector.Vector, rows vector.Rows) error {
	high, low := c.numbers[:len(rows)], c.lengths[:len(rows)]
	unused := uint(64-8*k.high.size) % 64
	for i, row := range rows {
		n := v.Int(int(row))
		if n.High<<unused>>unused != n.High {
			return errType
		}
		high[i], low[i] = n.High, int64(n.Low)
	}
	for i := range empties(v, rows) {
		high[i], low[i] = k.high.numberFor(emptyCode), 0
	}
	c.deposit(&k.high, high)
	c.deposit(&k.low, low)
	return nil
}

func (k *wideKey) get(c *cursor, v *vector.Vector) {
	c.extract(&k.high, &c.numbers)
	c.extract(&k.low, v.Low)
	for i, high := range c.numbers[:len(c.at)] {
		if low := v.Low[i]; low == 0 && high == k.high.numberFor(emptyCode) {
			v.SetEmpty(i)
		} else if high != low>>63 {
			v.SetInt(i, value.Int128{High: high, Low: uint64(low)})
		}
	}
}

// numberValue stores a number in a slot. A number too large for the slot, such as a sum that
// has outgrown its digits, goes in the row's tail instead.
type numberValue struct{ slot }

// wholeNumber is the size of a number in a tail.
const wholeNumber = 16

// outgrown yields each index i for which the number of rows[i] goes in the tail.
func (f *numberValue) outgrown(v *vector.Vector, rows vector.Rows) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, row := range rows {
			if !f.holds(v.Int(int(row))) && !v.Empty.Has(int(row)) && !yield(i) {
				return
			}
		}
	}
}

func (f *numberValue) pack(c *cursor, v *vector.Vector, rows vector.Rows) error {
	numbers, fit := f.gather(c, v, rows)
	if !fit {
		tails := sizes(&c.tailSizes, &c.tailRoom, len(rows))
		for i := range f.outgrown(v, rows) {
			numbers[i] = f.numberFor(inTailCode)
			tails[i] += wholeNumber
		}
	}
	c.deposit(&f.slot, numbers)
	return nil
}

func (f *numberValue) put(c *cursor, v *vector.Vector, rows vector.Rows) error {
	if c.tailSizes == nil {
		return nil
	}
	if _, fit := f.gather(c, v, rows); fit {
		return nil
	}
	for i := range f.outgrown(v, rows) {
		n, tail := v.Int(int(rows[i])), c.data[c.tail(i, wholeNumber):]
		binary.LittleEndian.PutUint64(tail, n.Low)
		binary.LittleEndian.PutUint64(tail[8:], uint64(n.High))
	}
	return nil
}

func (f *numberValue) get(c *cursor, v *vector.Vector) {
	if !c.extract(&f.slot, v.Low) {
		return
	}
	for i, n := range v.Low[:len(c.at)] {
		switch n {
		case f.numberFor(emptyCode):
			v.SetEmpty(i)
		case f.numberFor(inTailCode):
			tail := c.data[c.tail(i, wholeNumber):]
			v.SetInt(i, value.Int128{Low: binary.LittleEndian.Uint64(tail), High: int64(binary.LittleEndian.Uint64(tail[8:]))})
		}
	}
}
