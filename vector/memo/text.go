package memo

import "github.com/onepass/onepass/internal/raw"

const (
	textBits = 12
	// longestText is the most bytes that a Text keeps of a value.
	longestText = 24
)

// Text caches results by short text, such as the spelling of a date. It forgets them all when it is full. The zero value is ready.
type Text[T any] struct {
	entries *[1 << textBits]textEntry[T]
	used    int
	// unkept is the result for a value that is not remembered.
	unkept T
}

type textEntry[T any] struct {
	a, b, c uint64
	length  int // zero in an unused entry
	result  T
}

// Find returns the place of a value's result, to be filled unless it was found.
// The value lies in a vector, so has vector.Slack after it.
func (m *Text[T]) Find(stored []byte) (result *T, found bool) {
	length := len(stored)
	if length == 0 || length > longestText {
		return &m.unkept, false
	}
	if m.entries == nil {
		// A few values do not repay the table.
		m.used++
		if m.used < 256 {
			return &m.unkept, false
		}
		m.entries, m.used = new([1 << textBits]textEntry[T]), 0
	}
	text := raw.Of(stored)
	a := text.Little(0) & raw.FirstBytes(length)
	b := text.Little(8) & raw.FirstBytes(length-8)
	c := text.Little(16) & raw.FirstBytes(length-16)
	hash := (a + (b+c*golden)*golden) * golden
	for i := (hash ^ hash>>32) * golden >> (64 - textBits); ; i++ {
		switch e := &m.entries[i%(1<<textBits)]; {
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
