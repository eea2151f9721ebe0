package records

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/value"
)

// Guess is what the start of a file suggests.
type Guess struct {
	// Framing is Fixed, with no Length, if nothing marks the records. Its Charset
	// is one of UTF8, Latin1 and CP037, each standing for its family. A CSV's has
	// the Delimiter and all the Headers, some of which may be blank or alike.
	Framing Framing
	// Rows are the first rows of a CSV that have a cell for each header, in UTF-8 and without outer blanks.
	Rows [][]string
	// Size is that of the file once decompressed, or -1 if it would take reading it all.
	Size int64
}

// Sniff looks at the start of a file. Text counts as CSV if most of its lines have the
// same number of cells, and more than one unless its name says CSV. What it reads of a
// stream cannot be read again.
func Sniff(ctx context.Context, inputs store.Inputs, path string) (_ Guess, err error) {
	input, err := inputs.Open(ctx, path)
	if err != nil {
		return Guess{}, err
	}
	defer func() { err = errors.Join(err, input.Close()) }()
	b, err := unwrap(input, path, 0, 0)
	if err != nil {
		return Guess{}, &Error{Path: path, Err: err}
	}
	defer b.close()
	guess, err := b.sniff(strings.Contains(strings.ToLower(filepath.Base(path)), ".csv"))
	if err != nil {
		return Guess{}, &Error{Path: path, Err: err}
	}
	return guess, nil
}

func (b *body) sniff(namedCSV bool) (Guess, error) {
	// Enough rows of a CSV to tell the types of its columns.
	const sample = 1 << 20
	if err := b.peek(sample); err != nil {
		return Guess{}, err
	}
	g := Guess{Size: -1}
	if b.whole {
		g.Size = int64(len(b.head))
	} else if b.stream == nil {
		g.Size = b.size
	}
	if err := checkContainer(b.head); err != nil {
		return Guess{}, err
	}
	if v, records := likelyVariable(b.head, b.whole); records > 0 {
		g.Framing = Framing{Kind: Variable, Charset: likelyCharset(b.head), RDW: v.rdw, BDW: v.bdw}
		return g, nil
	}
	if err := b.dropMark(value.UTF8); err != nil {
		return Guess{}, err
	}
	g.Framing.Charset = likelyCharset(b.head)
	if !hasLines(b.head, g.Framing.Charset) {
		return g, nil
	}
	g.Framing.Kind = Lines
	dialects, announcement, err := dialectsOf(b.head, g.Framing.Charset, 0)
	if err != nil {
		return Guess{}, err
	}
	b.skip(announcement)
	d, rows := likelyTable(b.head, b.whole, dialects)
	if rows == nil && namedCSV {
		d, rows = dialects[0], dialects[0].regularRows(b.head, b.whole, 1)
	}
	if rows != nil {
		g.Framing.Kind, g.Framing.Delimiter = CSV, d.separator()
		g.Framing.Headers, g.Rows = rows[0], rows[1:]
	}
	return g, nil
}

// likelyTable returns the dialect in which text has the most regular rows of several cells,
// and then the most cells. Decimal commas make a semicolon file regular in both, but its header in only one.
func likelyTable(text []byte, whole bool, dialects []*dialect) (best *dialect, bestRows [][]string) {
	for _, d := range dialects {
		rows := d.regularRows(text, whole, 2)
		if rows == nil {
			continue
		}
		if len(rows) > len(bestRows) || len(rows) == len(bestRows) && len(rows[0]) > len(bestRows[0]) {
			best, bestRows = d, rows
		}
	}
	return best, bestRows
}

// regularRows returns a likely header and the rows like it, or nil if the text is no table in this dialect.
func (d *dialect) regularRows(text []byte, whole bool, leastCells int) (rows [][]string) {
	var found index
	_, _ = d.cut(text, 0, len(text), whole, &found) // The rows before a fault are evidence enough.
	widths := make(map[int]int)
	usual := 0
	for i := range found.len() {
		line := found.record(text, i)
		if r := d.parse(line, nil); r.fault == nil && len(r.cells) >= leastCells {
			rows = append(rows, d.texts(line, r))
			widths[len(r.cells)]++
			if widths[len(r.cells)] >= widths[usual] {
				usual = len(r.cells)
			}
		}
	}
	rows = slices.DeleteFunc(rows, func(row []string) bool { return len(row) != usual })
	if len(rows) == 0 {
		return nil
	}
	// Lines above the table are titles, and do not count against it.
	titles := 0
	for len(d.parse(found.record(text, titles), nil).cells) != usual {
		titles++
	}
	const usualTitles = 10
	if 2*len(rows) <= found.len()-titles || titles > usualTitles+len(rows) {
		return nil
	}
	return withoutTitles(rows)
}

// withoutTitles drops the titles that a spreadsheet has padded to the width of
// the table. The header is the first row that is about as full as the fullest.
func withoutTitles(rows [][]string) [][]string {
	fills := make([]int, len(rows))
	for i, row := range rows {
		fills[i] = len(slices.DeleteFunc(slices.Clone(row), func(text string) bool { return text == "" }))
	}
	fullest := slices.Max(fills)
	return rows[slices.IndexFunc(fills, func(fill int) bool { return fill == fullest || fill > 1 && 4*fill >= 3*fullest }):]
}
