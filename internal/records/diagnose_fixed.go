package records

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/internal/value"
)

// proofLines is how many lines of one length, or characters in them, cannot be chance.
const proofLines = 4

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
		return fmt.Errorf("%s: the records have length words, so use `format: variable` with %s, or `recfm=VB`", message, v.setting())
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
	stride := f.Length + RDWLength
	word := []byte{byte(stride >> 8), byte(stride), 0, 0}
	if twoWords := stride + RDWLength; stride > math.MaxInt16 || len(head) < twoWords {
		return nil
	}
	for at := 0; at+RDWLength <= len(head); at += stride {
		if !bytes.HasPrefix(head[at:], word) {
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
	line = d.nextLine(head, 0) - 1
	if line < 1 {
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
