package report

import (
	"bytes"
	"slices"
	"strconv"
)

// printer lays out spooled lines, for one thread.
type printer struct {
	*page
	pager  pager
	frames []byte
	blanks []byte
}

func (p *page) newPrinter() *printer { return &printer{page: p} }

func (w *printer) appendFrame(dst []byte, f frame) []byte {
	cells := f.cells
	for _, line := range f.lines {
		dst = w.appendLead(dst, w.pager.next(line))
		if isRow(line) {
			dst, cells = w.appendCells(dst, cells, 0, false)
			continue
		}
		var at int
		dst, at = w.appendLabel(append(dst, w.rule...), &w.labels[line], cells)
		if dst, cells = w.appendCells(dst, cells, at, true); line == 0 {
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

// appendLabel names the total whose cells come first, and returns the place where the name ends.
func (w *printer) appendLabel(dst []byte, l *label, cells []byte) (_ []byte, at int) {
	dst, at = append(appendBlanks(dst, l.start), l.words...), l.start+len(l.words)
	if l.key < 0 {
		return dst, at
	}
	var text []byte
	for range l.key + 1 {
		text, cells = cutCell(cells)
	}
	key := &w.columns[l.key]
	width := key.width(text)
	if width == 0 {
		return append(dst, blankKey...), at + len(blankKey)
	}
	dst = appendBlanks(dst, len(text)+width)
	start := len(dst) - len(text) - width
	length := key.put(dst[start:], text)
	if key.right {
		width = length
	}
	return dst[:start+length], at + width
}

// appendCells ends a line that has reached a place with the first of some
// spooled cells, and returns the cells of the lines after it.
func (w *printer) appendCells(dst, cells []byte, at int, total bool) (_, rest []byte) {
	// The cells are put into blanks. Bytes and places part where text is not
	// ASCII or is too long, and ahead is then by how much the bytes lead.
	origin := len(dst) - at
	dst, end, ahead := w.pad(dst, origin+w.width), len(dst), 0
	for i := range w.columns {
		var text []byte
		c := &w.columns[i]
		if text, cells = cutCell(cells); len(text) == 0 || total && !c.Totalled {
			continue
		}
		start, width := w.starts[i], c.width(text)
		if c.right {
			start = max(w.ends[i]-width, start)
		}
		if start < at+gap && at > 0 {
			ahead += at + gap - start
		}
		from := origin + start + ahead
		if need := from + len(text) + width; need > len(dst) {
			dst = w.pad(dst, need)
		}
		end, at = from+c.put(dst[from:], text), start+width
		if text[0] == beyondASCII {
			ahead += len(text) - 1 - width
		}
	}
	return append(bytes.TrimRight(dst[:end], " "), '\n'), cells
}

// pad lengthens dst with blanks.
func (w *printer) pad(dst []byte, length int) []byte {
	n := max(length-len(dst), 0)
	if n > len(w.blanks) {
		w.blanks = slices.Repeat([]byte{' '}, 2*n)
	}
	return append(dst, w.blanks[:n]...)
}

func (w *printer) appendEnding(dst []byte, lines []string) []byte {
	dst = w.appendLead(dst, w.pager.place(len(lines), true))
	for _, line := range lines {
		dst = append(append(dst, line...), '\n')
	}
	return dst
}
