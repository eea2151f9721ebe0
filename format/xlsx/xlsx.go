// Package xlsx writes views as the sheets of a workbook, whose subtotal groups fold.
//
// Cells carry no addresses and text is inline, so any thread can render any batch.
// Rows are then dealt to sheets in order, compressed in parallel and spooled.
// A sheet is put together when its view ends, and the columns' widths are known, and
// the workbook when the last of its views has ended.
package xlsx

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/format/compress"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/ordered"
)

// Excel's limits, and ours on sheets, each of which holds a temporary file open.
const (
	excelRows    = 1 << 20
	excelColumns = 1 << 14
	longestText  = 1<<15 - 1
	maxSheets    = 200
)

// file is the sheets of one view, or of one value of its split_by.
type file struct {
	*output.Stream
	ctx  context.Context
	spec output.Spec
	book *Book
	// view is the place of the file's view among those of the book.
	view    int
	columns []column
	// tree is nil unless the rows nest. They then fold under their parents, and not into their totals.
	tree *output.Tree
	// sheetRows is how many lines a sheet takes beneath its headings.
	sheetRows int
	sheets    []*sheet

	// longNumbers counts the numbers that had to be written as text.
	longNumbers atomic.Int64

	mu      sync.Mutex
	widths  []int // the most characters seen in each column
	deepest int   // the most steps seen in a tree
}

// sheet is the lines of one worksheet, deflated.
type sheet struct {
	lines    int
	spool    *output.Spool
	deflated *compress.Stream
}

// Open creates a workbook of one view.
func Open(ctx context.Context, spec output.Spec) (output.File, error) {
	return openAlone(ctx, spec, excelRows)
}

func openAlone(ctx context.Context, spec output.Spec, mostRows int) (output.File, error) {
	book := NewBook(spec.Scratch)
	book.mostRows = mostRows
	section := book.Add(spec.Columns)
	return section.Whole(section.Open)(ctx, spec)
}

func (b *Book) open(ctx context.Context, spec output.Spec, view int) (output.File, error) {
	f := &file{ctx: ctx, spec: spec, book: b, view: view, tree: spec.Tree()}
	for i, c := range spec.Shown() {
		f.columns = append(f.columns, column{Column: c, index: i, place: len(f.columns), look: c.Look(), style: b.styleOf(c)})
	}
	if len(f.columns) > excelColumns {
		return nil, fmt.Errorf("output %s: a workbook holds at most %d columns", spec.Name, excelColumns)
	}
	f.sheetRows = b.mostRows - f.headingRows()
	f.widths = make([]int, len(f.columns))
	f.Stream = spec.NewStream(ctx, f, f.render)
	f.addSheet()
	return f, nil
}

func (f *file) Writer() vector.Writer { return f.TotalWriter() }

func (f *file) addSheet() {
	const inMemory = 64 << 10
	spool := f.spec.NewSpool(min(inMemory, f.spec.Memory/8))
	f.sheets = append(f.sheets, &sheet{spool: spool, deflated: compress.Deflate(f.ctx, spool, f.spec.BlockSpool(), f.spec.Backlog()/4)})
}

// openRow appends the start of a row's tag. A line is the rest of the row, and
// ends in its only line feed.
func openRow(dst []byte, number int) []byte {
	return append(strconv.AppendInt(append(dst, `<row r="`...), int64(number), 10), '"')
}

// numbering has room for lines with their rows' numbers, for whichever file needs it.
var numbering = sync.Pool{New: func() any { return new([]byte) }}

// Reserve numbers lines and deals them to the sheets.
func (f *file) Reserve(lines []byte) func() error {
	var work []func() error
	var err error
	numbered := numbering.Get().(*[]byte)
	defer numbering.Put(numbered)
	for len(lines) > 0 {
		s := f.sheets[len(f.sheets)-1]
		if s.lines == f.sheetRows {
			if len(f.sheets) == maxSheets {
				err = fmt.Errorf("output %s: a workbook holds at most %d sheets of %d rows; write parquet or csv instead", f.spec.Name, maxSheets, excelRows)
				break
			}
			work = append(work, s.deflated.Reserve([]byte(sheetEnd)), s.deflated.Seal())
			f.addSheet()
			continue
		}
		*numbered = (*numbered)[:0]
		for ; len(lines) > 0 && s.lines < f.sheetRows; s.lines++ {
			end := bytes.IndexByte(lines, '\n') + 1
			*numbered = append(openRow(*numbered, f.headingRows()+s.lines+1), lines[:end]...)
			lines = lines[end:]
		}
		work = append(work, s.deflated.Reserve(*numbered))
	}
	return ordered.InTurn(work, err)
}

func (f *file) Close() (output.Result, error) {
	var err error
	// A sheet without totals stays a plain table, which programs can read.
	if note := f.spec.LimitNote(); note != "" && f.spec.Levels > 0 {
		err = f.addNote(note)
	}
	if totals := f.Trailer(); totals != nil && err == nil {
		err = f.addNote(output.TrailerLine(totals))
	}
	last := f.sheets[len(f.sheets)-1].deflated
	if err = errors.Join(err, last.Reserve([]byte(sheetEnd))(), last.Seal()()); err == nil {
		err = f.handOver()
	}
	for _, s := range f.sheets {
		err = errors.Join(err, s.spool.Close())
	}
	return output.Result{Rows: f.Rows(), Events: f.events()}, err
}

// addNote adds a line of text beneath the rows.
func (f *file) addNote(text string) error {
	return f.Reserve(append(appendText([]byte(">"), plainStyle, []byte(text)), "</row>\n"...))()
}

// events tell of what a formula over a column would miss.
func (f *file) events() (events []control.Event) {
	if n := f.longNumbers.Load(); n > 0 {
		events = append(events, control.Event{Kind: control.NumberAsText, Subject: f.spec.Name, Count: n,
			What: "a number of more than 15 digits was written as text"})
	}
	if len(f.sheets) > 1 {
		events = append(events, control.Event{Kind: control.FurtherSheet, Subject: f.spec.Name, Count: int64(len(f.sheets) - 1),
			What: "rows past Excel's limit went on to a further sheet"})
	}
	return events
}
