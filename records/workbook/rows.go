package workbook

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/zeebo/xxh3"
)

const (
	// The first widthRows rows, or as many as take widthBytes, settle how many cells every row is given.
	// The header is among them, so any cell further right has no heading, and no field reads it.
	widthRows, widthBytes = 10_000, 8 << 20
	// The rows may take mostGrowth times the bytes of their XML, after the first freeBytes.
	freeBytes, mostGrowth = 256 << 20, 100
	mostRows              = 1 << 24
)

// Options say what to read.
type Options struct {
	// Sheet may be empty, if only one sheet has cells, or a row for which IsHeader holds. That may be nil.
	Sheet    string
	IsHeader func(cells []string) bool
	// Point is the decimal mark to give numbers; 0 is a full stop.
	Point rune
	// Columns is the least number of cells in a row.
	Columns int
}

// Rows is a sheet as UTF-8 text: a line for each row that holds anything, all with the same number of cells.
type Rows struct {
	// Sheet is the sheet's name.
	Sheet string
	cells *cells
	width int
	ready bytes.Buffer
	total int64
	// err follows what is ready.
	err error

	mu sync.Mutex
	// lines has an entry for each line so far.
	lines []line
}

type line struct{ hash, row uint32 }

// Open starts to read a sheet.
func Open(file io.ReaderAt, size int64, options Options) (*Rows, error) {
	b, err := openBook(file, size)
	if err != nil {
		return nil, err
	}
	s, err := b.choose(options)
	if err != nil {
		return nil, err
	}
	r := &Rows{Sheet: s.name, width: options.Columns}
	first, err := b.openSheet(s, options.Point)
	if err != nil {
		return nil, err
	}
	defer first.close()
	// Any fault here is met again, in its place.
	for rows, size := 0, 0; rows < widthRows && size < widthBytes && first.nextRow() == nil; rows++ {
		r.width, size = max(r.width, len(first.ends)), size+len(first.line)
	}
	r.cells, err = b.openSheet(s, options.Point)
	return r, err
}

// Close leaves the file open.
func (r *Rows) Close() { r.cells.close() }

func (r *Rows) Read(p []byte) (int, error) {
	for r.ready.Len() < len(p) && r.err == nil {
		if r.err = r.addRow(); r.err != nil && !errors.Is(r.err, io.EOF) {
			r.err = fmt.Errorf("sheet %s: %w", r.Sheet, r.err)
		}
	}
	if r.ready.Len() == 0 {
		return 0, r.err
	}
	return r.ready.Read(p)
}

func (r *Rows) addRow() error {
	c := r.cells
	if err := c.nextRow(); err != nil {
		return err
	}
	text := c.line[:c.ends[min(r.width, len(c.ends))-1]]
	for range r.width - len(c.ends) {
		text = append(text, ',')
	}
	r.mu.Lock()
	r.lines = append(r.lines, line{uint32(xxh3.Hash(text)), uint32(c.number)})
	r.mu.Unlock()
	c.line = append(text, '\n')
	r.ready.Write(c.line)
	if r.total += int64(len(c.line)); r.total > freeBytes+mostGrowth*c.read || len(r.lines) > mostRows {
		return fmt.Errorf("it has more than %d rows, or they come to more than %d times their stored size, which is past the limit: save it as CSV", mostRows, mostGrowth)
	}
	return nil
}

// RowOf returns the sheet's number for a line that has been read, or 0. The line is record n, from 1,
// so it is no earlier than line n. Any thread may call it.
func (r *Rows) RowOf(text []byte, record int64) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	hash := uint32(xxh3.Hash(text))
	for _, l := range r.lines[min(max(record-1, 0), int64(len(r.lines))):] {
		if l.hash == hash {
			return int(l.row)
		}
	}
	return 0
}
