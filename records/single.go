package records

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/onepass/onepass/vector"
)

// CellReader returns one cell of a record that has come by itself, as from a lookup exit, or says what is wrong with
// the record. The cell is nil where a JSON object has no value, and is valid until the next call.
type CellReader func(record []byte) (cell []byte, fault string)

// NewCellReader returns a reader of one input of a table's records, for one thread.
// A CSV's row has no header: its cells are the Fields in order, unless those give their columns.
func (f *Framing) NewCellReader(input int) CellReader {
	if f.Container == JSONLines {
		return newValueReader(f.Fields[input-firstCell])
	}
	d, column, width := f.singleDialect(), 0, 0
	for i, last := 0, 0; i < len(f.Fields); i++ {
		last = cmp.Or(f.Fields[i].Column, last+1)
		if width = max(width, last); i == input-firstCell {
			column = last - 1
		}
	}
	// Numbered columns may leave out the last ones of a row.
	exact, text := f.widestColumn() == 0 || f.Header == NoHeader && width == len(f.Fields), []byte{}
	var r row
	return func(record []byte) ([]byte, string) {
		switch r = d.parse(record, r.cells); {
		case r.fault != nil:
			return nil, fmt.Sprintf("cell %d %v", r.faulty+1, r.fault)
		case len(bytes.TrimRight(record[r.length:], "\r\n")) > 0:
			return nil, "it has a line end outside quotes"
		case len(r.cells) < width || exact && len(r.cells) > width:
			return nil, fmt.Sprintf("it has %s, but its file declares %d", countCells(len(r.cells)), width)
		}
		text = d.appendUnquoted(text[:0], record[r.cells[column].start:r.cells[column].end])
		return text, ""
	}
}

func newValueReader(field Field) CellReader {
	batch := &Batch{body: &body{objects: newObjects([]Field{field})}}
	batch.Count, batch.Inputs = 1, make(vector.Schema, firstCell+1).Vectors()
	var p picker
	return func(record []byte) ([]byte, string) {
		batch.Inputs[0].Reset()
		batch.Inputs[0].SetBytes(0, record)
		p.pick(batch, nil)
		if value := batch.Inputs[firstCell]; !value.Empty.Has(0) {
			return value.Bytes(0), ""
		}
		return nil, p.fault
	}
}

// singleDialect is that of rows which come without a header to show their delimiter.
func (f *Framing) singleDialect() *dialect {
	return cmp.Or(newCSVDialect(f.Charset, cmp.Or(f.Delimiter, ',')), newCSVDialect(f.Charset, ','))
}

// NewCellWriter returns what appends a cell to such a row. The cell is in the file's charset, and its number is from 0.
func (f *Framing) NewCellWriter() func(row []byte, number int, cell []byte) []byte {
	d := f.singleDialect()
	return func(row []byte, number int, cell []byte) []byte {
		if number > 0 {
			row = append(row, d.delimiter)
		}
		for _, b := range cell {
			if b == d.quote || b == d.delimiter || d.isEnd(b) {
				doubled := bytes.ReplaceAll(cell, []byte{d.quote}, []byte{d.quote, d.quote})
				return append(append(append(row, d.quote), doubled...), d.quote)
			}
		}
		return append(row, cell...)
	}
}
