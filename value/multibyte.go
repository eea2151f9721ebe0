package value

import (
	"bytes"
	"compress/gzip"
	"embed"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

// noCharacter stands for bytes that a character set does not define.
const noCharacter = utf8.RuneError

// multiByte is a character set, other than UTF-8, in which a character may take several bytes.
// Text in one is turned into UTF-8 as it is read, so no Type of text has it.
type multiByte interface {
	// decoder gives UTF-8, with noCharacter for bytes that are not valid.
	decoder() transform.Transformer
	// encode is Charset.AppendEncoded.
	encode(text []byte) ([]byte, bool)
}

// MultiByte reports whether a character may take several bytes in c, and c is not UTF-8.
func (c Charset) MultiByte() bool {
	return c != UTF8 && c != ASCII && c.known() && c.page().multi != nil
}

// Positional reports whether a field can be cut out of text in c by its bytes, and read alone.
// That is not so where digits and line ends take two bytes, or an escape sequence lasts for many fields.
func (c Charset) Positional() bool {
	return !strings.HasPrefix(string(c), "utf-") && c != "iso-2022-jp" && c != "hz-gb-2312"
}

// AppendChecked is AppendUTF8 for a MultiByte set, and also reports whether the text is valid.
func (c Charset) AppendChecked(dst, text []byte) ([]byte, bool) {
	start := len(dst)
	dst = c.AppendUTF8(dst, text)
	return dst, !bytes.Contains(dst[start:], []byte(string(noCharacter)))
}

// NewReader returns as UTF-8 a stream in a MultiByte set. Bytes that are not valid are an error.
func (c Charset) NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, strictDecoder{c.page().multi.decoder(), c})
}

type strictDecoder struct {
	transform.Transformer
	charset Charset
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	if at := bytes.Index(dst[:nDst], []byte(string(noCharacter))); at >= 0 {
		before := dst[bytes.LastIndexAny(dst[:at], "\r\n")+1 : at]
		return at, nSrc, fmt.Errorf("the bytes after %.60q are not text in %s: check the file's `encoding`", before, d.charset)
	}
	return nDst, nSrc, err
}

// libraryEncoding is one of x/text's.
type libraryEncoding struct{ encoding.Encoding }

func (e libraryEncoding) decoder() transform.Transformer { return e.NewDecoder() }

func (e libraryEncoding) encode(text []byte) ([]byte, bool) {
	dst, done, err := transform.Bytes(e.NewEncoder(), text)
	if err == nil {
		return dst, true
	}
	for _, r := range string(text[done:]) {
		if dst, _, err = transform.Append(e.NewEncoder(), dst, []byte(string(r))); err != nil {
			dst = append(dst, '?')
		}
	}
	return dst, false
}

// In a mixed EBCDIC page, the characters between these two bytes take two bytes each.
const (
	ShiftOut = 0x0E
	ShiftIn  = 0x0F
)

// doubleByteTables has, for each set of double-byte characters, the UTF-16 of every code whose bytes are both from firstDoubleByte on.
//
//go:embed doublebyte
var doubleByteTables embed.FS

const (
	firstDoubleByte = 0x40
	doubleByteRow   = 256 - firstDoubleByte
)

// mixedPage is an EBCDIC page of Japan, Korea or China.
type mixedPage struct {
	// table names the file of its double-byte characters.
	table  string
	single *codePage

	once  sync.Once
	units []uint16
	codes map[rune]int
}

func (m *mixedPage) load() {
	m.units = make([]uint16, doubleByteRow*doubleByteRow)
	compressed, err := doubleByteTables.ReadFile("doublebyte/" + m.table + ".gz")
	var r io.Reader
	if err == nil {
		r, err = gzip.NewReader(bytes.NewReader(compressed))
	}
	if err == nil {
		err = binary.Read(r, binary.BigEndian, m.units)
	}
	if err != nil {
		panic(err) // The table is part of the program.
	}
	m.codes = map[rune]int{}
	for code, unit := range slices.Backward(m.units) {
		m.codes[rune(unit)] = code
	}
	delete(m.codes, noCharacter)
}

func (m *mixedPage) decoder() transform.Transformer {
	m.once.Do(m.load)
	return &mixedDecoder{mixedPage: m}
}

type mixedDecoder struct {
	*mixedPage
	shifted bool
}

func (d *mixedDecoder) Reset() { d.shifted = false }

func (d *mixedDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	for nSrc < len(src) {
		lead, r, size := src[nSrc], noCharacter, 1
		switch {
		case lead == ShiftOut || lead == ShiftIn:
			d.shifted = lead == ShiftOut
			nSrc++
			continue
		case !d.shifted || lead < firstDoubleByte:
			if r = d.single.runes[lead]; r == placeholder(lead) {
				r = noCharacter
			}
		case nSrc+1 == len(src) && !atEOF:
			return nDst, nSrc, transform.ErrShortSrc
		case nSrc+1 < len(src) && src[nSrc+1] >= firstDoubleByte:
			r, size = rune(d.units[int(lead-firstDoubleByte)*doubleByteRow+int(src[nSrc+1]-firstDoubleByte)]), 2
		}
		if len(dst)-nDst < utf8.RuneLen(r) {
			return nDst, nSrc, transform.ErrShortDst
		}
		nDst, nSrc = nDst+utf8.EncodeRune(dst[nDst:], r), nSrc+size
	}
	return nDst, nSrc, nil
}

func (m *mixedPage) encode(text []byte) (dst []byte, all bool) {
	m.once.Do(m.load)
	shifted, all := false, true
	for _, r := range string(text) {
		b, single := m.single.encode(r)
		code, double := m.codes[r]
		switch double = double && !single; {
		case double && !shifted:
			dst = append(dst, ShiftOut)
		case shifted && !double:
			dst = append(dst, ShiftIn)
		}
		switch shifted = double; {
		case double:
			dst = append(dst, byte(firstDoubleByte+code/doubleByteRow), byte(firstDoubleByte+code%doubleByteRow))
		case single:
			dst = append(dst, b)
		default:
			dst, all = append(dst, m.single.latin['?']), false
		}
	}
	if shifted {
		dst = append(dst, ShiftIn)
	}
	return dst, all
}
