package value

//go:generate go run ./genpages

import (
	"slices"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// Charset names a character set: UTF-8, a code page or, for an output alone, ASCII.
type Charset string

// The character sets that the engine itself names.
const (
	UTF8        Charset = ""
	ASCII       Charset = "ascii"
	Latin1      Charset = "iso-8859-1"
	Windows1252 Charset = "windows-1252"
	CP037       Charset = "cp037"
	CP1047      Charset = "cp1047"
)

// ForReading returns the character set in which to read a file that is said to be in c.
// One that is called ASCII may well hold the odd accent, so it is read as UTF-8.
func (c Charset) ForReading() Charset {
	if c == ASCII {
		return UTF8
	}
	return c
}

// Name returns the name that a pass file gives the character set.
func (c Charset) Name() string {
	if c == UTF8 {
		return "utf-8"
	}
	return string(c)
}

// EBCDIC reports whether c is a mainframe code page. Only their names start with cp.
func (c Charset) EBCDIC() bool { return len(c) > 0 && c[0] == 'c' }

// Blank returns the byte that pads text.
func (c Charset) Blank() byte {
	if c.EBCDIC() {
		return 0x40
	}
	return ' '
}

// Zero returns the byte of the digit 0, which the other digits follow.
func (c Charset) Zero() byte {
	if c.EBCDIC() {
		return 0xF0
	}
	return '0'
}

// Runes returns the character of each byte on its own, all different. It is nil for UTF-8.
func (c Charset) Runes() *[256]rune {
	if c == UTF8 {
		return nil
	}
	return c.page().runes
}

// codePage is a character set other than UTF-8.
type codePage struct {
	// characters has that of each byte on its own, or noCharacter.
	characters string
	multi      multiByte

	// The rest is worked out when the page is first used.
	once sync.Once
	*pageTables
}

type pageTables struct {
	runes  *[256]rune
	latin  [256]byte     // the byte of each of the first 256 characters, if the page has it
	others map[rune]byte // the bytes of the rest
	ranks  [ByEBCDIC + 1][256]byte
}

// known reports whether c is UTF-8 or a code page.
func (c Charset) known() bool { return c == UTF8 || pageNumber(c) >= 0 || c.libraryPage() != nil }

func (c Charset) page() (p *codePage) {
	if n := pageNumber(c); n >= 0 {
		p = &generatedPages[n]
	} else {
		p = c.libraryPage()
	}
	p.once.Do(p.prepare)
	return p
}

// placeholder is the private-use character of a byte that its page does not define, so that recoding loses nothing.
func placeholder(b byte) rune { return 0xF700 + rune(b) }

func (p *codePage) prepare() {
	p.pageTables = &pageTables{runes: (*[256]rune)([]rune(p.characters)), others: map[rune]byte{}}
	for b, r := range p.runes {
		if r == noCharacter {
			r = placeholder(byte(b))
		}
		if p.runes[b] = r; r < 256 {
			p.latin[r] = byte(b)
		} else {
			p.others[r] = byte(b)
		}
	}
	p.ranks[ByCodePoint], p.ranks[ByEBCDIC] = ByCodePoint.rank(p.runes), ByEBCDIC.rank(p.runes)
	if mixed, is := p.multi.(*mixedPage); is {
		mixed.single = p
	}
}

func (p *codePage) encode(r rune) (byte, bool) {
	if r < 256 {
		return p.latin[r], p.runes[p.latin[r]] == r
	}
	b, ok := p.others[r]
	return b, ok
}

// AppendUTF8 appends text, which is in c, as UTF-8.
func (c Charset) AppendUTF8(dst, text []byte) []byte {
	if c == UTF8 {
		return append(dst, text...)
	}
	p := c.page()
	if p.multi != nil {
		// The clone keeps text, which is often on a caller's stack, from escaping to the heap.
		decoded, _, _ := transform.Bytes(p.multi.decoder(), slices.Clone(text)) // A decoder replaces what it cannot read.
		return append(dst, decoded...)
	}
	// Most text is ASCII, which takes a byte for a byte.
	runes, start, all := p.runes, len(dst), rune(0)
	dst = append(dst, text...)
	for i, b := range text {
		dst[start+i] = byte(runes[b])
		all |= runes[b]
	}
	if all < utf8.RuneSelf {
		return dst
	}
	dst = dst[:start]
	for _, b := range text {
		dst = utf8.AppendRune(dst, runes[b])
	}
	return dst
}

// AppendEncoded appends UTF-8 text in c. It returns false if c lacks a
// character, and puts a question mark in its place.
func (c Charset) AppendEncoded(dst, text []byte) ([]byte, bool) {
	if c == UTF8 {
		return append(dst, text...), true
	}
	if c == ASCII {
		return appendASCII(dst, text)
	}
	p, all := c.page(), true
	if p.multi != nil {
		encoded, all := p.multi.encode(slices.Clone(text))
		return append(dst, encoded...), all
	}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		b, ok := p.encode(r)
		if !ok {
			b, all = p.latin['?'], false
		}
		dst = append(dst, b)
		text = text[size:]
	}
	return dst, all
}

func appendASCII(dst, text []byte) (_ []byte, all bool) {
	if !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf }) {
		return append(dst, text...), true
	}
	for _, r := range string(text) {
		if r >= utf8.RuneSelf {
			r = '?'
		}
		dst = append(dst, byte(r))
	}
	return dst, false
}

// EncodeASCII recodes ASCII text to c, in place.
func (c Charset) EncodeASCII(text []byte) {
	if c.EBCDIC() {
		latin := &c.page().latin
		for i, b := range text {
			text[i] = latin[b]
		}
	}
}
