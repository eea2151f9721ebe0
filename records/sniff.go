package records

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
)

// Guess is what the start of a file suggests.
type Guess struct {
	// Framing is Fixed, with no Length, if nothing marks the records. Its Charset
	// is one of UTF8, Latin1 and CP037, each standing for its family; or, for a table, the likeliest page.
	Framing Framing
	// Headers are the cells of the row that would be a CSV's header. Some may be blank or alike.
	Headers []string
	// Rows are the first rows below it that have a cell for each header, in UTF-8 and without outer blanks.
	Rows [][]string
	// Complete says that the file has no further rows.
	Complete bool
	// Head is the first bytes of the file, once decompressed.
	Head []byte
	// Size is that of the file once decompressed, or -1 if it would take reading it all.
	Size int64
}

// Hints are what is known of a file before it is looked at.
type Hints struct {
	// Table says that the file should be a CSV. The other hints are only for one.
	Table bool
	// Charset is nil if it is not known.
	Charset *value.Charset
	Skip    *Skip
	// With NoHeader, the Headers are blank and the Rows start with the first.
	Header HeaderRow
	// Sheet is the one to read, if the file is a workbook.
	Sheet string
}

// Sniff looks at the start of a file. Text counts as CSV if most of its lines have the
// same number of cells, and more than one unless its name says CSV. What it reads of a
// stream cannot be read again.
func Sniff(ctx context.Context, inputs store.Inputs, path string, hints Hints) (_ Guess, err error) {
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
	guess, err := b.sniffContainer(input, path, hints)
	if err != nil {
		return Guess{}, &Error{Path: path, Err: err}
	}
	return guess, nil
}

// sniffSize is enough rows of a table to tell the types of its columns.
const sniffSize = 1 << 20

// sniffContainer tells a table's container by its first bytes, or else its name. Of Parquet it says no more.
func (b *body) sniffContainer(input store.Input, path string, hints Hints) (g Guess, err error) {
	if err := b.peek(sniffSize); err != nil {
		return Guess{}, err
	}
	plain, _ := store.CutCompression(strings.ToLower(filepath.Base(path)))
	named, _ := ContainerNamed(strings.TrimPrefix(filepath.Ext(plain), "."))
	switch container := cmp.Or(likelyContainer(b.head), named); {
	case !hints.Table || container == Delimited:
		return b.sniff(hints, strings.Contains(plain, ".csv"))
	case container == Parquet:
		g.Framing = Framing{Kind: CSV, Container: Parquet}
		return g, nil
	case container == JSONLines:
		if err = b.dropMark(new(Framing)); err == nil {
			err = b.sniffObjects(&g)
		}
		return g, err
	}
	rows, err := openContainer(input, path, &Framing{Container: Workbook, Sheet: hints.Sheet})
	if err != nil {
		return Guess{}, err
	}
	defer rows.close()
	hints.Charset = new(value.UTF8)
	g, err = rows.sniff(hints, true)
	g.Framing.Container, g.Framing.Sheet = Workbook, hints.Sheet
	return g, err
}

func (b *body) sniff(hints Hints, namedCSV bool) (Guess, error) {
	if err := b.peek(sniffSize); err != nil {
		return Guess{}, err
	}
	g := Guess{Head: b.head, Size: -1}
	if b.whole {
		g.Size = int64(len(b.head))
	} else if b.stream == nil {
		g.Size = b.size
	}
	if err := checkContainer(b.head, new(Framing)); err != nil {
		return Guess{}, err
	}
	if v, records := likelyVariable(b.head, b.whole); records > 0 {
		g.Framing = Framing{Kind: Variable, Charset: likelyCharset(b.head), RDW: v.rdw, BDW: v.bdw}
		return g, nil
	}
	stated := hints.Charset
	if stated != nil && stated.MultiByte() {
		if err := cmp.Or(b.recode(&Framing{Stored: *stated}), b.peek(sniffSize)); err != nil {
			return Guess{}, err
		}
		stated = new(value.UTF8)
	}
	if err := cmp.Or(b.dropMark(new(Framing)), b.peek(sniffSize)); err != nil {
		return Guess{}, err
	}
	switch g.Framing.Charset = likelyCharset(b.head); {
	case stated != nil:
		g.Framing.Charset = stated.ForReading()
	case hints.Table && !g.Framing.Charset.EBCDIC() && !isUTF8(b.head, !b.whole):
		g.Framing.Charset = value.Windows1252 // as spreadsheets save it
	}
	if !hasLines(b.head, g.Framing.Charset) && (!hints.Table || !namedCSV) {
		return g, nil
	}
	g.Framing.Kind = Lines
	if err := checkText(b.head, &g.Framing); hints.Table && err != nil {
		return Guess{}, err
	}
	err := b.sniffTable(&g, hints, namedCSV)
	return g, err
}
