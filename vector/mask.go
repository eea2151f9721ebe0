package vector

import (
	"iter"
	"math/bits"
)

// Mask is a set of the rows of a batch. Sets are split and joined a word at a
// time, so a branch costs next to nothing for each record.
type Mask [Size / 64]uint64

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

// MaskWord returns word w of a mask, given a function that tests four rows from the first on.
// It is small enough to be inlined, and so then is that function.
func MaskWord(w int, four func(first uint) uint64) (word uint64) {
	for at := 60; at >= 0; at -= 4 {
		word = word<<4 | four(uint(64*w+at)&(Size-4))
	}
	return word
}

// Has reports whether the row is in the set.
func (m *Mask) Has(row int) bool { return m[uint(row)%Size/64]>>(uint(row)%64)&1 != 0 }

// Set adds a row.
func (m *Mask) Set(row int) { m[uint(row)%Size/64] |= 1 << (uint(row) % 64) }

// Clear removes a row.
func (m *Mask) Clear(row int) { m[uint(row)%Size/64] &^= 1 << (uint(row) % 64) }

// Any reports whether the set has a row.
func (m *Mask) Any() bool { return m[0] != 0 || *m != none }

var none Mask

// Every logic-table row and every node works on masks, and the compiler does not
// unroll loops, so those below take four words to a turn.

// Covers reports whether the set has all the rows of other.
func (m *Mask) Covers(other *Mask) bool {
	for i := 0; i < len(m); i += 4 {
		if other[i]&^m[i]|other[i+1]&^m[i+1]|other[i+2]&^m[i+2]|other[i+3]&^m[i+3] != 0 {
			return false
		}
	}
	return true
}

// Count returns the number of rows.
func (m *Mask) Count() (n int) {
	for i := 0; i < len(m); i += 4 {
		n += bits.OnesCount64(m[i]) + bits.OnesCount64(m[i+1]) + bits.OnesCount64(m[i+2]) + bits.OnesCount64(m[i+3])
	}
	return n
}

// Add adds the rows of other.
func (m *Mask) Add(other *Mask) {
	for i := 0; i < len(m); i += 4 {
		m[i], m[i+1], m[i+2], m[i+3] = m[i]|other[i], m[i+1]|other[i+1], m[i+2]|other[i+2], m[i+3]|other[i+3]
	}
}

// Keep removes the rows that other lacks.
func (m *Mask) Keep(other *Mask) { m.intersect(m, other) }

// Remove removes the rows of other.
func (m *Mask) Remove(other *Mask) { m.subtract(m, other) }

func (m *Mask) intersect(a, b *Mask) {
	for i := 0; i < len(m); i += 4 {
		m[i], m[i+1], m[i+2], m[i+3] = a[i]&b[i], a[i+1]&b[i+1], a[i+2]&b[i+2], a[i+3]&b[i+3]
	}
}

func (m *Mask) subtract(a, b *Mask) {
	for i := 0; i < len(m); i += 4 {
		m[i], m[i+1], m[i+2], m[i+3] = a[i]&^b[i], a[i+1]&^b[i+1], a[i+2]&^b[i+2], a[i+3]&^b[i+3]
	}
}

// And returns the rows that both sets have.
func (m *Mask) And(other *Mask) (both Mask) {
	both.intersect(m, other)
	return both
}

// Without returns the rows that other lacks.
func (m *Mask) Without(other *Mask) (rest Mask) {
	rest.subtract(m, other)
	return rest
}

// Split sets in to the rows that by has, and out to the others. It reports which of them got any.
func (m *Mask) Split(by, in, out *Mask) (anyIn, anyOut bool) {
	in.intersect(m, by)
	out.subtract(m, by)
	return in.Any(), out.Any()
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
	return room[:list(*m, room)]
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

// First returns the lowest row, or -1 if there is none.
func (m *Mask) First() int {
	for row := range m.All() {
		return row
	}
	return -1
}

// Last returns the highest row, or -1 if there is none.
func (m *Mask) Last() int {
	for i := len(m) - 1; i >= 0; i-- {
		if m[i] != 0 {
			return 64*i + bits.Len64(m[i]) - 1
		}
	}
	return -1
}
