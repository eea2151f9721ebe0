package records

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/internal/value"
)

// A spreadsheet saves a totals row or a note with as many cells as any other row, so it
// would pass for a record, and a total would be counted twice. Such a row might be data all
// the same, so it is a bad record rather than passed over, and only at the end of its file.

const (
	// tooManyFooters rows that look like footers, one after another, are what the table's data looks like.
	tooManyFooters = 16
	// longestFooter bounds what is handed from block to block.
	longestFooter = 64 << 10
)

// totalLabels are folded.
var totalLabels = []string{"total", "totals", "grandtotal", "subtotal", "sum"}

// setFootersApart deals with the last rows of the index that look like footers. In a file's
// final block it counts them as such. In any other, what follows is not yet known, so it takes
// them out of the index, and returns them for the next block. Earlier is the records of earlier blocks.
func (r *Reader) setFootersApart(b *block, data []byte, earlier int64) (undecided []byte) {
	t, rows := b.source.body.table, r.index.len()
	first := rows
	for first > max(rows-tooManyFooters, 0) && t.footer(r.index.record(data, first-1)) != "" {
		first--
	}
	if b.final {
		if underData := earlier+int64(first) > 0; underData && rows-first < tooManyFooters {
			r.footers = rows - first
		}
		return nil
	}
	for i := first; i < rows; i++ {
		undecided = t.appendFrame(undecided, r.index.record(data, i))
	}
	r.index.truncate(first)
	return undecided
}

// footer says what a row looks like, if that is a footer. Otherwise it returns "".
func (t *table) footer(line []byte) string {
	if len(line) > longestFooter {
		return ""
	}
	r := t.parse(line, nil)
	filled := func(c cell) bool { return t.text(line, c) != "" }
	first := slices.IndexFunc(r.cells, filled)
	if r.fault != nil || first < 0 {
		return ""
	}
	label, rest := t.text(line, r.cells[first]), r.cells[first+1:]
	if !slices.ContainsFunc(rest, filled) {
		// With only two columns, a row that has nothing but its first cell is too common to suspect.
		if first == 0 && (len(r.cells) < t.cells || t.cells > 2 && isProse(label)) {
			return fmt.Sprintf("a note (%s)", quoteAll([]string{label}))
		}
		return ""
	}
	noAmount := func(c cell) bool { return filled(c) && kindOf(t.text(line, c)) != value.KindNumber }
	if slices.Contains(totalLabels, fold(strings.TrimSuffix(label, ":"))) && !slices.ContainsFunc(rest, noAmount) {
		return fmt.Sprintf("a totals row (%q)", label)
	}
	return ""
}

// isProse tells a sentence or a caption from a key or a name.
func isProse(text string) bool {
	const fewestWords = 4
	return len(strings.Fields(text)) >= fewestWords || strings.Contains(text, ": ")
}
