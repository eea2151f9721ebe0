package cell

import (
	"runtime"
	"slices"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// largestPrinted bounds the dictionaries that are printed ahead: beyond it the
// copy would cost memory that nobody has counted.
const largestPrinted = 4 << 20

// cachedBytes is how many bytes of printed entries are taken to stay in the cache.
const cachedBytes = 64 << 10

// printedDictionary is a dictionary with every entry ready to copy.
type printedDictionary struct {
	of      *vector.Dictionary
	data    []byte
	spans   []span
	noted   []bool // nil if no entry is
	longest int
}

// printed returns the dictionary printed ahead, or nil. That is done when there
// have been enough rows to pay for it, by the thread that finds so.
func (t *textPrinter) printed(of *vector.Dictionary, rows int) *printedDictionary {
	if d := t.entries.Load(); d != nil && d.of == of {
		return d
	}
	const rowsToAnEntry = 8
	due, seen := rowsToAnEntry*int64(of.Len()), t.coded.Add(int64(rows))
	if seen < due || seen-int64(rows) >= due || of.Memory() > largestPrinted {
		return nil
	}
	d := &printedDictionary{of: of, spans: make([]span, of.Len())}
	var text []byte
	for code := range d.spans {
		start, noted := len(d.data), false
		text = t.look.appendText(text[:0], of.Bytes(int32(code)))
		if d.data, noted = t.syntax.Escape(d.data, text); noted {
			if d.noted == nil {
				d.noted = make([]bool, len(d.spans))
			}
			d.noted[code] = true
		}
		d.spans[code] = span{uint32(start), uint32(len(d.data) - start)}
		d.longest = max(d.longest, len(d.data)-start)
	}
	d.data = slices.Grow(d.data, block)
	t.entries.Store(d)
	return d
}

func (d *printedDictionary) print(s *strip, codes *[vector.Size]int32, rows vector.Rows) (noted int) {
	size, spans := 0, d.spans
	for i, row := range rows {
		cell := spans[codes[row%vector.Size]]
		s.spans[uint(i)%stripRows] = cell
		size += int(cell.length)
	}
	if len(d.data) > cachedBytes {
		// Here the cache misses of many rows overlap. In join they would come one line at a time.
		var touched byte
		for _, cell := range s.spans[:len(rows)] {
			text := raw.Of(d.data).From(int(cell.start))
			touched |= *text.Byte(0) | *text.Byte(block - 1)
		}
		runtime.KeepAlive(touched)
	}
	s.data, s.size, s.short = d.data, size, d.longest <= shortCell
	if d.noted != nil {
		for _, row := range rows {
			if d.noted[codes[row]] {
				noted++
			}
		}
	}
	return noted
}
