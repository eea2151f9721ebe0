package value

import (
	"bytes"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/charmap"
)

func TestParseCharset(t *testing.T) {
	for name, want := range map[string]Charset{
		"IBM-1047": CP1047, "ibm037": CP037, "cp37": CP037, "Latin-1": Latin1, "ISO_8859-1": Latin1, "US-ASCII": ASCII,
		"UTF8": UTF8, "cp1252": Windows1252, "IBM01141": "cp1141", "273": "cp273",
		"cp437": "ibm437", "CP1250": "windows-1250", "ISO8859_15": "iso-8859-15", "sjis": "shift_jis", "IBM-930": "cp930", "ebcdic-cp-us": CP037,
		"l1": Latin1, "UTF-16LE": "utf-16le", "gb2312": "gbk", "latin-2": "iso-8859-2", "cp858": "ibm00858", "cp874": "windows-874",
	} {
		if got, err := ParseCharset(name); got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for _, name := range []string{"", "cp999", "utf-7", "replacement"} {
		if _, err := ParseCharset(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestOtherPages(t *testing.T) {
	for _, c := range []struct {
		charset      Charset
		stored, text string
	}{
		{"cp1025", "\xC1\xDB\xF1", "AО1"}, {"cp875", "\x41\x40", "Α "}, {"windows-1251", "\xC4\xE0", "Да"}, {"ibm850", "\x82", "é"},
		{"cp930", "\xC1\x0E\x45\x41\x45\x42\x0F\xF1", "A一二1"}, {"cp939", "\x81\x0E\x45\x41\x0F", "a一"}, {"shift_jis", "a\x95\x5C", "a表"}, {"gbk", "\xD6\xD0", "中"},
	} {
		if got := c.charset.AppendUTF8(nil, []byte(c.stored)); string(got) != c.text {
			t.Errorf("%s: % X reads as %q", c.charset, c.stored, got)
		}
		if got, ok := c.charset.AppendEncoded(nil, []byte(c.text+"😀1")); ok || !strings.HasPrefix(string(got), c.stored) || len(got) != len(c.stored)+2 {
			t.Errorf("%s: %s is stored as % X, %t", c.charset, c.text, got, ok)
		}
	}
	for charset, stored := range map[Charset]string{"cp930": "\xC1\x0E\x45", "cp935": "\x0E\xFE\xFE\x0F", "shift_jis": "a\x95"} {
		if _, ok := charset.AppendChecked(nil, []byte(stored)); ok {
			t.Errorf("%s: % X is valid", charset, stored)
		}
		if _, err := io.ReadAll(charset.NewReader(strings.NewReader(stored))); err == nil {
			t.Errorf("%s: a stream of % X is valid", charset, stored)
		}
	}
	long := strings.Repeat("A一二", 5000)
	stored, _ := Charset("cp937").AppendEncoded(nil, []byte(long))
	if got, err := io.ReadAll(Charset("cp937").NewReader(iotest.OneByteReader(bytes.NewReader(stored)))); string(got) != long || err != nil {
		t.Errorf("a stream gave %d bytes, %v", len(got), err)
	}
}

func TestEveryByteHasACharacterOfItsOwn(t *testing.T) {
	pages := []*codePage{Charset("windows-1253").page(), Charset("iso-8859-6").page(), Charset("x-mac-cyrillic").page()}
	for i := range generatedPages {
		pages = append(pages, &generatedPages[i])
	}
	for i, p := range pages {
		p.once.Do(p.prepare)
		for b, r := range p.runes {
			if back, ok := p.encode(r); !ok || int(back) != b {
				t.Errorf("page %d: byte %02X is %U, which is byte %02X", i, b, r, back)
			}
		}
	}
}

func TestPagesAgreeWithLibrary(t *testing.T) {
	for c, page := range map[Charset]*charmap.Charmap{
		CP037: charmap.CodePage037, CP1047: charmap.CodePage1047, "cp1140": charmap.CodePage1140, Latin1: charmap.ISO8859_1,
	} {
		for b, r := range c.Runes() {
			text, ok := c.AppendEncoded(nil, []byte(string(r)))
			if r != page.DecodeByte(byte(b)) || !ok || text[0] != byte(b) {
				t.Errorf("%s: byte %02X is %U, and back % X", c, b, r, text)
			}
		}
	}
	if text, ok := CP037.AppendEncoded(nil, []byte("€")); ok || !bytes.Equal(text, []byte{0x6F}) {
		t.Errorf("a missing character gave % X, %t", text, ok)
	}
}

func TestOrderIgnoresTheCharset(t *testing.T) {
	r, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("  aA1[\t€é\u009F")
	charsets := []Charset{UTF8, CP1047, "cp1141", Windows1252}
	text := func() (plain, stored []byte, c Charset) {
		for range r.IntN(12) {
			plain = append(plain, string(alphabet[r.IntN(len(alphabet))])...)
		}
		c = charsets[r.IntN(len(charsets))]
		if stored, ok := c.AppendEncoded(nil, plain); ok {
			return plain, stored, c
		}
		return plain, plain, UTF8
	}
	for range 20000 {
		collation := Collation(r.IntN(2))
		plainA, a, inA := text()
		plainB, b, inB := text()
		keyA, keyB := collation.AppendKey(nil, a, inA), collation.AppendKey(nil, b, inB)
		want := collation.Compare(plainA, UTF8, plainB, UTF8)
		if collation.Compare(a, inA, b, inB) != want || bytes.Compare(keyA, keyB) != want {
			t.Fatalf("%q in %s against %q in %s", plainA, inA, plainB, inB)
		}
		if ranks := collation.Ranks(inA); ranks != nil && inA == inB && len(keyA) > 0 && len(keyB) > 0 &&
			a[0] != b[0] && (ranks[a[0]] < ranks[b[0]]) != (want < 0) {
			t.Fatalf("the ranks of %q and %q in %s", plainA, plainB, inA)
		}
	}
	if ByEBCDIC.Compare([]byte("a"), UTF8, []byte("A"), UTF8) >= 0 || ByEBCDIC.Compare([]byte("Z"), UTF8, []byte("0"), UTF8) >= 0 {
		t.Error("EBCDIC order is lower case, upper case, digits")
	}
}
