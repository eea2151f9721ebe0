package records

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/onepass/onepass/internal/value"
)

// dialect cuts text into lines or, if it is delimited, CSV rows. Any line end
// ends a frame and empty frames hold no record, so CRLF needs no rule of its own.
type dialect struct {
	specials
	charset   value.Charset
	delimited bool
	// cells is how many a row should have.
	cells int
	blank byte
	// stop is Ctrl-Z, with which some programs close a file.
	stop byte
}

func newDialect(charset value.Charset) *dialect {
	d := &dialect{charset: charset, blank: charset.Blank(), stop: 0x1A}
	d.ends = [3]byte{'\n', '\r', '\r'}
	if charset.EBCDIC() {
		d.ends, d.stop = [3]byte{0x15, 0x25, 0x0D}, 0x3F // NL, LF and CR; SUB
	}
	return d
}

// newCSVDialect returns nil if the delimiter cannot be one in that charset.
func newCSVDialect(charset value.Charset, delimiter rune) *dialect {
	d := newDialect(charset)
	encoded, ok := charset.AppendEncoded(nil, []byte(`"`+string(delimiter)))
	if !ok || len(encoded) != 2 || encoded[0] == encoded[1] || d.isEnd(encoded[1]) {
		return nil
	}
	d.delimited, d.quote, d.delimiter = true, encoded[0], encoded[1]
	return d
}

var errUnclosed = errors.New(`a cell opens with a quote that is never closed: close it, and write any quote within it as ""`)

func (d *dialect) cut(data []byte, from, stop int, final bool, into *index) (int, error) {
	m := &into.marks
	var q quoting
	for at := from; at < len(data) && from < stop; {
		// A step keeps the marks in the first-level cache, and ends soon after stop.
		const step = 128 * wordBytes
		text := data[at:min(len(data), at+min(step, max(stop-at, 0)/wordBytes*wordBytes+4*wordBytes))]
		quoted := m.classify(text, &d.specials)
		q = m.resolve(q, quoted && d.delimited)
		m.places = list(m.places, m.ends, listSparse)
		for _, place := range m.places {
			end := at + int(place)
			if end > from && (d.isContent(data[from]) || !d.isEmpty(data[from:end])) {
				into.add(from, end-from)
			}
			if from = end + 1; from >= stop {
				break
			}
		}
		at += len(text)
	}
	if !final || from >= stop {
		return from, nil
	}
	if q.inside != 0 {
		return from, errUnclosed
	}
	if line := bytes.TrimRight(data[from:], string(rune(d.stop))); len(line) > 0 && !d.isEmpty(line) {
		into.add(from, len(line))
	}
	return len(data), nil
}

// isContent reports whether a line that starts with c is sure to be a record.
func (d *dialect) isContent(c byte) bool {
	return c != d.stop && c != d.delimiter && c != d.quote && c != d.blank
}

// isEmpty reports whether a line is a lone Ctrl-Z, or a row of empty cells.
func (d *dialect) isEmpty(line []byte) bool {
	if len(line) == 1 && line[0] == d.stop {
		return true
	}
	if !d.delimited {
		return false
	}
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == d.delimiter, c == d.blank:
		case c == d.quote && (i == 0 || line[i-1] == d.delimiter) && i+1 < len(line) && line[i+1] == d.quote:
			i++
		default:
			return false
		}
	}
	return true
}

// nextLine returns the place after the first line end from from on, or -1.
func (d *dialect) nextLine(data []byte, from int) int {
	for i, c := range data[from:] {
		if d.isEnd(c) {
			return from + i + 1
		}
	}
	return -1
}

// guess takes a line end to be outside quotes if a sound row follows it.
func (d *dialect) guess(data []byte, from int) int {
	const tries = 16
	first := d.nextLine(data, from)
	var room [64]cell
	for at, try := first, 0; d.delimited && at >= 0 && try < tries; at, try = d.nextLine(data, at), try+1 {
		if row := d.parse(data[at:], room[:0]); row.fault == nil && len(row.cells) == d.cells {
			return at
		}
	}
	return first
}

func (d *dialect) overlong() error {
	if d.delimited {
		return fmt.Errorf("the row is longer than the limit of %d bytes: look in it for a quote that is never closed", MaxLength)
	}
	return fmt.Errorf("the line is longer than the limit of %d bytes: if the file has no line ends, use `format: fixed` or `variable`", MaxLength)
}

func (d *dialect) appendFrame(dst, record []byte) []byte {
	return append(append(dst, record...), d.ends[0])
}

// cell is the place of a cell in its row, quotes included.
type cell struct{ start, end int }

// row is a CSV row as parse found it.
type row struct {
	cells []cell
	// length leaves out the line end.
	length int
	// fault is what is wrong with the quotes of cell number faulty, from 0.
	fault  error
	faulty int
}

var errAfterQuote = errors.New(`has text after its closing quote: within quotes, write a quote as ""`)

// parse splits the row that text starts with, a byte at a time. It is for
// headers and unusual rows, and follows the same rules as marks.resolve.
func (d *dialect) parse(text []byte, room []cell) row {
	r := row{cells: room[:0]}
	for at := 0; ; at++ {
		start, quoted := at, false
		for at < len(text) && text[at] == d.quote {
			length := bytes.IndexByte(text[at+1:], d.quote)
			if length < 0 {
				return row{append(r.cells, cell{start, len(text)}), len(text), errUnclosed, len(r.cells)}
			}
			at, quoted = at+length+2, true
		}
		for ; at < len(text) && text[at] != d.delimiter && !d.isEnd(text[at]); at++ {
			if quoted && text[at] != d.blank && r.fault == nil {
				r.fault, r.faulty = errAfterQuote, len(r.cells)
			}
		}
		r.cells = append(r.cells, cell{start, at})
		if at == len(text) || text[at] != d.delimiter {
			r.length = at
			return r
		}
	}
}

// appendUnquoted appends the text of a cell.
func (d *dialect) appendUnquoted(dst, cell []byte) []byte {
	if len(cell) == 0 || cell[0] != d.quote {
		return append(dst, cell...)
	}
	for {
		text, rest, _ := bytes.Cut(cell[1:], []byte{d.quote})
		dst = append(dst, text...)
		if len(rest) == 0 || rest[0] != d.quote {
			return dst
		}
		dst, cell = append(dst, d.quote), rest
	}
}

// texts returns the cells of the row that text starts with, in UTF-8 and without outer blanks.
func (d *dialect) texts(text []byte, r row) []string {
	texts := make([]string, len(r.cells))
	for i, c := range r.cells {
		texts[i] = string(bytes.TrimSpace(d.charset.AppendUTF8(nil, d.appendUnquoted(nil, text[c.start:c.end]))))
	}
	return texts
}

// separator returns the delimiter as a character.
func (d *dialect) separator() rune {
	return bytes.Runes(d.charset.AppendUTF8(nil, []byte{d.delimiter}))[0]
}
