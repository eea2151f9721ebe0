package records

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/onepass/onepass/internal/value"
)

// tasteSize is enough bytes to tell one family of encodings from another.
const tasteSize = 4096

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
	taste := head[:min(len(head), tasteSize)]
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
	return len(head) >= wordSize && (isPrintable(head[:wordSize], value.Latin1) || isPrintable(head[:wordSize], value.CP037))
}

// checkContainer refuses a file that starts with the signature of another format.
func checkContainer(head []byte) error {
	for _, c := range []struct{ signature, advice string }{
		{"\x1F\x8B\x08", "is compressed with gzip: give it a name that ends in .gz, or decompress it"},
		{"\x28\xB5\x2F\xFD", "is compressed with zstd: give it a name that ends in .zst, or decompress it"},
		{"PK\x03\x04", "is a workbook or a zip archive: save the sheet as CSV, or unpack the archive"},
		{"\xD0\xCF\x11\xE0", "is an Excel 97 workbook: save the sheet as CSV"},
		{"PAR1\x15", "is Parquet: export it as CSV"},
	} {
		if bytes.HasPrefix(head, []byte(c.signature)) {
			return errors.New("the file " + c.advice)
		}
	}
	return nil
}

// checkText refuses a file of lines that is plainly not text in its charset.
func checkText(head []byte, charset value.Charset) error {
	if err := checkContainer(head); err != nil {
		return err
	}
	taste := head[:min(len(head), tasteSize)]
	ebcdic := likelyCharset(head) == value.CP037
	// Neither LF nor the ASCII blank has a use in EBCDIC text, and any other text has one or the other.
	ascii := bytes.ContainsAny(taste, "\n ")
	switch {
	case !charset.EBCDIC() && ebcdic && !ascii && 2*countText(taste, value.CP037) > len(taste):
		return fmt.Errorf("the file is EBCDIC (it starts with hex %X), but is read as %s: set `encoding: cp037`, or the code page that it has",
			taste[:min(len(taste), 8)], charset.Name())
	case charset.EBCDIC() && !ebcdic && bytes.IndexByte(taste, '\n') >= 0 && isPrintable(taste, value.Latin1):
		return fmt.Errorf("the file is ASCII or UTF-8, but is read as %s: the transfer translated it, so set `encoding: utf-8`", charset)
	case charset == value.UTF8 && isUnmarkedUTF16(taste):
		return errors.New("the file is UTF-16 without a byte-order mark: save it as UTF-8")
	}
	return nil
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

// explainSize says why size bytes may not be a whole number of fixed records.
func explainSize(size int64, f *Framing, head []byte) error {
	length := int64(f.Length)
	over := size % length
	message := fmt.Sprintf("%d bytes are not a whole number of %d-byte records (%d whole, and %d bytes over)", size, length, size/length, over)
	if err := checkContainer(head); err != nil {
		return fmt.Errorf("%s: %w", message, err)
	}
	whole := int64(len(head)) == size
	if v, records := likelyVariable(head, whole); records > 1 {
		return fmt.Errorf("%s: the records have length words, so use `format: variable` with %s", message, v.setting())
	}
	charset := likelyCharset(head)
	if charset.EBCDIC() && !f.Charset.EBCDIC() {
		message += ", and the file looks like EBCDIC, which needs `encoding`"
	}
	if line, end := evenLines(head, charset); line > 0 {
		return fmt.Errorf("%s: %w", message, explainLineEnds(line, end))
	}
	if hasLines(head, charset) {
		return fmt.Errorf("%s: the file is text with line ends, so use `format: lines`", message)
	}
	if lengths := dividingLengths(size, length); len(lengths) > 0 {
		message += "; nearby record lengths that divide it: " + strings.Join(lengths, ", ")
	}
	return fmt.Errorf("%s. Check `record_length`, `header_bytes` and `trailer_bytes`, and that the file is complete and was transferred in binary", message)
}

// proofLines is how many lines of one length, or characters in them, cannot be chance.
const proofLines = 4

// checkLineEnds refuses fixed records that have a line end after each. Their size may divide all the same.
func checkLineEnds(head []byte, f *Framing) error {
	line, end := evenLines(head, f.Charset)
	// EBCDIC's line ends are everyday bytes of packed numbers.
	proven := !f.Charset.EBCDIC() || line >= proofLines && len(head) >= proofLines*(line+end)
	if line == f.Length && proven && isPrintable(head, f.Charset) {
		return explainLineEnds(line, end)
	}
	return nil
}

// checkLengthWords refuses fixed records that have an RDW before each. Their size too may divide.
func checkLengthWords(head []byte, f *Framing) error {
	stride := f.Length + wordSize
	word := []byte{byte(stride >> 8), byte(stride), 0, 0}
	for at := 0; at == 0 || at == stride || at+wordSize <= len(head); at += stride {
		if stride > math.MaxInt16 || !bytes.HasPrefix(head[min(at, len(head)):], word) {
			return nil
		}
	}
	return fmt.Errorf("each record of %d bytes has a length word before it (hex %X), so use `format: variable`, or `recfm=VB`", f.Length, word)
}

func explainLineEnds(line, end int) error {
	return fmt.Errorf("there is a line end after every %d bytes, so use `format: lines`, or `record_length: %d`", line, line+end)
}

// evenLines returns the length of head's lines and of their ends, if there are several and all are alike.
func evenLines(head []byte, charset value.Charset) (line, end int) {
	d := newDialect(charset)
	if line = d.nextLine(head, 0) - 1; line < 1 {
		return 0, 0
	}
	end = 1
	if line+1 < len(head) && head[line] == '\r' && d.isEnd(head[line+1]) {
		end = 2
	}
	lines := 0
	for at := line; at+end <= len(head); at, lines = at+line+end, lines+1 {
		if !bytes.Equal(head[at:at+end], head[line:line+end]) {
			return 0, 0
		}
	}
	if lines < 2 {
		return 0, 0
	}
	return line, end
}

// hasLines reports whether head is text with a line end.
func hasLines(head []byte, charset value.Charset) bool {
	return newDialect(charset).nextLine(head, 0) > 0 && isPrintable(head, charset)
}

// dividingLengths returns the few lengths nearest to length, within a factor of two, that divide size.
func dividingLengths(size, length int64) (lengths []string) {
	const most = 4
	var found []int64
	for distance := int64(1); distance <= length && len(found) < most; distance++ {
		for _, n := range []int64{length - distance, length + distance} {
			if 2*n >= length && n > 1 && size%n == 0 {
				found = append(found, n)
			}
		}
	}
	slices.Sort(found)
	for _, n := range found {
		lengths = append(lengths, strconv.FormatInt(n, 10))
	}
	return lengths
}
