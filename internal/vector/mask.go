package vector

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"unsafe"
)

// Mask is a set of the rows of a batch. Sets are split and joined a word at a
// time, so a branch costs next to nothing for each record.
type Mask [Size / 64]uint64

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
func (r Rows) Mask() (m Mask) {
	if r.Dense() {
		return FirstMask(len(r))
	}
	// Setting bits in one word after another would wait on each store. A byte for
	// each row does not, and a multiplication gathers eight of them.
	var listed [Size]byte
	for _, row := range r {
		listed[row%Size] = 1
	}
	for i := range m {
		var word uint64
		for at := 0; at < 64; at += 8 {
			word = word>>8 | binary.LittleEndian.Uint64(listed[64*i+at:])*0x0102040810204080&(0xFF<<56)
		}
		m[i] = word
	}
	return m
}

// FirstMask returns the set of rows 0 to n-1.
func FirstMask(n int) (m Mask) {
	for i := range n / 64 {
		m[i] = ^uint64(0)
	}
	if n%64 != 0 {
		m[n/64] = 1<<(n%64) - 1
	}
	return m
}

// Has reports whether the row is in the set.
func (m *Mask) Has(row int) bool { return m[uint(row)%Size/64]>>(uint(row)%64)&1 != 0 }

// Set adds a row.
func (m *Mask) Set(row int) { m[uint(row)%Size/64] |= 1 << (uint(row) % 64) }

// Clear removes a row.
func (m *Mask) Clear(row int) { m[uint(row)%Size/64] &^= 1 << (uint(row) % 64) }

// Any reports whether the set has a row.
func (m *Mask) Any() bool {
	var all uint64
	for _, word := range m {
		all |= word
	}
	return all != 0
}

// Count returns the number of rows.
func (m *Mask) Count() (n int) {
	for _, word := range m {
		n += bits.OnesCount64(word)
	}
	return n
}

// Add adds the rows of other.
func (m *Mask) Add(other *Mask) {
	for i := range m {
		m[i] |= other[i]
	}
}

// Keep removes the rows that other lacks.
func (m *Mask) Keep(other *Mask) {
	for i := range m {
		m[i] &= other[i]
	}
}

// Remove removes the rows of other.
func (m *Mask) Remove(other *Mask) {
	for i := range m {
		m[i] &^= other[i]
	}
}

// And returns the rows that both sets have.
func (m *Mask) And(other *Mask) Mask {
	both := *m
	both.Keep(other)
	return both
}

// Without returns the rows that other lacks.
func (m *Mask) Without(other *Mask) Mask {
	rest := *m
	rest.Remove(other)
	return rest
}

// All yields the rows in ascending order.
func (m *Mask) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range m {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// Rows lists the set in ascending order, in room unless the list is dense.
func (m *Mask) Rows(room *[Size]uint16) Rows {
	if n := m.leading(); n >= 0 {
		return FirstRows(n)
	}
	return room[:list(m, room)]
}

// leading returns n if the set is rows 0 to n-1, and otherwise -1.
func (m *Mask) leading() int {
	i := 0
	for i < len(m)-1 && m[i] == ^uint64(0) {
		i++
	}
	others := m[i] & (m[i] + 1)
	for _, word := range m[i+1:] {
		others |= word
	}
	if others != 0 {
		return -1
	}
	return 64*i + bits.Len64(m[i])
}

func (m *Mask) listGo(room *[Size]uint16) int {
	// Eight rows are written for each byte, four to a word, and the next byte's
	// overwrite those that are not in the set. They never pass the end of room.
	const fourOnes = 0x0001_0001_0001_0001
	n, base := uint(0), uint64(0)
	for _, word := range m {
		if word == 0 {
			base += 64 * fourOnes
			continue
		}
		for range 8 {
			listed, to := &byteRows[uint8(word)], (*[2]uint64)(unsafe.Pointer(&room[n%Size]))
			to[0], to[1] = listed[0]+base, listed[1]+base
			n, base, word = n+uint(byteCounts[uint8(word)]), base+8*fourOnes, word>>8
		}
	}
	return int(n)
}

// byteRows lists the set bits of each byte, as eight uint16, and byteCounts counts them.
var byteRows, byteCounts = func() (rows [256][2]uint64, counts [256]uint8) {
	for b := range rows {
		listed := (*[8]uint16)(unsafe.Pointer(&rows[b]))
		for rest := uint8(b); rest != 0; rest &= rest - 1 {
			listed[counts[b]] = uint16(bits.TrailingZeros8(rest))
			counts[b]++
		}
	}
	return rows, counts
}()
