package parquet

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"
)

// wordSlack lets the last value be loaded as a whole word.
const wordSlack = 8

// mostEntryBytes bounds a dictionary page.
const mostEntryBytes = 2 << 20

// goldenRatio spreads keys that are close together over the high bits of their product with it.
const goldenRatio = 0x9E3779B97F4A7C15

// dictionary finds the distinct values of a column in one row group.
type dictionary struct {
	slots []slot
	// entries are the PLAIN values, and starts where each begins.
	entries []byte
	starts  []uint32
	codes   []int32
	// most is how many entries there may be.
	most int
}

// slot holds a short value itself as its key, and a long one's hash.
type slot struct {
	key  uint64
	code int32 // plus one; 0 is a free slot
	long bool
}

// mostEntries is how many distinct values a dictionary may have, among so many.
func mostEntries(values int) int { return max(values/4, 1) }

// reset empties the dictionary, for a column of that many rows.
func (d *dictionary) reset(rows int) {
	d.most = mostEntries(rows)
	slots := 1 << bits.Len(uint(2*d.most-1))
	d.slots = slices.Grow(d.slots[:0], slots)[:slots]
	clear(d.slots)
	d.entries, d.starts, d.codes = d.entries[:0], d.starts[:0], slices.Grow(d.codes[:0], rows)
}

// pays reports whether the values, now that all have been added, repeat enough.
func (d *dictionary) pays() bool {
	return len(d.codes) > 0 && len(d.starts) <= mostEntries(len(d.codes))
}

// add codes some more values, unless the dictionary grows too large.
func (d *dictionary) add(c *column, values []byte) bool {
	slots, codes := d.slots, d.codes
	shift := uint(bits.LeadingZeros64(uint64(len(slots) - 1)))
	for len(values) > 0 {
		size := c.size(values)
		plain := values[:size]
		values = values[size:]
		key, long := keyOf(plain, c.width)
		for at := key * goldenRatio >> shift; ; at = (at + 1) & uint64(len(slots)-1) {
			s := &slots[at]
			if s.code == 0 {
				if len(d.starts) == d.most || len(d.entries)+size > mostEntryBytes {
					return false
				}
				d.starts = append(d.starts, uint32(len(d.entries)))
				d.entries = append(d.entries, plain...)
				*s = slot{key, int32(len(d.starts)), long}
			} else if s.key != key || s.long != long || long && !bytes.HasPrefix(d.entries[d.starts[s.code-1]:], plain) {
				continue
			}
			codes = append(codes, s.code-1)
			break
		}
	}
	d.codes = codes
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
