package keys

import (
	"encoding/binary"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// memo remembers the IDs of short texts of one length by their bytes as they
// stand, which takes a third of the time of encoding and probing them. It suits
// the commonest sort of key: a code with few values, such as a currency.
//
// Texts that were looked up are remembered by their codes in their origin.
type memo struct {
	// A memo has a length and entries, or an origin and an ID for each of its codes.
	length  int
	entries *[1 << memoBits]memoEntry
	origin  *vector.Dictionary
	byCode  []int32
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
	// memoCodes is the largest origin whose IDs stay in the cache.
	memoCodes = 1 << 14
	// memoAfter is how many rows it takes to be worth making a memo.
	memoAfter = 1 << 14
)

func newMemo(length int, origin *vector.Dictionary) *memo {
	if origin != nil {
		return &memo{origin: origin, byCode: make([]int32, origin.Len())}
	}
	m := &memo{length: length, entries: new([1 << memoBits]memoEntry)}
	// Bytes of 0 belong in entry 0, so they match no other, and 1 does not.
	m.entries[0].bytes = 1
	return m
}

func slotOf(bytes uint64) uint64 { return bytes * golden >> (64 - memoBits) }

// recall sets the IDs that it knows, and lists the other rows.
//
//go:noinline
func (m *memo) recall(v *vector.Vector, rows vector.Rows, ids *IDs) vector.Rows {
	data, starts, mask, n := raw.Of(v.Data), v.Start, raw.FirstBytes(m.length), uint(0)
	entries := m.entries
	_, _, _ = starts[0], ids[0], entries[0]
	for _, row := range rows {
		i := uint(row) % vector.Size
		bytes := data.Little(starts[i]) & mask
		e := &entries[slotOf(bytes)]
		ids[i] = e.id
		if e.bytes != bytes {
			m.unknown[n%vector.Size] = uint16(i)
			n++
		}
	}
	return m.unknown[:n]
}

// recallWords is recall for the first rows of a column of words, which needs neither a list nor starts.
//
//go:noinline
func (m *memo) recallWords(data raw.Bytes, ids []int32) vector.Rows {
	entries, mask, n := m.entries, raw.FirstBytes(m.length), uint(0)
	_ = entries[0]
	for i := range ids {
		bytes := data.From(8*i).Little(0) & mask
		e := &entries[slotOf(bytes)]
		ids[i] = e.id
		if e.bytes != bytes {
			m.unknown[n%vector.Size] = uint16(i)
			n++
		}
	}
	return m.unknown[:n]
}

// recallCodes is recall for a memo with an origin.
//
//go:noinline
func (m *memo) recallCodes(v *vector.Vector, rows vector.Rows, ids *IDs) vector.Rows {
	codes, byCode, n := v.Code, m.byCode, uint(0)
	_, _ = codes[0], ids[0]
	for _, row := range rows {
		i := uint(row) % vector.Size
		id := byCode[codes[i]]
		ids[i] = id
		if id == 0 {
			m.unknown[n%vector.Size] = uint16(i)
			n++
		}
	}
	return m.unknown[:n]
}

// learn remembers the rows that were found.
func (m *memo) learn(v *vector.Vector, rows vector.Rows, ids *IDs) {
	for _, row := range rows {
		switch {
		case m.origin != nil:
			m.byCode[v.Code[row]] = ids[row]
		case ids[row] != 0:
			bytes := binary.LittleEndian.Uint64(v.Data[v.Start[row]:]) & raw.FirstBytes(m.length)
			m.entries[slotOf(bytes)] = memoEntry{bytes, ids[row]}
		}
	}
}
