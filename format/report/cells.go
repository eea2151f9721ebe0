package report

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/value"
)

const (
	// cellEnd follows each spooled cell, and beyondASCII starts one whose width is
	// not its length. Both are control characters, which escape takes out of data.
	cellEnd     = '\t'
	beyondASCII = '\x01'

	// widest is the most that values can widen a column. A longer one pushes the
	// rest of its own line along, rather than pad every other line of the report.
	widest = 250
)

// column is one that the report shows.
type column struct {
	ColumnStyle
	// index is the column's place in the Spec.
	index    int
	headings []string
	// right is set for numbers, and commas for those that have no mask to say where commas go.
	right, commas bool
	// fraction is the length of a number's point and decimals.
	fraction int
	// signFollows is set if a mask puts a minus or a parenthesis after negative numbers.
	signFollows bool
}

func newColumn(index int, c *output.Column, style ColumnStyle) column {
	shown := column{ColumnStyle: style, index: index, right: c.Kind == value.KindNumber || c.Kind == value.KindReal}
	for heading := range strings.Lines(c.Label()) {
		shown.headings = append(shown.headings, printable(heading))
	}
	switch mask := c.Format.Mask; {
	case c.Kind != value.KindNumber:
	case mask != "":
		shown.signFollows = mask.SignFollows()
	case c.Scale > 0:
		shown.commas, shown.fraction = true, 1+c.Scale
	default:
		shown.commas = style.Amount
	}
	return shown
}

func headingLines(columns []column) (lines int) {
	for _, c := range columns {
		lines = max(lines, len(c.headings))
	}
	return lines
}

// escape appends text that cannot move the cursor or turn the direction of a line.
func escape(dst, text []byte) ([]byte, bool) {
	if !slices.ContainsFunc(text, func(b byte) bool { return b < ' ' || b > '~' }) {
		return append(dst, text...), false
	}
	return appendPrintable(append(dst, beyondASCII), text), false
}

func appendPrintable(dst, text []byte) []byte {
	for _, r := range string(text) {
		switch {
		case r >= ' ' && r <= '~':
		case unicode.IsSpace(r) && !unicode.Is(unicode.Zs, r), r == 0:
			r = ' '
		case unicode.IsControl(r), r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r):
			r = utf8.RuneError
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

func printable(text string) string {
	return strings.TrimRight(string(appendPrintable(nil, []byte(text))), " ")
}

// textWidth is how many places of a terminal or printer the text takes.
func textWidth(text []byte) int {
	const firstCombining = 0xCC // the first byte of U+0300: all before it take one place
	if slices.Max(text) < firstCombining {
		return utf8.RuneCount(text)
	}
	return uniseg.StringWidth(string(text))
}

// cutCell returns the first of some spooled cells, and the rest.
func cutCell(cells []byte) (text, rest []byte) {
	end := bytes.IndexByte(cells, cellEnd)
	return cells[:end], cells[end+1:]
}

// width is how many places a spooled cell takes once it is printed.
func (c *column) width(text []byte) int {
	switch {
	case len(text) == 0:
		return 0
	case c.commas:
		return len(text) + (c.wholeDigits(text)-1)/3
	case text[0] == beyondASCII:
		return textWidth(text[1:])
	case c.signFollows && text[len(text)-1] != '-' && text[len(text)-1] != ')':
		return len(text) + 1
	}
	return len(text)
}

func (c *column) wholeDigits(number []byte) int {
	if number[0] == '-' {
		return len(number) - c.fraction - 1
	}
	return len(number) - c.fraction
}

// put prints a spooled cell at the start of dst, and returns its length.
func (c *column) put(dst, text []byte) int {
	switch {
	case len(text) == 0:
		return 0
	case text[0] == beyondASCII:
		return copy(dst, text[1:])
	case !c.commas:
		return copy(dst, text)
	}
	commas := (c.wholeDigits(text) - 1) / 3
	from := len(text) - c.fraction - 3*commas
	n := copy(dst, text[:from])
	for ; commas > 0; commas, from, n = commas-1, from+3, n+4 {
		*(*[4]byte)(dst[n:]) = [4]byte{',', text[from], text[from+1], text[from+2]}
	}
	return n + copy(dst[n:], text[from:])
}

// widths are the most places that each column's cells, and each level's labels, have needed.
type widths struct{ cells, labels []int }

func (f *file) newWidths() widths {
	all := make([]int, len(f.columns)+f.spec.Levels)
	return widths{all[:len(f.columns)], all[len(f.columns):]}
}

func (w widths) widen(other widths) {
	for i, width := range other.cells {
		w.cells[i] = max(w.cells[i], min(width, widest))
	}
	for level, width := range other.labels {
		w.labels[level] = max(w.labels[level], min(width, widest))
	}
}

func (f *file) measure(lines frame) widths {
	w, cells := f.newWidths(), lines.cells
	for _, line := range lines.lines {
		key := -1
		if !isRow(line) {
			key = f.keyColumn(line)
			w.labels[line] = max(w.labels[line], len(labelWords(line, key)))
		}
		for i := range f.columns {
			var text []byte
			text, cells = cutCell(cells)
			width := f.columns[i].width(text)
			w.cells[i] = max(w.cells[i], width)
			if i == key {
				if width == 0 {
					width = len(blankKey)
				}
				w.labels[line] = max(w.labels[line], len(labelWords(line, key))+width)
			}
		}
	}
	return w
}

// keyColumn returns the shown column whose value names the totals of a level, or -1.
func (f *file) keyColumn(level byte) int {
	if level == 0 {
		return -1
	}
	return slices.IndexFunc(f.columns, func(c column) bool { return c.index == f.spec.Keys[level-1] })
}

// blankKey stands in a label for a key that has no value to show.
const blankKey = "(blank)"

// labelWords is the part of a total's label that comes before the key's value.
func labelWords(level byte, keyColumn int) string {
	switch {
	case level == 0:
		return "Grand total"
	case keyColumn < 0:
		return "Total"
	}
	return "Total "
}
