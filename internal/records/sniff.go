package records

import (
	"context"
	"errors"
	"math"
	"path/filepath"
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
	Headers []string
	// Rows are the first rows of a CSV that have a cell for each header, in UTF-8 and without outer blanks.
	Rows [][]string
	// Head is the first bytes of the file, once decompressed.
	Head []byte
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
	g := Guess{Head: b.head, Size: -1}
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
	rows := likelyTable(b.head, b.whole, dialects, 2, math.MaxInt)
	if rows == nil && namedCSV {
		rows = likelyTable(b.head, b.whole, dialects[:1], 1, math.MaxInt)
	}
	if rows != nil {
		header := rows.likelyHeader()
		g.Framing.Kind, g.Framing.Delimiter, g.Headers = CSV, rows.separator(), header.cells
		for _, row := range rows.fitting() {
			if row.start > header.start && len(row.cells) == len(header.cells) {
				g.Rows = append(g.Rows, row.cells)
			}
		}
	}
	return g, nil
}
