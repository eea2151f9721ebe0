package report

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/onepass/onepass/format/output"
)

// printer lays out spooled lines, for one thread.
type printer struct {
	*page
	pager  pager
	frames []byte
	cells  cellList
}

func (w *printer) appendFrame(dst []byte, f frame) []byte {
	w.cells.split(f.cells)
	for n, line := range f.lines {
		first := n * len(w.columns)
		dst = w.appendLead(dst, w.pager.next(line))
		if isRow(line) {
			dst = w.appendCells(dst, first, 0, false)
			continue
		}
		var at int
		dst, at = w.appendLabel(append(dst, w.rule...), line, first)
		dst = w.appendCells(dst, first, at, true)
		if line == grandTotal {
			dst = append(dst, w.doubleRule...)
		}
	}
	return dst
}

func (w *printer) appendLead(dst []byte, before lead) []byte {
	switch before {
	case blankLine:
		return append(dst, '\n')
	case pageTop:
		if w.pager.page > 1 {
			dst = append(dst, '\f')
		}
		return append(strconv.AppendInt(append(dst, w.title...), w.pager.page, 10), w.below...)
	}
	return dst
}

// appendLabel names a total whose cells start with the given one, and returns the place where the name ends.
func (w *printer) appendLabel(dst []byte, level byte, first int) (_ []byte, at int) {
	l, start := &w.labels[level], w.labelStarts[level]
	dst = append(appendBlanks(dst, start), l.words...)
	at = start + len(l.words)
	if l.key < 0 {
		return dst, at
	}
	key, text := &w.columns[l.key], w.cells.cell(first+l.key)
	width := key.width(text)
	if width == 0 {
		return append(dst, output.BlankKey...), at + len(output.BlankKey)
	}
	dst = slices.Grow(dst, len(text)+width+block)
	length := key.put(dst[len(dst):cap(dst)], text)
	if key.right {
		width = length // without the blank that stands for a sign
	}
	return dst[:len(dst)+length], at + width
}

var blankBlock = [block]byte(bytes.Repeat([]byte{' '}, block))

// appendCells ends a line that has reached a place, with the cells that start with the given one.
// Blanks and cells are stored a block at a time, each overwriting what the last spoilt.
func (w *printer) appendCells(dst []byte, first, at int, total bool) []byte {
	columns, cells := w.columns, w.cells.text
	starts := w.cells.starts[first:][:len(columns)+1]
	// Commas add a third at most to the cells.
	dst = slices.Grow(dst, w.width+2*int(starts[len(columns)]-starts[0])+gap*len(columns)+2*block)
	line, n, blanks := dst[len(dst):cap(dst)], 0, blankBlock
	for i := range columns {
		c, text := &columns[i], cells[starts[i]:starts[i+1]-1]
		if len(text) == 0 || total && !c.Totalled {
			continue
		}
		start, width, plain := c.start, len(text), !c.commas && !c.signFollows && text[0] != beyondASCII
		if !plain {
			width = c.width(text)
		}
		if c.right {
			start = max(c.end-width, start)
		}
		// A cell that is too long pushes the others along, and does not touch them.
		end := n + max(start-at, min(at, gap))
		for *(*[block]byte)(line[n:]) = blanks; n+block < end; n += block {
			*(*[block]byte)(line[n+block:]) = blanks
		}
		at = start + width
		if plain {
			n = end + copyBlock(line[end:], text)
		} else if n = end + c.put(line[end:], text); c.signFollows {
			at -= width - len(text)
		}
	}
	dst = dst[:len(dst)+n]
	if n > 0 && line[n-1] == ' ' {
		dst = bytes.TrimRight(dst, " ")
	}
	return append(dst, '\n')
}

func (w *printer) appendEnding(dst []byte, lines []string) []byte {
	dst = w.appendLead(dst, w.pager.place(len(lines), true))
	for _, line := range lines {
		dst = append(append(dst, line...), '\n')
	}
	return dst
}
