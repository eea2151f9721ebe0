package records

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// wordBytes is how many bytes of text one word of a bitmap stands for.
const wordBytes = 64

// specials are the bytes that give text its shape. The assembly knows their order.
type specials struct {
	ends             [3]byte
	delimiter, quote byte
}

func (s *specials) isEnd(c byte) bool { return c == s.ends[0] || c == s.ends[1] || c == s.ends[2] }

// marks holds bitmaps of a text, a bit for each byte.
type marks struct {
	ends, delimiters, quotes []uint64
	// unplain is set for each word that has a plus, or a byte beyond ASCII.
	unplain []bool
	// places is room to list the marks of one of them.
	places []uint32
	// touched lists the words in which resolve had work to do.
	touched []uint32
	// quotedEnds is not 0 if resolve has met a line end within quotes.
	quotedEnds uint64
	// tail makes a whole word of the text's last bytes.
	tail [wordBytes]byte
}

// classify marks the special bytes of text, and reports whether it has a quote.
func (m *marks) classify(text []byte, s *specials) (quoted bool) {
	whole := len(text) / wordBytes
	words := (len(text) + wordBytes - 1) / wordBytes
	if cap(m.ends) < words {
		m.ends = make([]uint64, 2*words)
		m.delimiters = make([]uint64, 2*words)
		m.quotes = make([]uint64, 2*words)
		m.unplain = make([]bool, 2*words)
	}
	m.ends = m.ends[:words]
	m.delimiters = m.delimiters[:words]
	m.quotes = m.quotes[:words]
	m.unplain = m.unplain[:words]
	quoted = classifyWords(text[:whole*wordBytes], s, m.ends, m.delimiters, m.quotes, m.unplain)
	if whole == words {
		return quoted
	}
	used := uint64(1)<<copy(m.tail[:], text[whole*wordBytes:]) - 1
	classifyWords(m.tail[:], s, m.ends[whole:], m.delimiters[whole:], m.quotes[whole:], m.unplain[whole:])
	m.ends[whole] &= used
	m.delimiters[whole] &= used
	m.quotes[whole] &= used
	return quoted || m.quotes[whole] != 0
}

// isPlain reports whether the text that was classified is UTF-8 without a plus. That spares each of its cells two checks.
func (m *marks) isPlain(text []byte) bool {
	for word := 0; word < len(m.unplain); word++ {
		first := word
		for word < len(m.unplain) && m.unplain[word] {
			word++
		}
		if run := text[first*wordBytes : min(word*wordBytes, len(text))]; len(run) > 0 && (bytes.IndexByte(run, '+') >= 0 || !utf8.Valid(run)) {
			return false
		}
	}
	return true
}

// quoting is what one text's marks pass to the next. The zero value is the start of a row.
type quoting struct {
	inside  uint64 // all ones within a quoted cell
	closed  uint64 // 1 just after a closing quote
	midCell uint64 // 1 unless just after a delimiter or a line end
}

// resolve unmarks the line ends and delimiters that are within quotes, and lists
// the words that quotes touch. In place of the quotes it marks the oddities: the
// bytes that follow a closing quote and do not end the cell. Each is a doubled
// quote, or a mistake.
func (m *marks) resolve(q quoting, quoted bool) quoting {
	m.touched, m.quotedEnds = m.touched[:0], 0
	for i := 0; i < len(m.quotes); i++ {
		if q.inside|q.closed == 0 {
			if !quoted {
				break
			}
			i = nextMarked(m.quotes, i)
			if i == len(m.quotes) {
				break
			}
		}
		if i > 0 {
			q.midCell = m.endsMidCell(i - 1)
		}
		quotes, bounds := m.quotes[i], m.ends[i]|m.delimiters[i]
		cellStarts := bounds<<1 | (q.midCell ^ 1)
		var inside, closing uint64
		for {
			inside = prefixParity(quotes) ^ q.inside
			closing = quotes &^ inside
			// A quote opens only at the start of a cell, or as the second of a pair.
			plain := quotes & inside &^ (cellStarts | closing<<1 | q.closed)
			if plain == 0 {
				break
			}
			quotes &^= plain & -plain
		}
		m.quotedEnds |= m.ends[i] & inside
		m.ends[i] &^= inside
		m.delimiters[i] &^= inside
		m.quotes[i] = (closing<<1 | q.closed) &^ bounds
		m.touched = append(m.touched, uint32(i))
		q.inside, q.closed = -(inside >> 63), closing>>63
	}
	q.midCell = m.endsMidCell(len(m.ends) - 1)
	return q
}

func (m *marks) endsMidCell(word int) uint64 { return ^(m.ends[word] | m.delimiters[word]) >> 63 }

// nextMarked returns the first word from i on that has a mark, or the number of words.
func nextMarked(bitmap []uint64, i int) int {
	for i < len(bitmap) && bitmap[i] == 0 {
		i++
	}
	return i
}

// prefixParity sets each bit that has an odd number of set bits at or below it.
func prefixParity(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}

// list returns the places of a bitmap's marks, in room.
// The kernel may write up to a word's worth of places past those that it counts.
func list(room []uint32, bitmap []uint64, kernel func(places []uint32, bitmap []uint64, base uint32) int) []uint32 {
	// A step is short enough that room for its worst case costs little.
	const step = 64
	room = room[:0]
	for i := 0; i < len(bitmap); i += step {
		room = slices.Grow(room, (step+1)*wordBytes)
		n := kernel(room[len(room):cap(room)], bitmap[i:min(i+step, len(bitmap))], uint32(i*wordBytes))
		room = room[:len(room)+n]
	}
	return room
}
