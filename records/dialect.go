package records

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/onepass/onepass/value"
)

// dialect cuts text into lines or, if it is delimited, CSV rows. Any line end
// ends a frame and empty frames hold no record, so CRLF needs no rule of its own.
type dialect struct {
	specials
	sieve
	charset   value.Charset
	delimited bool
	// cells is how many a row should have.
	cells int
	blank byte
	// ctrlZ is the byte with which some programs close a file.
	ctrlZ byte
}

func newDialect(charset value.Charset) *dialect {
	d := &dialect{charset: charset, blank: charset.Blank(), ctrlZ: 0x1A}
	d.ends = [3]byte{'\n', '\r', '\r'}
	if charset.EBCDIC() {
		d.ends, d.ctrlZ = [3]byte{0x15, 0x25, 0x0D}, 0x3F // NL, LF and CR; SUB
	}
	d.suspect[d.ctrlZ] = true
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
	d.siftRules()
	return d
}

var errUnclosed = errors.New(`a cell opens with a quote that is never closed: close it, and write any quote within it as ""`)

func (d *dialect) cut(data []byte, from, stop int, final bool, into *index) (int, error) {
	m := &into.marks
	var q quoting
	for at := from; at < len(data) && from < stop; {
		// A step keeps the marks in the first-level cache, and ends soon after stop.
		const step = 128 * wordBytes
		pastStop := (max(stop-at, 0)/wordBytes + 4) * wordBytes
		text := data[at:min(at+step, at+pastStop, len(data))]
		quoted := m.classify(text, &d.specials)
		q = m.resolve(q, quoted && d.delimited)
		m.places = list(m.places, m.ends, listSparse)
		for _, place := range m.places {
			end := at + int(place)
			if end > from && (!d.suspect[data[from]] || d.isRecord(data[from:end], into)) {
				into.add(from, end-from)
			}
			from = end + 1
			if from >= stop {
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
	if line := bytes.TrimRight(data[from:], string(rune(d.ctrlZ))); len(line) > 0 && d.isRecord(line, into) {
		into.add(from, len(line))
	}
	return len(data), nil
}

// isEmpty reports whether a line is a lone Ctrl-Z, or a row of empty or blank cells.
func (d *dialect) isEmpty(line []byte) bool {
	if len(line) == 1 && line[0] == d.ctrlZ {
		return true
	}
	if !d.delimited {
		return false
	}
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == d.delimiter, c == d.blank:
		case c == d.quote && (i == 0 || line[i-1] == d.delimiter):
			i++
			for i < len(line) && line[i] == d.blank {
				i++
			}
			if i == len(line) || line[i] != d.quote {
				return false
			}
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
	if !d.delimited {
		return first
	}
	var room [64]cell
	for at, try := first, 0; at >= 0 && try < tries; try++ {
		if row := d.parse(data[at:], room[:0]); row.fault == nil && len(row.cells) == d.cells {
			return at
		}
		at = d.nextLine(data, at)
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

// separator returns the delimiter as a character.
func (d *dialect) separator() rune {
	return bytes.Runes(d.charset.AppendUTF8(nil, []byte{d.delimiter}))[0]
}
