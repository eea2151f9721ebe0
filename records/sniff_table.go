package records

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// sniffTable fills in a CSV's part of a guess, if the head is one.
func (b *body) sniffTable(g *Guess, hints Hints, namedCSV bool) error {
	if b.sheet != nil {
		g.Framing.Delimiter = ','
	}
	dialects, announcement, err := dialectsOf(b.head, g.Framing.Charset, g.Framing.Delimiter)
	if err != nil {
		return err
	}
	b.skip(announcement)
	for _, d := range dialects {
		d.siftBy(hints.Skip)
		d.unquotes = b.sheet != nil
	}
	rows := likelyTable(b.head, b.whole, dialects, 2, math.MaxInt)
	if namedCSV && (rows == nil || rows.regular == 1 && len(rows.rows) > 1) {
		if single := likelyTable(b.head, b.whole, dialects[:1], 1, math.MaxInt); single != nil && (rows == nil || single.width == 1) {
			rows = single
		}
	}
	if rows == nil {
		if namedCSV && b.whole && dialects[0].hasNoRows(b.head) {
			return errNoHeader
		}
		return nil
	}
	first, fitting := rows.likelyHeader(), rows.fitting()
	if above := slices.IndexFunc(rows.rows, func(row candidate) bool { return row.start == first.start }) - 1; above >= 0 && hints.Header == HeaderAssumed {
		names := rows.rows[above].cells
		if countFilled(names) > rows.width && !slices.ContainsFunc(names, isFigure) && slices.ContainsFunc(first.cells, isFigure) {
			return fmt.Errorf("the header %s has %d names, but the rows below it have %s: save the file with a delimiter for each empty cell or, "+
				"if that line is a title, leave it out with --skip PATTERN", quoteAll(names), countFilled(names), countCells(rows.width))
		}
	}
	margin := 0
	if isBoxed(first) && (hints.Header != NoHeader || !slices.ContainsFunc(fitting, func(row candidate) bool { return !isBoxed(row) })) {
		margin = 1
	}
	inner := func(row candidate) []string {
		cells := make([]string, rows.width)
		copy(cells, row.cells)
		return cells[margin : rows.width-margin]
	}
	g.Framing.Kind, g.Framing.Delimiter, g.Headers = CSV, rows.separator(), inner(first)
	if hints.Header == NoHeader {
		g.Headers, first.start = make([]string, len(g.Headers)), -1
	} else {
		rows.siftHeaderOver(first, b.head[first.start+len(first.line):])
	}
	for _, row := range fitting {
		if row.start > first.start && !rows.isHeader(row.line) {
			g.Rows = append(g.Rows, inner(row))
		}
	}
	g.Complete = b.whole
	return nil
}

// FoldHeading returns the same for all headings that one field's name would match.
func FoldHeading(heading string) string { return fold(heading) }

// onlyInNumbers reports whether each comma of the rows stands between two digits.
func (s *sample) onlyInNumbers() bool {
	isDigit := func(c byte) bool { return c-'0' <= 9 }
	for _, row := range s.rows {
		parts := strings.Split(s.decode(row.line), ",")
		for i := range parts[1:] {
			if before, after := parts[i], parts[i+1]; before == "" || after == "" || !isDigit(before[len(before)-1]) || !isDigit(after[0]) {
				return false
			}
		}
	}
	return true
}
