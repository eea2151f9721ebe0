// Package xlsx writes a view as a workbook whose subtotal groups fold.
//
// Cells carry no addresses and text is inline, so any thread can render any batch.
// Rows are then dealt to sheets in order, compressed in parallel and spooled.
// The workbook is put together at the end, when the columns' widths are known.
package xlsx

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/onepass/onepass/format/compress"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/ordered"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/vector"
)

// Excel's limits, and ours on sheets, each of which holds a temporary file open.
const (
	excelRows    = 1 << 20
	excelColumns = 1 << 14
	longestText  = 1<<15 - 1
	maxSheets    = 200
)

type file struct {
	*output.Stream
	ctx     context.Context
	spec    output.Spec
	out     store.Output
	columns []column
	styles  styles
	// sheetRows is how many lines a sheet takes beneath its headings.
	sheetRows int
	sheets    []*sheet
	// numbered is room for lines with their rows' numbers.
	numbered []byte

	mu     sync.Mutex
	widths []int // the most characters seen in each column
}

// sheet is the lines of one worksheet, deflated.
type sheet struct {
	lines    int
	spool    *output.Spool
	deflated *compress.Stream
}

// Open creates a workbook.
func Open(ctx context.Context, spec output.Spec) (output.File, error) {
	return open(ctx, spec, excelRows)
}

func open(ctx context.Context, spec output.Spec, mostRows int) (output.File, error) {
	f := &file{ctx: ctx, spec: spec}
	for i, c := range spec.Shown() {
		f.columns = append(f.columns, column{Column: c, index: i, place: len(f.columns), look: c.Look(), style: f.styles.add(numberFormat(c))})
	}
	if len(f.columns) > excelColumns {
		return nil, fmt.Errorf("output %s: a workbook holds at most %d columns", spec.Name, excelColumns)
	}
	f.sheetRows = mostRows - f.headingRows()
	f.widths = make([]int, len(f.columns))
	var err error
	if f.out, err = spec.Create(ctx); err != nil {
		return nil, err
	}
	f.Stream = spec.NewStream(ctx, f, f.render)
	f.addSheet()
	return f, nil
}

func (f *file) Writer() vector.Writer { return f.TotalWriter() }

func (f *file) addSheet() {
	const inMemory = 64 << 10
	spool := f.spec.NewSpool(inMemory)
	f.sheets = append(f.sheets, &sheet{spool: spool, deflated: compress.Deflate(f.ctx, spool, f.spec.Backlog()/4)})
}

// openRow appends the start of a row's tag. A line is the rest of the row, and
// ends in its only line feed.
func openRow(dst []byte, number int) []byte {
	return append(strconv.AppendInt(append(dst, `<row r="`...), int64(number), 10), '"')
}

// Reserve numbers lines and deals them to the sheets.
func (f *file) Reserve(lines []byte) func() error {
	var work []func() error
	var err error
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
		f.numbered = f.numbered[:0]
		for ; len(lines) > 0 && s.lines < f.sheetRows; s.lines++ {
			end := bytes.IndexByte(lines, '\n') + 1
			f.numbered = append(openRow(f.numbered, f.headingRows()+s.lines+1), lines[:end]...)
			lines = lines[end:]
		}
		work = append(work, s.deflated.Reserve(f.numbered))
	}
	return ordered.InTurn(work, err)
}

func (f *file) Close() (output.Result, error) {
	var err error
	if totals := f.Trailer(); totals != nil {
		line := appendText([]byte(">"), plainStyle, []byte(output.TrailerLine(totals)))
		err = f.Reserve(append(line, "</row>\n"...))()
	}
	last := f.sheets[len(f.sheets)-1].deflated
	if err = errors.Join(err, last.Reserve([]byte(sheetEnd))(), last.Seal()()); err == nil {
		err = f.writeWorkbook()
	}
	for _, s := range f.sheets {
		err = errors.Join(err, s.spool.Close())
	}
	if err != nil {
		return output.Result{}, err
	}
	return f.Finish(f.out)
}
