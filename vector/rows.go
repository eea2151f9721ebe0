package vector

import (
	"encoding/binary"

	"github.com/onepass/onepass/internal/raw"
)

// Rows lists rows of a batch. Loops index with row%Size, which spares the bounds check.
type Rows []uint16

var ascending = func() (rows [Size]uint16) {
	for i := range rows {
		rows[i] = uint16(i)
	}
	return rows
}()

// FirstRows lists rows 0 to n-1. The list is shared and must not be changed.
func FirstRows(n int) Rows { return ascending[:n:n] }

// Dense reports whether the list came from FirstRows, so that a kernel may ignore it.
func (r Rows) Dense() bool { return len(r) > 0 && &r[0] == &ascending[0] }

// Mask returns the set of the listed rows.
func (r Rows) Mask() Mask {
	if r.Dense() {
		return FirstMask(len(r))
	}
	var listed Flags
	for _, row := range r {
		listed.Set(row, true)
	}
	return listed.Mask()
}

// Lister turns masks into lists, and remembers the latest. Keeping more is slower:
// it is quicker to list a mask again than to miss the cache. The zero value is ready.
type Lister struct {
	mask Mask
	rows Rows
	room [Size]uint16
}

// Rows lists a mask. The list is valid until the next call.
func (l *Lister) Rows(mask *Mask) Rows {
	if l.mask != *mask {
		l.mask, l.rows = *mask, mask.Rows(&l.room)
	}
	return l.rows
}

// Flags gathers a set a byte for each row, because setting the bits of one word
// in turn would make each row wait for the one before.
type Flags [Size]uint8

// Set says whether a row is in the set.
func (f *Flags) Set(row uint16, in bool) { f[row%Size] = raw.One[uint8](in) }

// Mask returns the set.
func (f *Flags) Mask() (m Mask) {
	for i := range m {
		var word uint64
		for at := 0; at < 64; at += 8 {
			word = word>>8 | raw.PackBits(binary.LittleEndian.Uint64(f[64*i+at:]))<<56
		}
		m[i] = word
	}
	return m
}
