package diff

import (
	"bytes"
	"context"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/sortphase"
)

// rowLayout has the side as a row's one value, and its cells as the key. Each cell is:
//
//	rank   1 byte, which puts a shorter number before a longer
//	text   with X'00' as X'0102', and X'01' as X'0103'
//	X'00'
//
// The rows have as many cells each, so no key is a prefix of another.
var rowLayout = sortphase.Layout{Values: 1, VariableKey: true}

const escape = 1

func appendCell(key, text []byte, number bool) []byte {
	rank := 128
	if number {
		digits := min(len(text), 126)
		if rank += digits; digits > 0 && text[0] == '-' {
			rank = 128 - digits
		}
	}
	key = append(key, byte(rank))
	for _, b := range text {
		if b <= escape {
			key = append(key, escape, b+2)
		} else {
			key = append(key, b)
		}
	}
	return append(key, 0)
}

// leadingCells returns the bytes of a key's first n cells.
func leadingCells(key []byte, n int) []byte {
	end := 0
	for range n {
		end += bytes.IndexByte(key[end:], 0) + 1
	}
	return key[:end]
}

// cellsOf undoes appendCell.
func cellsOf(key []byte) (cells []string) {
	for len(key) > 0 {
		var text []byte
		text, key, _ = bytes.Cut(key[1:], []byte{0})
		if bytes.IndexByte(text, escape) >= 0 {
			text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte{escape, 2}, []byte{0}), []byte{escape, 3}, []byte{escape})
		}
		cells = append(cells, string(text))
	}
	return cells
}

// batchBytes is how many bytes of rows a loader gathers before it gives them to the sorter.
const batchBytes = 64 << 10

// loader puts one side's rows into the sorter.
type loader struct {
	ctx     context.Context
	to      *sortphase.Writer
	side    byte
	columns []control.LayoutColumn
	// places has the index of each of those columns among the file's own, or -1.
	places []int
	// keys holds the gathered rows, which have those lengths.
	keys    []byte
	lengths []uint32
	at      [sortphase.BatchRows]uint32
}

func newLoader(ctx context.Context, to *sortphase.Writer, side int, columns, own []control.LayoutColumn) *loader {
	l := &loader{ctx: ctx, to: to, side: byte(side), columns: columns}
	for _, c := range columns {
		l.places = append(l.places, indexOf(own, c.Name))
	}
	return l
}

func (l *loader) add(cells [][]byte) error {
	start := len(l.keys)
	for i, place := range l.places {
		var cell []byte
		if place >= 0 {
			cell = cells[place]
		}
		l.keys = appendCell(l.keys, cell, l.columns[i].Number)
	}
	l.lengths = append(l.lengths, uint32(len(l.keys)-start))
	if len(l.lengths) < sortphase.BatchRows && len(l.keys) < batchBytes {
		return nil
	}
	return l.flush()
}

func (l *loader) flush() error {
	if len(l.lengths) == 0 {
		return nil
	}
	at := l.at[:len(l.lengths)]
	data, err := l.to.Reserve(at, l.lengths, nil)
	if err != nil {
		return err
	}
	keys, sideAt, keyAt := l.keys, rowLayout.ValuesAt(), rowLayout.KeyAt()
	for i, start := range at {
		row := data[start:]
		row[sideAt] = l.side
		keys = keys[copy(row[keyAt:], keys[:l.lengths[i]]):]
	}
	l.to.Commit()
	l.keys, l.lengths = l.keys[:0], l.lengths[:0]
	return context.Cause(l.ctx)
}
