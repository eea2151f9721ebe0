package value

//go:generate go run ./genpages

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Charset names a character set: UTF-8, a single-byte code page or, for an output alone, ASCII.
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

// ParseCharset finds a character set by any of its usual names.
func ParseCharset(name string) (Charset, error) {
	key := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name))
	switch key {
	case "utf8", "utf8sig", "utf8bom":
		return UTF8, nil
	case "ascii", "usascii":
		return ASCII, nil
	case "iso88591", "88591", "latin1":
		return Latin1, nil
	case "ebcdic":
		return CP037, nil
	}
	for _, prefix := range []string{"ebcdic", "ibm", "ccsid", "cp", "windows", "win"} {
		key = strings.TrimPrefix(key, prefix)
	}
	key = strings.TrimLeft(key, "0")
	switch key {
	case "1208":
		return UTF8, nil
	case "819":
		return Latin1, nil
	case "1252", "ansi":
		return Windows1252, nil
	case "37":
		return CP037, nil
	}
	if c := Charset("cp" + key); pageNumber(c) >= 0 {
		return c, nil
	}
	return UTF8, fmt.Errorf("unknown encoding %q: use utf-8, ascii, iso-8859-1, windows-1252, or one of the EBCDIC pages "+
		"cp037, cp273, cp277, cp278, cp280, cp284, cp285, cp297, cp500, cp871, cp1047 and cp1140 to cp1149", name)
}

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

// Runes returns the character of each byte, all different. It is nil for UTF-8.
func (c Charset) Runes() *[256]rune {
	if c == UTF8 {
		return nil
	}
	return &pageRunes[pageNumber(c)]
}

// codePage holds the tables that are worked out when a page is first used.
type codePage struct {
	once   sync.Once
	latin  [256]byte     // the byte of each of the first 256 characters, if the page has it
	others map[rune]byte // the bytes of the rest
	ranks  [ByEBCDIC + 1][256]byte
	runes  *[256]rune
}

var codePages [len(pageRunes)]codePage

func (c Charset) page() *codePage {
	p := &codePages[pageNumber(c)]
	p.once.Do(func() {
		p.runes, p.others = c.Runes(), map[rune]byte{}
		for b, r := range p.runes {
			if r < 256 {
				p.latin[r] = byte(b)
			} else {
				p.others[r] = byte(b)
			}
		}
		p.ranks[ByCodePoint], p.ranks[ByEBCDIC] = ByCodePoint.rank(p.runes), ByEBCDIC.rank(p.runes)
	})
	return p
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
	// Most text is ASCII, which takes a byte for a byte.
	runes, start, all := c.Runes(), len(dst), rune(0)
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
