package records

import (
	"bytes"
	"slices"
	"strings"
)

// A spreadsheet saves a closing note with as many cells as any other row, so it would pass for a record. Such
// a row might be data all the same, so it is a bad record rather than passed over, and only at the end of its file.

const (
	// tooManyFooters rows that look like notes, one after another, are what the table's data looks like.
	tooManyFooters = 16
	// longestFooter bounds what is handed from block to block.
	longestFooter = 64 << 10
)

// setFootersApart deals with the last rows of the index that look like notes. In a file's final block it counts
// them as such. In any other, what follows is not yet known, so it takes them out of the index and returns them for
// the next block, with the row before them, which may be the last record. Earlier is the records of earlier blocks.
func (r *Reader) setFootersApart(b *block, data []byte, earlier int64) (undecided []byte) {
	t, rows := b.source.body.table, r.index.len()
	first := rows
	for first > max(rows-tooManyFooters, 0) && t.isNote(r.index.record(data, first-1)) {
		first--
	}
	if b.final {
		if underData := earlier+int64(first) > 0; underData && rows-first < tooManyFooters {
			r.footers = rows - first
		}
		return nil
	}
	if first > 0 && r.index.lengths[first-1] <= longestFooter {
		first--
	}
	// The rows keep their line ends, and empty lines stand for the gaps among them, which findSubtotals looks for.
	for i := first; i <= rows && rows > 0; i++ {
		if between := r.index.before(data, i); isGap(between) {
			undecided = append(undecided, bytes.Repeat(t.ends[:1], 3)...)
		} else if i > first {
			undecided = append(undecided, between...)
		}
		if i < rows {
			undecided = append(undecided, r.index.record(data, i)...)
		}
	}
	r.index.truncate(first)
	return undecided
}

// isNote reports whether a row has nothing but its first cell, and is short of cells or reads as prose.
func (t *table) isNote(line []byte) bool {
	if len(line) > longestFooter {
		return false
	}
	var room [32]cell
	r := t.parse(line, room[:])
	if r.fault != nil || slices.ContainsFunc(r.cells[1:], func(c cell) bool { return t.text(line, c) != "" }) {
		return false
	}
	// With only two columns, a row that has nothing but its first cell is too common to suspect.
	return len(r.cells) < t.cells || t.cells > 2 && isProse(t.text(line, r.cells[0]))
}

// isProse tells a sentence or a caption from a key or a name.
func isProse(text string) bool {
	const fewestWords = 4
	return len(strings.Fields(text)) >= fewestWords || strings.Contains(text, ": ")
}
