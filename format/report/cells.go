package report

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
)

const (
	// cellEnd follows each spooled cell, and beyondASCII starts one whose width is
	// not its length. Both are control characters, which escape takes out of data.
	cellEnd     = '\t'
	beyondASCII = '\x01'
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
	// start and end are the column's places in a line, once the widths are known.
	start, end int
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

// cellList finds the spooled cells of a frame.
type cellList struct {
	text []byte
	// starts has where each cell starts, and last where the next would.
	starts []uint32
}

// split looks at 64 bytes at a time. Cells are too short to pay for a search each.
func (l *cellList) split(cells []byte) {
	starts := append(l.starts[:0], 0)
	for at := 0; at < len(cells); at += 64 {
		var ends uint64
		if rest := cells[at:]; len(rest) >= 64 {
			ends = cellEnds((*[64]byte)(rest))
		} else {
			var last [64]byte
			copy(last[:], rest)
			ends = cellEnds(&last)
		}
		for ; ends != 0; ends &= ends - 1 {
			starts = append(starts, uint32(at+bits.TrailingZeros64(ends)+1))
		}
	}
	l.text, l.starts = cells, starts
}

// cellEnds has a bit for each byte that is a cellEnd.
func cellEnds(text *[64]byte) uint64 {
	word := func(at int) uint64 {
		const lowBits = ^uint64(raw.HighBits)
		x := binary.LittleEndian.Uint64(text[at:]) ^ cellEnd*raw.EachByte
		nonZero := x&lowBits + lowBits | x // in each byte's high bit
		return raw.PackBits(^nonZero>>7&raw.EachByte) << at
	}
	return word(0) | word(8) | word(16) | word(24) | word(32) | word(40) | word(48) | word(56)
}

func (l *cellList) cell(i int) []byte { return l.text[l.starts[i] : l.starts[i+1]-1] }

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

// put prints a spooled cell at the start of dst, and returns its length. It may spoil the block of bytes after it.
func (c *column) put(dst, text []byte) int {
	switch {
	case len(text) == 0:
		return 0
	case text[0] == beyondASCII:
		return copy(dst, text[1:])
	case !c.commas:
		return copyBlock(dst, text)
	}
	commas := (c.wholeDigits(text) - 1) / 3
	from := len(text) - c.fraction - 3*commas
	n := copyBlock(dst, text[:from])
	for range commas {
		*(*[4]byte)(dst[n:]) = [4]byte{',', text[from], text[from+1], text[from+2]}
		from += 3
		n += 4
	}
	return n + copyBlock(dst[n:], text[from:])
}

// block is the bytes that are moved at once, whatever the length in hand.
const block = 16

func copyBlock(dst, text []byte) int {
	if len(text) > block || cap(text) < block {
		return copy(dst, text)
	}
	*(*[block]byte)(dst) = [block]byte(text[:block])
	return len(text)
}
