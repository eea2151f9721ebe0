package records

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/onepass/onepass/value"
)

// tasteSize is enough bytes to tell one family of encodings from another.
const tasteSize = 4096

func tasteOf(head []byte) []byte { return head[:min(len(head), tasteSize)] }

// countText returns how many bytes of data are plain letters, digits and blanks in a charset.
func countText(data []byte, charset value.Charset) (n int) {
	runes := charset.Runes()
	for _, c := range data {
		if r := runes[c]; r == ' ' || '0' <= r && r <= '9' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z' {
			n++
		}
	}
	return n
}

// likelyCharset returns CP037 if head is more like EBCDIC than like ASCII, UTF8
// if it is valid as that, and otherwise Latin1.
func likelyCharset(head []byte) value.Charset {
	taste := tasteOf(head)
	switch {
	case isUTF8(taste, len(head) > tasteSize):
		return value.UTF8
	case countText(taste, value.CP037) > countText(taste, value.Latin1):
		return value.CP037
	}
	return value.Latin1
}

// isUTF8 allows text that was cut to end within a character.
func isUTF8(text []byte, cut bool) bool {
	for back := 0; cut && back < utf8.UTFMax && len(text) > 0; back++ {
		last := text[len(text)-1]
		text = text[:len(text)-1]
		cut = !utf8.RuneStart(last)
	}
	return utf8.Valid(text)
}

// isPrintable reports whether data has no control characters but tabs and line ends.
func isPrintable(data []byte, charset value.Charset) bool {
	return !slices.ContainsFunc(bytes.Runes(charset.AppendUTF8(nil, data)), func(r rune) bool {
		return r < ' ' && !strings.ContainsRune("\t\n\r\f\x1A", r)
	})
}

func startsWithText(head []byte) bool {
	return len(head) >= RDWLength && (isPrintable(head[:RDWLength], value.Latin1) || isPrintable(head[:RDWLength], value.CP037))
}

// checkContainer refuses a file that starts with the signature of another format.
func checkContainer(head []byte, f *Framing) error {
	for _, c := range []struct{ signature, advice string }{
		{"\x1F\x8B\x08", "is compressed with gzip: give it a name that ends in .gz, or decompress it"},
		{"\x28\xB5\x2F\xFD", "is compressed with zstd: give it a name that ends in .zst, or decompress it"},
		{"PK\x03\x04", "is a workbook or a zip archive: give it `format: xlsx`, or unpack the archive"},
		{"\xD0\xCF\x11\xE0", "is an Excel 97 workbook: save it as .xlsx"},
		{"PAR1\x15", "is Parquet: give it `format: parquet`"},
	} {
		if !bytes.HasPrefix(head, []byte(c.signature)) {
			continue
		}
		if what, advice, _ := strings.Cut(c.advice, ": "); f.Exported && strings.Contains(advice, "`") {
			return errors.New("the file " + what + ", and an export reads only records: bind the data set itself")
		}
		return errors.New("the file " + c.advice)
	}
	return nil
}

// checkText refuses a file of lines that is plainly not text in its charset.
func checkText(head []byte, f *Framing) error {
	charset := f.Charset
	if err := checkContainer(head, f); err != nil {
		return err
	}
	taste := tasteOf(head)
	ebcdic := likelyCharset(head) == value.CP037
	// Neither LF nor the ASCII blank has a use in EBCDIC text, and any other text has one or the other.
	ascii := bytes.ContainsAny(taste, "\n ")
	switch {
	case !charset.EBCDIC() && ebcdic && !ascii && 2*countText(taste, value.CP037) > len(taste):
		return explainEBCDIC(head, charset)
	case charset.EBCDIC() && !ebcdic && bytes.IndexByte(taste, '\n') >= 0 && isPrintable(taste, value.Latin1):
		return explainASCII(head, f)
	case charset == value.UTF8 && isUnmarkedUTF16(taste):
		return errors.New("the file is UTF-16 without a byte-order mark: save it as UTF-8")
	}
	return nil
}

// checkCharset is checkText for records that may hold binary numbers, of which less can be told.
func checkCharset(head []byte, f *Framing) error {
	const proof = 32
	taste := tasteOf(head)
	switch {
	case f.Assumed && likelyCharset(head) == value.CP037:
		return explainEBCDIC(head, f.Charset)
	case f.Kind == Fixed && f.Charset.EBCDIC() && len(taste) >= proof && isPlainASCII(taste):
		return explainASCII(head, f)
	}
	return nil
}

// isPlainASCII reports whether data is printable ASCII, and nearly all letters, digits and blanks.
// In EBCDIC that would be punctuation and control characters, with no letter or digit.
func isPlainASCII(data []byte) bool {
	unprintable := func(c byte) bool { return c < ' ' || c > '~' }
	return !slices.ContainsFunc(data, unprintable) && 8*countText(data, value.Latin1) > 7*len(data)
}

func explainEBCDIC(head []byte, charset value.Charset) error {
	return fmt.Errorf("the file is EBCDIC (it starts with hex %X), but is read as %s: set `encoding: cp037` if it comes from the US, "+
		"or else its sender's code page: the pages differ in their accents, brackets and currency signs",
		head[:min(len(head), 8)], charset.Name())
}

func explainASCII(head []byte, f *Framing) error {
	advice := fmt.Sprintf("set `encoding: %s`", likelyCharset(head).Name())
	switch {
	case f.Layout.Binary:
		advice = "transfer it again in binary: translating ruins packed and binary fields"
	case f.Exported:
		advice = "transfer it again in binary"
	}
	return fmt.Errorf("the file is ASCII or UTF-8 (it starts with hex %X), but is read as %s: the transfer translated it, so %s",
		head[:min(len(head), 8)], f.Charset, advice)
}

// isUnmarkedUTF16 reports whether every other byte of the first few is zero, and the rest are text.
func isUnmarkedUTF16(head []byte) bool {
	const proof = 16
	if len(head) < proof {
		return false
	}
	var halves [2][]byte
	for i, c := range head[:proof] {
		halves[i%2] = append(halves[i%2], c)
	}
	zeros := make([]byte, proof/2)
	return bytes.Equal(halves[0], zeros) && isPrintable(halves[1], value.Latin1) ||
		bytes.Equal(halves[1], zeros) && isPrintable(halves[0], value.Latin1)
}

// hasLines reports whether head is text with a line end.
func hasLines(head []byte, charset value.Charset) bool {
	return newDialect(charset).nextLine(head, 0) > 0 && isPrintable(head, charset)
}
