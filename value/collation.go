package value

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
	"unicode/utf8"
)

// mainframePage gives ByEBCDIC its order. Characters that it lacks follow, by code point.
const mainframePage = CP1047

var mainframeBytes = sync.OnceValue(func() (table *[256]byte) {
	table = new([256]byte)
	for b, r := range []rune(generatedPages[pageNumber(mainframePage)].characters) {
		table[r] = byte(b)
	}
	return table
})

// weight orders characters.
func (c Collation) weight(r rune) rune {
	if c == ByEBCDIC && r < 256 {
		return rune(mainframeBytes()[r])
	}
	return r
}

func (c Collation) rank(runes *[256]rune) (ranks [256]byte) {
	var sorted [256]rune
	for b, r := range runes {
		sorted[b] = c.weight(r)<<8 | rune(b)
	}
	slices.Sort(sorted[:])
	for rank, entry := range sorted {
		ranks[byte(entry)] = byte(rank)
	}
	return ranks
}

// Ranks returns the place of each byte of a single-byte page in the collation,
// all different. It is nil for UTF-8.
func (c Collation) Ranks(charset Charset) *[256]byte {
	if charset == UTF8 {
		return nil
	}
	return &charset.page().ranks[c]
}

// Compare returns -1, 0 or 1 as a sorts before, with or after b. Trailing
// blanks count for nothing, and a prefix comes first.
func (c Collation) Compare(a []byte, aCharset Charset, b []byte, bCharset Charset) int {
	a, b = Trim(a, aCharset.Blank()), Trim(b, bCharset.Blank())
	if aCharset == bCharset && (c == ByEBCDIC && aCharset == mainframePage || c == ByCodePoint && aCharset == UTF8) {
		return bytes.Compare(a, b)
	}
	if aCharset == bCharset && aCharset != UTF8 {
		same := 0
		for same < min(len(a), len(b)) && a[same] == b[same] {
			same++
		}
		a, b = a[same:], b[same:]
	}
	aRunes, bRunes := aCharset.Runes(), bCharset.Runes()
	for len(a) > 0 && len(b) > 0 {
		var x, y rune
		x, a = cutRune(a, aRunes)
		y, b = cutRune(b, bRunes)
		if x != y {
			return cmp.Compare(c.weight(x), c.weight(y))
		}
	}
	return cmp.Compare(len(a), len(b))
}

// cutRune takes the first character from text, which is UTF-8 if runes is nil.
func cutRune(text []byte, runes *[256]rune) (rune, []byte) {
	if runes != nil {
		return runes[text[0]], text[1:]
	}
	r, size := utf8.DecodeRune(text)
	return r, text[size:]
}

// keyEscape, in a ByEBCDIC key, is followed by a character in UTF-8.
const keyEscape = 0xFF

// AppendKey appends bytes whose order is that of Compare. The key has no
// terminator, and may hold any byte.
func (c Collation) AppendKey(dst, text []byte, charset Charset) []byte {
	text = Trim(text, charset.Blank())
	if c == ByCodePoint {
		return charset.AppendUTF8(dst, text)
	}
	runes, weights := charset.Runes(), mainframeBytes()
	for len(text) > 0 {
		var r rune
		r, text = cutRune(text, runes)
		if r < 256 && weights[r] != keyEscape {
			dst = append(dst, weights[r])
		} else {
			dst = utf8.AppendRune(append(dst, keyEscape), r)
		}
	}
	return dst
}
