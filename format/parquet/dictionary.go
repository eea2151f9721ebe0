package parquet

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"
)

// wordSlack lets the last value be loaded as a whole word.
const wordSlack = 8

// goldenRatio spreads keys that are close together over the high bits of their product with it.
const goldenRatio = 0x9E3779B97F4A7C15

// dictionary finds the distinct values of a column in one row group.
type dictionary struct {
	slots []slot
	// entries are the PLAIN values, and starts where each begins.
	entries []byte
	starts  []uint32
	codes   []int32
}

// slot holds a short value itself as its key, and a long one's hash.
type slot struct {
	key  uint64
	code int32 // plus one; 0 is a free slot
	long bool
}

// build codes the values, unless more than a quarter of them are distinct.
func (d *dictionary) build(c *column, values []byte, count int) bool {
	most := count/4 + 1
	slotBits := bits.Len(uint(2 * most))
	shift := uint(64 - slotBits)
	d.slots = slices.Grow(d.slots[:0], 1<<slotBits)[:1<<slotBits]
	clear(d.slots)
	d.entries, d.starts = d.entries[:0], d.starts[:0]
	d.codes = slices.Grow(d.codes[:0], count)[:count]
	slots, codes := d.slots, d.codes
	for i := range codes {
		size := c.size(values)
		plain := values[:size]
		values = values[size:]
		key, long := keyOf(plain, c.width)
		for at := key * goldenRatio >> shift; ; at = (at + 1) & uint64(len(slots)-1) {
			s := &slots[at]
			if s.code == 0 {
				if len(d.starts) == most {
					return false
				}
				d.starts = append(d.starts, uint32(len(d.entries)))
				d.entries = append(d.entries, plain...)
				*s = slot{key, int32(len(d.starts)), long}
			} else if s.key != key || s.long != long || long && !bytes.HasPrefix(d.entries[d.starts[s.code-1]:], plain) {
				continue
			}
			codes[i] = s.code - 1
			break
		}
	}
	return true
}

// keyOf returns the key of a PLAIN value: a number or short string itself, and otherwise a hash.
func keyOf(plain []byte, width int) (key uint64, long bool) {
	switch length := uint(len(plain) - 4); {
	case width == 4:
		return uint64(le.Uint32(plain)), false
	case width == 8:
		return le.Uint64(plain), false
	case width == 0 && length < 8:
		return le.Uint64(plain[4:12])&(1<<(8*length)-1) | uint64(length)<<56, false
	default:
		return xxh3.Hash(plain), true
	}
}
