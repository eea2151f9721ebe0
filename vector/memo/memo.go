// Package memo caches a function's results by input value, for inputs that have few different values.
//
// A Batch serves a column at a time. Recall fills in the results that it knows and lists the other
// rows; the caller works those out, and tells Learn of each result that may be kept. Each input
// has one place in the cache, which the latest to be learnt takes.
//
// Text serves code that works a value at a time, on text that may be longer than a word.
//
// Both are for one thread.
package memo

import (
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// golden spreads the bits of a word that is multiplied by it.
const golden = 0x9E3779B97F4A7C15

// WordLength is the longest text that a Batch takes.
const WordLength = 8

// Batch caches results by a word of text, a number, or a dictionary's code.
type Batch[T any] struct {
	// An input's entry is chosen by the top sixteen bits of its product with mix.
	entries []entry[T]
	mix     uint64
	// mask has the bytes of a word that hold text. It is 0 for numbers.
	mask uint64
	// byCode takes the place of entries, for codes.
	byCode  []coded[T]
	unknown [vector.Size]uint16
}

type entry[T any] struct {
	input  uint64
	result T
}

type coded[T any] struct {
	result T
	known  bool
}

// ForWords returns a cache for text of one length, up to WordLength. The entries are a power of two, from 2 to 2^16.
func ForWords[T any](length, entries int) *Batch[T] {
	m := ForNumbers[T](entries)
	m.mix, m.mask = golden, raw.FirstBytes(length)
	return m
}

// ForNumbers returns a cache for Narrow numbers. It places them by their low bits, so that close ones never collide.
func ForNumbers[T any](entries int) *Batch[T] {
	m := &Batch[T]{entries: make([]entry[T], entries), mix: 1 << 48}
	// The input 0 belongs in entry 0, so it matches no other unused entry. The input 1 does not belong there.
	m.entries[0].input = 1
	return m
}

// ForCodes returns a cache for the codes of a dictionary.
func ForCodes[T any](of *vector.Dictionary) *Batch[T] {
	return &Batch[T]{byCode: make([]coded[T], of.Len())}
}

func entryOf[T any](entries []entry[T], input, mix uint64) *entry[T] {
	return raw.At(entries, int(input*mix>>48)&(len(entries)-1))
}

// Recall sets the results that are known, and spoils those of the other rows. It lists those rows, until the next call.
func (m *Batch[T]) Recall(v *vector.Vector, rows vector.Rows, results *[vector.Size]T) (unknown vector.Rows) {
	entries, mask, n := m.entries, m.mask, uint(0)
	note := func(i uint, result T, known bool) {
		if results[i] = result; !known {
			m.unknown[n%vector.Size] = uint16(i)
			n++
		}
	}
	_ = results[0]
	switch data := raw.Of(v.Data); {
	case m.byCode != nil:
		byCode, codes := m.byCode, v.Code
		for _, row := range rows {
			i := uint(row) % vector.Size
			c := &byCode[codes[i]]
			note(i, c.result, c.known)
		}
	case mask == 0:
		low := v.Low
		for _, row := range rows {
			i := uint(row) % vector.Size
			e := entryOf(entries, uint64(low[i]), 1<<48)
			note(i, e.result, e.input == uint64(low[i]))
		}
	case rows.Dense() && v.Start == &vector.WordStarts: // which needs neither the list nor the starts
		for i := range results[:len(rows)] {
			input := data.From(8*i).Little(0) & mask
			e := entryOf(entries, input, golden)
			note(uint(i), e.result, e.input == input)
		}
	default:
		starts := v.Start
		for _, row := range rows {
			i := uint(row) % vector.Size
			input := data.Little(starts[i]) & mask
			e := entryOf(entries, input, golden)
			note(i, e.result, e.input == input)
		}
	}
	return m.unknown[:n]
}

// Learn keeps the result for a row's input.
func (m *Batch[T]) Learn(v *vector.Vector, row uint16, result T) {
	var input uint64
	switch {
	case m.byCode != nil:
		m.byCode[v.Code[row]] = coded[T]{result, true}
		return
	case m.mask == 0:
		input = uint64(v.Low[row])
	default:
		input = raw.Of(v.Data).Little(v.Start[row]) & m.mask
	}
	*entryOf(m.entries, input, m.mix) = entry[T]{input, result}
}
