package records

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/onepass/onepass/value"
)

// proofLines is how many lines of one length, or characters in them, cannot be chance.
const proofLines = 4

// closings are what an editor or a transfer leaves after the last record: a line end in ASCII or EBCDIC, a Ctrl-Z, or both.
var closings = []string{"\r\n\x1A", "\r\n", "\n\x1A", "\x0D\x25", "\x0D\x15", "\n", "\r", "\x15", "\x25", "\x1A"}

const longestClosing = 3

// isClosing reports whether the bytes after the last whole record are one of the closings.
func isClosing(rest []byte, charset value.Charset) bool {
	return slices.Contains(closings, string(rest)) && (charset.EBCDIC() || !bytes.ContainsAny(rest, "\x15\x25"))
}

// checkFixed refuses a body that is plainly not records of the declared length.
func (b *body) checkFixed(f *Framing) error {
	size, sample := b.size, sampleSize
	if b.stream == nil && size%int64(f.Length) == 0 {
		sample = min(sample, 2*proofLines*f.Length)
	}
	if err := b.peek(sample); err != nil {
		return err
	}
	if b.whole {
		size = int64(len(b.head))
	}
	if over := size % int64(f.Length); over != 0 && (b.whole || b.stream == nil) {
		rest := make([]byte, min(over, longestClosing+1))
		if b.whole {
			copy(rest, b.head[size-over:])
		} else if err := b.readAt(rest, size-over); err != nil {
			return err
		}
		if !isClosing(rest, f.Charset) {
			return explainSize(size, f, b.head)
		}
	}
	return cmp.Or(checkLineEnds(b.head, b.whole, f), checkLengthWords(b.head, f))
}

// explainSize says why size bytes may not be a whole number of fixed records.
func explainSize(size int64, f *Framing, head []byte) error {
	length := int64(f.Length)
	message := fmt.Sprintf("%d bytes are not a whole number of %d-byte records (%d whole, and %d bytes over)", size, length, size/length, size%length)
	if err := checkContainer(head, f); err != nil {
		return fmt.Errorf("%s: %w", message, err)
	}
	if v, records := likelyVariable(head, int64(len(head)) == size); records > 1 {
		return fmt.Errorf("%s: the records have length words: %s", message, v.advice(f))
	}
	charset := f.Charset
	if likelyCharset(head).EBCDIC() && !charset.EBCDIC() {
		message, charset = message+", and the file looks like EBCDIC, which needs `encoding`", value.CP037
	}
	if advice := f.provenFraming(head, size, charset); advice != "" {
		return fmt.Errorf("%s: %s", message, advice)
	}
	if records := cutAt(head, f.Length); len(records) > 1 && f.Layout.tally(records, charset).proves() {
		return fmt.Errorf("%s: the first records read rightly at that length, so the file was cut short or has gained bytes: transfer it again in binary", message)
	}
	return fmt.Errorf("%s: check that the file is complete and was transferred in binary, and ask its sender for the record length, and for any header "+
		"or trailer. The data proves no other length, and one that merely divides the size would lose records", message)
}

// provenFraming returns advice if the head proves that the file is lines, or fixed records of another length. The size is -1 if unknown.
func (f *Framing) provenFraming(head []byte, size int64, charset value.Charset) string {
	if f.provesLines(head, int64(len(head)) == size, charset) {
		if f.Bound {
			return "the file is text with a line end after each record: transfer it again in binary, or use `format=lines` in place of recfm and lrecl"
		}
		return "the file is text with a line end after each record, so use `format: lines`"
	}
	if size < 0 || f.Kind == Fixed && f.Layout.tally(cutAt(head, f.Length), charset).proves() && len(head) >= 2*f.Length {
		return ""
	}
	if length := f.Layout.ProvenLength(head, size, charset); length > 0 {
		return fmt.Sprintf("the data shows records of %d bytes, so use %s", length, f.fixedSetting(length))
	}
	return ""
}

