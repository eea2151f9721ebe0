package cell

import (
	"slices"
	"unsafe"

	"github.com/onepass/onepass/internal/raw"
)

const (
	// stripRows keeps the cells of a typical line's strips in the first-level cache.
	stripRows = 64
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

// appendJoined makes room for the lines that join writes.
func appendJoined(dst []byte, strips []strip, rows int) []byte {
	last := len(strips) - 1
	size := rows * len(strips[last].glue)
	for i := range strips[:last] {
		size += strips[i].size + rows*len(strips[i].glue)
	}
	dst = slices.Grow(dst, size+block)
	return dst[:len(dst)+join(dst[len(dst):cap(dst)], strips, rows)]
}

// join writes the first rows of the strips as lines, and returns their
// length. The last strip gives only its glue, and its spans are set to the lines'.
func join(dst []byte, strips []strip, rows int) (n int) {
	to, last := raw.Of(dst), &strips[len(strips)-1]
	for row := range uint(rows) {
		start := n
		for s := &strips[0]; ; s = (*strip)(unsafe.Add(unsafe.Pointer(s), unsafe.Sizeof(*s))) {
			*to.From(n).Word(0) = *raw.Of(s.glue).Word(0)
			for done := 8; done < len(s.glue); done += 8 {
				*to.From(n + done).Word(0) = *raw.Of(s.glue).From(done).Word(0)
			}
			n += len(s.glue)
			if s == last {
				break
			}
			cell := &s.spans[row%stripRows]
			from, length := raw.Of(s.data).From(int(cell.start)), int(cell.length)
			*to.From(n).Pair(0) = *from.Pair(0)
			// The strip decides, not the cell, so that the branch can be foreseen.
			if !s.short {
				putRest(to.From(n), from, length)
			}
			n += length
		}
		last.spans[row%stripRows] = span{uint32(start), uint32(n - start)}
	}
	return n
}

// putRest copies what follows the first shortCell bytes of a cell, in one or more whole pieces.
func putRest(to, from raw.Bytes, length int) {
	for done := uint32(shortCell); ; {
		*to.Pair(done) = *from.Pair(done)
		if done += shortCell; int(done) >= length {
			return
		}
	}
}

// copyShort is copy for bytes that have room to spare, and are seldom more than shortCell.
func copyShort(dst, src []byte) int {
	if len(src) > shortCell {
		return copy(dst, src)
	}
	*(*[shortCell]byte)(dst) = [shortCell]byte(src[:shortCell])
	return len(src)
}
