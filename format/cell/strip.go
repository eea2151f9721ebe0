package cell

import (
	"slices"

	"github.com/onepass/onepass/internal/raw"
)

const (
	// stripRows keeps the cells of a typical line's strips in the first-level cache.
	stripRows = 128
	// block is how many bytes the kernels load and store at once, whatever the
	// length in hand. Every buffer that they touch has that much to spare.
	block     = 32
	shortCell = block / 2
)

// span is a cell's place in its strip's data.
type span struct{ start, length uint32 }

// strip is one field of up to stripRows lines.
type strip struct {
	// glue comes before each cell.
	glue []byte
	// data holds the cells: it is the arena, or a dictionary's printed entries.
	data []byte
	// size bounds the lengths of all the cells together.
	size int
	// short is set if it is known that no cell is longer than shortCell.
	short bool
	arena []byte
	spans [stripRows]span
}

func (s *strip) setGlue(a, b, c string) {
	s.glue = slices.Grow(append(append(append(s.glue[:0], a...), b...), c...), block)
}

// room returns the arena with n bytes to fill.
func (s *strip) room(n int) []byte {
	s.arena = slices.Grow(s.arena[:0], n+block)
	return s.arena[:n]
}

// own makes arena the strip's data.
func (s *strip) own(arena []byte) {
	s.arena = slices.Grow(arena, block)
	s.data, s.size, s.short = s.arena, len(arena), false
}

func (s *strip) cell(i int) []byte {
	return s.data[s.spans[i].start:][:s.spans[i].length]
}

// joinPortable writes the first rows of the strips as lines, and returns their
// length. The last strip gives only its glue.
func joinPortable(dst []byte, strips []strip, rows int) (n int) {
	fields, end := strips[:len(strips)-1], strips[len(strips)-1].glue
	to := raw.Of(dst)
	for row := range uint(rows) {
		for i := range fields {
			s := &fields[i]
			n = put(to, n, raw.Of(s.glue), len(s.glue))
			cell := s.spans[row%stripRows]
			n = put(to, n, raw.Of(s.data).From(int(cell.start)), int(cell.length))
		}
		n = put(to, n, raw.Of(end), len(end))
	}
	return n
}

// put copies bytes to a place in whole pieces of shortCell, and returns the place after them.
func put(to raw.Bytes, at int, from raw.Bytes, length int) int {
	*to.From(at).Pair(0) = *from.Pair(0)
	for done := shortCell; done < length; done += shortCell {
		*to.From(at + done).Pair(0) = *from.From(done).Pair(0)
	}
	return at + length
}

// copyShort is copy for bytes that have room to spare, and are seldom more than shortCell.
func copyShort(dst, src []byte) int {
	if len(src) > shortCell {
		return copy(dst, src)
	}
	*(*[shortCell]byte)(dst) = [shortCell]byte(src[:shortCell])
	return len(src)
}
