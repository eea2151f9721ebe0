package keys

import (
	"encoding/binary"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/internal/vector"
)

// memo remembers the IDs of short texts of one length by their bytes as they
// stand, which takes a third of the time of encoding and probing them. It suits
// the commonest sort of key: a code with few values, such as a currency.
//
// Longer texts that were looked up are remembered by their spans in their origin.
type memo struct {
	// A memo has a length or an origin.
	length  int
	origin  *vector.Dictionary
	entries [1 << memoBits]memoEntry
	unknown [vector.Size]uint16
}

type memoEntry struct {
	bytes uint64
	id    int32
}

const (
	memoBits = 12
	// memoKeys leaves few keys sharing an entry.
	memoKeys = 1 << memoBits / 8
	// memoAfter is how many rows it takes to be worth making a memo.
	memoAfter = 1 << 14
)

func newMemo(length int, origin *vector.Dictionary) *memo {
	m := &memo{length: length, origin: origin}
	// Bytes of 0 belong in entry 0, so they match no other, and 1 does not.
	m.entries[0].bytes = 1
	return m
}

func (m *memo) entry(bytes uint64) *memoEntry {
	return &m.entries[bytes*golden>>(64-memoBits)]
}

// recall sets the IDs that it knows, and lists the other rows.
//
//go:noinline
func (m *memo) recall(v *vector.Vector, rows vector.Rows, ids *IDs) vector.Rows {
	data, starts, mask, n := raw.Of(v.Data), v.Start, kept[m.length].low, uint(0)
	_, _ = starts[0], ids[0]
	for _, row := range rows {
		i := uint(row) % vector.Size
		bytes := data.Little(starts[i]) & mask
		e := m.entry(bytes)
		if ids[i] = e.id; e.bytes != bytes {
			m.unknown[n%vector.Size] = uint16(i)
			n++
		}
	}
	return m.unknown[:n]
}

// recallSpans is recall for a memo with an origin.
func (m *memo) recallSpans(v *vector.Vector, rows vector.Rows, ids *IDs) vector.Rows {
	n := uint(0)
	for _, row := range rows {
		i := uint(row) % vector.Size
		span := spanOf(v, i)
		e := m.entry(span)
		if ids[i] = e.id; e.bytes != span {
			m.unknown[n%vector.Size] = uint16(i)
			n++
		}
	}
	return m.unknown[:n]
}

func spanOf(v *vector.Vector, i uint) uint64 { return uint64(v.Len[i])<<32 | uint64(v.Start[i]) }

// learn remembers the rows that were found.
func (m *memo) learn(v *vector.Vector, rows vector.Rows, ids *IDs) {
	for _, row := range rows {
		if ids[row] != 0 {
			bytes := spanOf(v, uint(row))
			if m.origin == nil {
				bytes = binary.LittleEndian.Uint64(v.Data[v.Start[row]:]) & kept[m.length].low
			}
			*m.entry(bytes) = memoEntry{bytes, ids[row]}
		}
	}
}
