package value

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"golang.org/x/text/encoding/charmap"
)

func TestParseCharset(t *testing.T) {
	for name, want := range map[string]Charset{
		"IBM-1047": CP1047, "ibm037": CP037, "cp37": CP037, "Latin-1": Latin1, "ISO_8859-1": Latin1, "US-ASCII": ASCII,
		"UTF8": UTF8, "cp1252": Windows1252, "IBM01141": "cp1141", "273": "cp273",
	} {
		if got, err := ParseCharset(name); got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if _, err := ParseCharset("utf-16"); err == nil {
		t.Error("utf-16 was accepted")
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
