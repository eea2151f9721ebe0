package csv

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/value"
)

// framing is the output.Framing of a CSV. Its marks are in the file's encoding.
type framing struct {
	quote, lineFeed, carriageReturn byte
	delimiter                       []byte
	cells                           int
	isUTF8                          bool
}

func newFraming(charset value.Charset, delimiter string, cells int) (framing, error) {
	marks, err := output.AppendEncoded(nil, []byte("\"\n\r"+delimiter), charset)
	if err != nil {
		return framing{}, err
	}
	return framing{quote: marks[0], lineFeed: marks[1], carriageReturn: marks[2], delimiter: marks[3:], cells: cells, isUTF8: charset == value.UTF8}, nil
}

// Cut ends a record at the first line feed that follows an even number of quotes.
func (f framing) Cut(records []byte) (first, rest []byte) {
	for end, quotes := 0, 0; ; end++ {
		line, _, _ := bytes.Cut(records[end:], []byte{f.lineFeed})
		end += len(line)
		if quotes += bytes.Count(line, []byte{f.quote}); quotes%2 == 0 {
			return records[:end:end], records[end+1:]
		}
	}
}

// Append requires one record, with as many cells as the header.
func (f framing) Append(dst, record []byte) ([]byte, error) {
	cells, quoted := 1, false
	for i, b := range record {
		switch {
		case b == f.quote:
			quoted = !quoted
		case quoted:
		case b == f.lineFeed || b == f.carriageReturn:
			return nil, errors.New("it gave a record with a line end outside quotes; give each record by itself, without one")
		case b == f.delimiter[0] && bytes.HasPrefix(record[i:], f.delimiter):
			cells++
		}
	}
	switch {
	case f.isUTF8 && !utf8.Valid(record):
		return nil, errors.New("it gave a record that is not UTF-8")
	case quoted:
		return nil, errors.New("it gave a record with an open quote")
	case cells != f.cells:
		return nil, fmt.Errorf("it gave a record of %d cells, and the header has %d", cells, f.cells)
	case len(record) == 0:
		dst = append(dst, f.quote, f.quote) // Readers pass over a line with nothing on it.
	}
	return append(append(dst, record...), f.lineFeed), nil
}