// fixedSetting spells a record length as it would be given for this file.
func (f *Framing) fixedSetting(length int) string {
	switch {
	case f.Bound:
		return fmt.Sprintf("`recfm=FB,lrecl=%d`", length)
	case f.Kind != Fixed:
		return fmt.Sprintf("`format: fixed` with `record_length: %d`", length)
	}
	return fmt.Sprintf("`record_length: %d`", length)
}

// provesLines reports whether head is text with one record on each line.
func (f *Framing) provesLines(head []byte, whole bool, charset value.Charset) bool {
	lines := linesOf(head, whole, charset)
	if len(lines) < 2 || f.Layout.Binary || !isPrintable(head, charset) {
		return false
	}
	numbers := f.Layout.tally(lines, charset)
	if numbers.Unreadable > 0 || slices.ContainsFunc(lines, func(line []byte) bool { return f.Layout.holdsSeveral(line, charset) && len(line) != f.Length }) {
		return false
	}
	// Line ends within the text of fixed records would leave some lines longer than a record.
	longest := max(f.Length, f.Layout.Length)
	even, _ := evenLines(head, charset)
	return numbers.Read > 0 || even > 0 || !slices.ContainsFunc(lines, func(line []byte) bool { return len(line) > longest })
}

// linesOf returns the whole lines of head that are not empty.
func linesOf(head []byte, whole bool, charset value.Charset) [][]byte {
	var found index
	_, _ = newDialect(charset).cut(head, 0, len(head), whole, &found) // Only a CSV has faults.
	return found.records(head)
}

// checkLineEnds refuses fixed records that are lines. Their size may divide all the same.
// A record length that takes in the line end is sound.
func checkLineEnds(head []byte, whole bool, f *Framing) error {
	text := isPrintable(head, f.Charset)
	// EBCDIC's line ends are everyday bytes of packed numbers, so they take more proof.
	sure := text && !f.Charset.EBCDIC()
	for _, end := range closings {
		stride := f.Length + len(end)
		records := cutAt(head, stride)
		enough := sure && len(records) > 1 || f.Length >= proofLines && len(records) >= proofLines
		lacks := func(record []byte) bool { return string(record[f.Length:]) != end }
		switch {
		case !enough || !isClosing([]byte(end), f.Charset) || slices.ContainsFunc(records, lacks):
		case text && !f.Layout.Binary && !f.Bound:
			return fmt.Errorf("there is a line end after every %d bytes, so use `format: lines`", f.Length)
		default:
			return fmt.Errorf("there is a line end after every %d bytes, so use %s", f.Length, f.fixedSetting(stride))
		}
	}
	if !sure || f.Layout.tally(cutAt(head, f.Length), f.Charset).proves() {
		return nil
	}
	// A file of lines ends with a line end, or has many. Text that holds the odd one does neither.
	d := newDialect(f.Charset)
	lines := linesOf(head, whole, f.Charset)
	plain := len(lines) >= proofLines || whole && len(lines) > 1 && d.isEnd(head[len(head)-1])
	aligned := !slices.ContainsFunc(cutAt(head, f.Length), func(record []byte) bool { return !d.isEnd(record[len(record)-1]) })
	if plain && !aligned && f.Layout.Length > 0 && f.provesLines(head, whole, f.Charset) {
		return errors.New(f.provenFraming(head, -1, f.Charset))
	}
	return nil
}

// checkLengthWords refuses fixed records that have an RDW before each. Their size too may divide.
func checkLengthWords(head []byte, f *Framing) error {
	stride := f.Length + RDWLength
	if twoWords := stride + RDWLength; stride > math.MaxInt16 || len(head) < twoWords {
		return nil
	}
	for _, form := range wordForms {
		word, all := form.Append(nil, stride), true
		for at := 0; all && at+RDWLength <= len(head); at += stride {
			all = bytes.HasPrefix(head[at:], word)
		}
		if all {
			return fmt.Errorf("each record of %d bytes has a length word before it (hex %X): %s", f.Length, word, variable{rdw: form}.advice(f))
		}
	}
	return nil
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
