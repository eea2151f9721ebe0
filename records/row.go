package records

import (
	"bytes"
	"errors"
)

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
				cells := append(r.cells, cell{start, len(text)})
				return row{cells: cells, length: len(text), fault: errUnclosed, faulty: len(r.cells)}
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
		dst = append(dst, d.quote)
		cell = rest
	}
}

// text returns a cell of a line, in UTF-8 and without outer blanks.
func (d *dialect) text(line []byte, c cell) string {
	unquoted := d.appendUnquoted(nil, line[c.start:c.end])
	return string(bytes.TrimSpace(d.charset.AppendUTF8(nil, unquoted)))
}

func (d *dialect) texts(line []byte, r row) []string {
	texts := make([]string, len(r.cells))
	for i, c := range r.cells {
		texts[i] = d.text(line, c)
	}
	return texts
}
