package decode

import "github.com/onepass/onepass/internal/raw"

const (
	memoBits = 12
	// memoLongest is the most bytes that a Memo keeps of a value.
	memoLongest = 24
)

// Memo remembers what was made of short values of which a file has few
// different ones, such as dates. Its zero value is ready for one thread.
type Memo[T any] struct {
	entries *[1 << memoBits]memoEntry[T]
	used    int
	// unkept is the result for a value that is not remembered.
	unkept T
}

type memoEntry[T any] struct {
	a, b, c uint64
	length  int // zero in an unused entry
	result  T
}

// Find returns the place of a value's result, to be filled unless it was found.
// The value lies in a vector, so has vector.Slack after it.
func (m *Memo[T]) Find(stored []byte) (result *T, found bool) {
	length := len(stored)
	if length == 0 || length > memoLongest {
		return &m.unkept, false
	}
	if m.entries == nil {
		// A few values do not repay the table.
		m.used++
		if m.used < 256 {
			return &m.unkept, false
		}
		m.entries, m.used = new([1 << memoBits]memoEntry[T]), 0
	}
	text := raw.Of(stored)
	a := text.Little(0) & raw.FirstBytes(length)
	b := text.Little(8) & raw.FirstBytes(length-8)
	c := text.Little(16) & raw.FirstBytes(length-16)
	const mix = 0x9E3779B97F4A7C15
	hash := (a + (b+c*mix)*mix) * mix
	for i := (hash ^ hash>>32) * mix >> (64 - memoBits); ; i++ {
		switch e := &m.entries[i%(1<<memoBits)]; {
		case e.a == a && e.b == b && e.c == c && e.length == length:
			return &e.result, true
		case e.length != 0:
		case m.used == len(m.entries)*3/4:
			clear(m.entries[:])
			m.used = 0
			return &m.unkept, false
		default:
			e.a, e.b, e.c, e.length = a, b, c, length
			m.used++
			return &e.result, false
		}
	}
}
