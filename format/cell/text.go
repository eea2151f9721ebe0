package cell

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// recoder turns the ordinary characters of one charset into ASCII.
type recoder struct {
	// plain has the ASCII of each byte, or 0 if it needs a closer look.
	plain [256]byte
	// suspect is 1 for a byte that needs one when it comes first.
	suspect [256]byte
	// steps is plain as the vector kernel wants it: each row of sixteen is XORed
	// with the one before it in its half, and written twice.
	steps [16][block]byte
	blank byte
	runes *[256]rune // nil for UTF-8
}

func newRecoder(charset value.Charset, syntax *Syntax) *recoder {
	r := &recoder{blank: charset.Blank(), runes: charset.Runes()}
	for b := range 256 {
		c := rune(b)
		if r.runes != nil {
			c = r.runes[b]
		}
		if c >= ' ' && c < utf8.RuneSelf && !strings.ContainsRune(syntax.Special, c) {
			r.plain[b] = byte(c)
		}
		if strings.ContainsRune(syntax.Suspect, c) {
			r.suspect[b] = 1
		}
		step := r.plain[b]
		if b%128 >= 16 {
			step ^= r.plain[b-16]
		}
		r.steps[b/16][b%16], r.steps[b/16][16+b%16] = step, step
	}
	return r
}

// textPrinter prints one field of text.
type textPrinter struct {
	look    Look
	syntax  *Syntax
	recoder *recoder

	coded   atomic.Int64 // rows seen that had a dictionary
	entries atomic.Pointer[printedDictionary]
}

// print packs the trimmed values side by side and recodes them all in one
// sweep. The few that turn out not to be plain are then printed afresh.
func (t *textPrinter) print(s *strip, w *workspace, v *vector.Vector, rows vector.Rows) {
	if v.Dictionary != nil {
		if d := t.printed(v.Dictionary, len(rows)); d != nil {
			w.noted += d.print(s, v.Code, rows)
			return
		}
		v = v.Spans(rows, &w.decoded)
	}
	starts, lengths := pick(&w.starts, v.Start, rows, w.dense), pick(&w.lengths, v.Len, rows, w.dense)
	size, longest := v.Fixed*len(rows), uint32(v.Fixed)
	if size == 0 {
		for _, length := range lengths {
			size, longest = size+int(length), max(longest, length)
		}
	}
	arena, spans := s.room(size), s.spans[:len(rows)]
	size, suspect := pack(arena, spans, v.Data, starts, lengths, t.recoder, longest <= shortCell)
	arena = arena[:size]
	w.marks = slices.Grow(w.marks[:0], size/block+1)[:(size+block-1)/block]
	special := recode(arena, w.marks, t.recoder)
	if suspect {
		for i, cell := range spans {
			if cell.length > 0 && t.recoder.suspect[v.Data[starts[i]]] != 0 {
				w.marks[cell.start/block] |= 1 << (cell.start % block)
			}
		}
	}
	if special || suspect {
		arena = t.reprint(arena, spans, w, v.Data, starts)
	}
	s.own(arena)
	// A cell that was printed afresh is no longer than all of them together.
	s.short = longest <= shortCell && len(arena)-size <= shortCell
}

// reprint escapes the cells that have a marked byte, at the end of the arena.
func (t *textPrinter) reprint(arena []byte, spans []span, w *workspace, data []byte, starts []uint32) []byte {
	i, done := 0, uint32(0)
	for word, marks := range w.marks {
		for ; marks != 0; marks &= marks - 1 {
			at := uint32(word*block + bits.TrailingZeros32(marks))
			if at < done {
				continue
			}
			for spans[i].start+spans[i].length <= at {
				i++
			}
			done = spans[i].start + spans[i].length
			start, noted := len(arena), false
			w.utf8 = t.mend(w.utf8[:0], arena[spans[i].start:done], data[starts[i]:])
			if arena, noted = t.syntax.Escape(arena, w.utf8); noted {
				w.noted++
			}
			spans[i] = span{uint32(start), uint32(len(arena) - start)}
			i++
		}
	}
	return arena
}

// mend appends a value as UTF-8, given its recoded form with zeros for the bytes that are not plain.
func (t *textPrinter) mend(dst, recoded, stored []byte) []byte {
	runes := t.recoder.runes
	if runes == nil {
		return append(dst, stored[:len(recoded)]...)
	}
	for {
		gap := bytes.IndexByte(recoded, 0)
		if gap < 0 {
			return append(dst, recoded...)
		}
		dst = utf8.AppendRune(append(dst, recoded[:gap]...), runes[stored[gap]])
		recoded, stored = recoded[gap+1:], stored[gap+1:]
	}
}

// packPortable copies values into arena, with spans that leave out their trailing
// blanks. It returns the bytes used, and whether a value may start with a suspect byte.
// If short is set, no value is longer than shortCell.
func packPortable(arena []byte, spans []span, data []byte, starts, lengths []uint32, r *recoder, short bool) (n int, suspect bool) {
	var seen byte
	to, blanks := raw.Of(arena), raw.EachByte*uint64(r.blank)
	starts, lengths = starts[:len(spans)], lengths[:len(spans)]
	for i := range spans {
		text, length := raw.Of(data).From(int(starts[i])), int(lengths[i])
		seen |= r.suspect[*text.Byte(0)]
		// A long value loses its whole words of blanks. No branch depends on what the last three words hold.
		for !short && length > 24 && text.From(length-8).Little(0) == blanks {
			length -= 8
		}
		tail := max(length-24, 0)
		used := tail
		for at := tail; at < length; at += 8 {
			others := (text.From(at).Little(0) ^ blanks) & raw.FirstBytes(length-at)
			used = max(used, (at+(bits.Len64(others)+7)/8)&-raw.One[int](others != 0))
		}
		spans[i] = span{uint32(n), uint32(used)}
		put(to, n, text, length)
		n += used
	}
	return n, seen != 0
}

// recodePortable recodes text in place, and sets a bit of marks for each byte
// that is not plain.
func recodePortable(text []byte, marks []uint32, r *recoder) (special bool) {
	plain, rest := &r.plain, text
	for ; len(rest) >= 4; rest = rest[4:] {
		rest[0], rest[1], rest[2], rest[3] = plain[rest[0]], plain[rest[1]], plain[rest[2]], plain[rest[3]]
	}
	for i, b := range rest {
		rest[i] = plain[b]
	}
	clear(marks)
	for at := 0; ; at++ {
		next := bytes.IndexByte(text[at:], 0)
		if next < 0 {
			return at > 0
		}
		at += next
		marks[at/block] |= 1 << (at % block)
	}
}
