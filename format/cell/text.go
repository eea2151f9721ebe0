package cell

import (
	"bytes"
	"math/bits"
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
	blank   byte
	runes   *[256]rune // nil for UTF-8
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
	raw.Translate(arena, &t.recoder.plain)
	if suspect {
		for i, cell := range spans {
			if cell.length > 0 && t.recoder.suspect[v.Data[starts[i]]] != 0 {
				arena[cell.start] = 0
			}
		}
	}
	arena = t.reprint(arena, spans, w, v.Data, starts)
	s.own(arena)
	// A cell that was printed afresh is no longer than all of them together.
	s.short = longest <= shortCell && len(arena)-size <= shortCell
}

// reprint escapes the cells in which a zero marks a byte that is not plain, at the end of the arena.
func (t *textPrinter) reprint(arena []byte, spans []span, w *workspace, data []byte, starts []uint32) []byte {
	for i, done, size := 0, uint32(0), len(arena); ; i++ {
		gap := bytes.IndexByte(arena[done:size], 0)
		if gap < 0 {
			return arena
		}
		for spans[i].start+spans[i].length <= done+uint32(gap) {
			i++
		}
		done = spans[i].start + spans[i].length
		start, noted := len(arena), false
		w.utf8 = t.mend(w.utf8[:0], arena[spans[i].start:done], data[starts[i]:])
		if arena, noted = t.syntax.Escape(arena, w.utf8); noted {
			w.noted++
		}
		spans[i] = span{uint32(start), uint32(len(arena) - start)}
	}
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

// packGo copies values into arena, with spans that leave out their trailing
// blanks. It returns the bytes used, and whether a value may start with a suspect byte.
// If short is set, no value is longer than shortCell.
func packGo(arena []byte, spans []span, data []byte, starts, lengths []uint32, r *recoder, _ bool) (n int, suspect bool) {
	var seen byte
	to, blanks := raw.Of(arena), raw.EachByte*uint64(r.blank)
	starts, lengths = starts[:len(spans)], lengths[:len(spans)]
	for i := range spans {
		text, length := raw.Of(data).From(int(starts[i])), int(lengths[i])
		seen |= r.suspect[*text.Byte(0)]
		*to.From(n).Pair(0) = *text.Pair(0)
		// Last becomes the last word that is not all blanks, and at its place.
		at, last := 0, uint64(0)
		if length <= 8 {
			last = (text.Little(0) ^ blanks) & raw.FirstBytes(length)
		} else {
			// A long value loses its whole words of blanks. No branch depends on what the last three words hold.
			for length > 24 && text.From(length-8).Little(0) == blanks {
				length -= 8
			}
			putRest(to.From(n), text, length)
			middle := max(length-16, 0)
			last = text.Little(0) ^ blanks
			if word := text.From(middle).Little(0) ^ blanks; word != 0 {
				at, last = middle, word
			}
			if word := text.From(length-8).Little(0) ^ blanks; word != 0 {
				at, last = length-8, word
			}
		}
		used := at + int(uint(bits.Len64(last)+7)/8)
		spans[i] = span{uint32(n), uint32(used)}
		n += used
	}
	return n, seen != 0
}
