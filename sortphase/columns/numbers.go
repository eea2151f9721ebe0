package columns

import (
	"encoding/binary"
	"math/bits"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
)

// numberSize returns the bytes that hold a type's numbers, with their sign and a few codes to spare.
func numberSize(t value.Type) int {
	digits := t.Digits
	if t.Kind == value.KindDate {
		digits = t.Grain.Layout().Width()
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

// The codes that no number has.
const (
	emptyCode = iota
	inTailCode
	firstCode
)

// packing holds a number in up to eight bytes, as a code: the number plus a bias.
type packing struct {
	bytes int
	bias  uint64
	mask  uint64 // of the bytes
}

func newPacking(size int) packing {
	return packing{bytes: size, bias: 1 << (min(8*size, 63) - 1), mask: lowBytes(size)}
}

func (p packing) size() int { return p.bytes }

func (p packing) holds(n value.Int128) bool {
	small, ok := n.Int64()
	code := uint64(small) + p.bias
	return ok && code >= firstCode && code < 2*p.bias
}

func (p packing) holdsAll(v *vector.Vector, rows vector.Rows) bool {
	var all uint64
	low, bias := v.Low, p.bias
	for _, row := range rows {
		code := uint64(low[row%vector.Size]) + bias
		all |= code | (code - firstCode)
	}
	if v.Form == vector.Wide {
		for _, row := range rows {
			if v.High[row] != low[row]>>63 {
				return false
			}
		}
	}
	return all < 2*bias
}

// numberKey is a big-endian code. Flip is all ones for a descending key.
type numberKey struct {
	packing
	flip uint64
}

func (k *numberKey) put(c *cursor, v *vector.Vector, rows vector.Rows) error {
	if !k.holdsAll(v, rows) {
		return errType
	}
	field, at, low := c.field(k.bytes), c.at[:len(rows)], v.Low
	bias, keep, shift, flip := k.bias, ^k.mask, uint(64-8*k.bytes)%64, k.flip&k.mask
	for i, row := range rows {
		field.Merge(at[i], keep, bits.ReverseBytes64((uint64(low[row%vector.Size])+bias)<<shift)^flip)
	}
	for i := range empties(v, rows) {
		field.Merge(at[i], keep, emptyCode^flip)
	}
	return nil
}

func (k *numberKey) get(c *cursor, v *vector.Vector) {
	field, low := c.field(k.bytes), v.Low[:len(c.at)]
	bias, shift, flip := k.bias, uint(64-8*k.bytes)%64, k.flip
	for i, at := range c.at {
		code := (field.Big(at) ^ flip) >> shift
		low[i] = int64(code - bias)
		if code == emptyCode {
			low[i] = 0
			v.Empty.Set(i)
		}
	}
}

// wideKey is a big-endian code of nine to sixteen bytes.
type wideKey struct {
	bytes int
	flip  uint64
}

func (k *wideKey) size() int { return k.bytes }

func (k *wideKey) put(c *cursor, v *vector.Vector, rows vector.Rows) error {
	high, low := c.field(k.bytes-8), c.field(8)
	shift := uint(128 - 8*k.bytes)
	for i, row := range rows {
		n := v.Int(int(row))
		if n.High<<shift>>shift != n.High {
			return errType
		}
		code := uint64(n.High)<<shift ^ 1<<63
		if v.Empty.Has(int(row)) {
			code, n.Low = emptyCode, 0
		}
		binary.BigEndian.PutUint64(high.Word(c.at[i])[:], code^k.flip)
		binary.BigEndian.PutUint64(low.Word(c.at[i])[:], n.Low^k.flip)
	}
	return nil
}

func (k *wideKey) get(c *cursor, v *vector.Vector) {
	high, low := c.field(k.bytes-8), c.field(8)
	shift := uint(128 - 8*k.bytes)
	for i, at := range c.at {
		code := high.Big(at) ^ k.flip
		n := value.Int128{High: int64(code^1<<63) >> shift, Low: low.Big(at) ^ k.flip}
		if code>>shift|n.Low == emptyCode {
			n = value.Int128{}
			v.Empty.Set(i)
		}
		v.SetInt(i, n)
	}
}

// numberValue is a little-endian code. A number too large for it, such as a sum
// that has outgrown its digits, lies whole in the row's tail.
type numberValue struct{ packing }

const wholeNumber = 16

func (f *numberValue) measure(v *vector.Vector, rows vector.Rows, tails []uint32) bool {
	if f.holdsAll(v, rows) {
		return false
	}
	for i, row := range rows {
		if !v.Empty.Has(int(row)) && !f.holds(v.Int(int(row))) {
			tails[i] += wholeNumber
		}
	}
	return true
}

func (f *numberValue) put(c *cursor, v *vector.Vector, rows vector.Rows) error {
	field, at, low, bias, mask := c.field(f.bytes), c.at[:len(rows)], v.Low, f.bias, f.mask
	for i, row := range rows {
		field.Merge(at[i], ^mask, (uint64(low[row%vector.Size])+bias)&mask)
	}
	for i := range empties(v, rows) {
		field.Merge(at[i], ^mask, emptyCode)
	}
	if c.tailAt == nil || f.holdsAll(v, rows) {
		return nil
	}
	for i, row := range rows {
		if n := v.Int(int(row)); !v.Empty.Has(int(row)) && !f.holds(n) {
			field.Merge(at[i], ^mask, inTailCode)
			binary.LittleEndian.PutUint64(c.data[c.tailAt[i]:], n.Low)
			binary.LittleEndian.PutUint64(c.data[c.tailAt[i]+8:], uint64(n.High))
			c.tailAt[i] += wholeNumber
		}
	}
	return nil
}

func (f *numberValue) get(c *cursor, v *vector.Vector) {
	field, low, bias, mask := c.field(f.bytes), v.Low[:len(c.at)], f.bias, f.mask
	var special uint64
	for i, at := range c.at {
		code := field.Little(at) & mask
		low[i] = int64(code - bias)
		special |= code - firstCode
	}
	if int64(special) >= 0 {
		return
	}
	for i, at := range c.at {
		switch field.Little(at) & mask {
		case emptyCode:
			v.SetInt(i, value.Int128{})
			v.Empty.Set(i)
		case inTailCode:
			tail := c.data[c.tailAt[i]:]
			v.SetInt(i, value.Int128{Low: binary.LittleEndian.Uint64(tail), High: int64(binary.LittleEndian.Uint64(tail[8:]))})
			c.tailAt[i] += wholeNumber
		}
	}
}
