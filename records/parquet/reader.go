package parquet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
)

// reader reads units for one thread. It is also the vector.Raw of its batches.
type reader struct {
	source *Source
	workspace
	partition *partition
	input     store.Input
	// The unit's rows from next to before end are still to be read. If overlap is set, the one before them comes first.
	next, end int64
	overlap   bool

	// cursors has one for each field that is needed, and rejecting one for each column, once a row has been rejected.
	cursors, rejecting []*cursor
	batch              vector.Records
	faults             faults
	// err ends the reading.
	err error
}

// faults are the rows of a batch that hold a value that its field cannot.
type faults struct {
	rows    vector.Mask
	reasons map[int]string
}

func (f *faults) add(row int, reason string) {
	if !f.rows.Has(row) {
		f.rows.Set(row)
		f.reasons[row] = reason
	}
}

// Reader returns a reader for one more thread.
func (s *Source) Reader() vector.Reader {
	r := &reader{source: s, faults: faults{reasons: map[int]string{}}}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readers = append(s.readers, r)
	return r
}

func (r *reader) NextUnit() (unit vector.Unit, partition int, ok bool, err error) {
	if err := r.source.ctx.Err(); err != nil {
		return 0, 0, false, err
	}
	unit, p, first, end := r.source.claim()
	if p == nil {
		return unit, 0, false, nil
	}
	r.next, r.end, r.overlap = first, end, r.source.options.Overlap && first > 0
	if p != r.partition {
		r.close()
		r.partition = p
		if err := r.open(); err != nil {
			r.err = &records.Error{Path: p.Path, Err: err}
		}
	}
	return unit, p.number, true, nil
}

// open starts on the reader's partition.
func (r *reader) open() (err error) {
	p := r.partition
	if r.input, err = r.source.inputs.Open(r.source.ctx, p.Path); err != nil {
		return err
	}
	if r.input.Size() != p.size {
		return errors.New("the file changed during the run: run again once nothing is writing to it")
	}
	r.file = r.input
	if r.cursors == nil {
		r.cursors, r.batch.Inputs = make([]*cursor, len(p.chosen)), make([]*vector.Vector, 1+len(p.chosen))
		r.batch.Inputs[0] = vector.New(vector.Column{})
	}
	for i, column := range p.chosen {
		if column < 0 {
			continue
		}
		field := p.Framing.Fields[i]
		if r.cursors[i] == nil {
			r.cursors[i], r.batch.Inputs[1+i] = newCursor(&r.workspace), vector.New(vector.Column{})
			if field.Type != nil {
				r.batch.Inputs[1+i] = vector.New(vector.Column{Type: *field.Type})
			}
		}
		if r.cursors[i].conversion, err = newConversion(&p.columns[column], field); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) close() {
	if r.input != nil {
		_ = r.input.Close() // Closing cannot spoil what was read.
	}
	r.input = nil
}

func (r *reader) Next(most int) (*vector.Records, error) {
	if r.err != nil || r.next == r.end {
		return nil, r.err
	}
	p, first, n := r.partition, r.next, int(min(int64(most), vector.Size, r.end-r.next))
	if n == 0 {
		return nil, nil
	}
	if r.overlap {
		first, n = first-1, 1
	}
	if n, r.err = r.read(first, n); r.err != nil {
		return nil, r.err
	}
	r.batch = vector.Records{Count: n, First: first + 1, Overlap: r.overlap, Inputs: r.batch.Inputs, Bad: r.faults.rows, Raw: r}
	if r.overlap {
		r.overlap = false
		return &r.batch, nil
	}
	r.next += int64(n)
	stored := records.Scale(p.size, r.next, p.rows) - records.Scale(p.size, first, p.rows)
	p.records.Add(int64(n))
	p.bytes.Add(stored)
	if progress := r.source.options.Progress; progress != nil {
		progress(stored)
	}
	return &r.batch, nil
}

// read fills the inputs with up to n rows, and returns how many.
func (r *reader) read(first int64, n int) (int, error) {
	group := r.partition.groupOf(first)
	n = int(min(int64(n), group.end()-first))
	for i, c := range r.cursors {
		if c != nil {
			most, err := c.seek(group, r.partition.chosen[i], first-group.first)
			if err != nil {
				return 0, r.fault(c, first, err)
			}
			n = min(n, most)
		}
	}
	r.faults.rows = vector.Mask{}
	for i, c := range r.cursors {
		if c != nil {
			if err := c.read(r.batch.Inputs[1+i], n, &r.faults); err != nil {
				return 0, r.fault(c, first, err)
			}
		}
	}
	return n, nil
}

func (r *reader) fault(c *cursor, row int64, err error) error {
	return &records.Error{Path: r.partition.Path, Err: fmt.Errorf("column %s, at or after row %d: %w", c.column.Name, row+1, err)}
}

func (r *reader) Reason(row int) string { return r.faults.reasons[row] }

func (*reader) Place(_, _ int) string { return "" }

// Extension says that rejects are kept as CSV, in which they can be corrected.
func (*reader) Extension() string { return ".csv" }

// Preamble is a header row of all the columns that can be read.
func (r *reader) Preamble() []byte {
	return r.appendRow(nil, func(_ int, column *Column) string { return column.Name })
}

func (*reader) Postamble() []byte { return nil }

// AppendRaw reads the row again, in all its columns. A failure ends the reading at the next batch.
func (r *reader) AppendRaw(dst []byte, row int) []byte {
	p, number := r.partition, r.batch.First-1+int64(row)
	group := p.groupOf(number)
	var field records.Field
	field.Format.Point = p.Framing.Point()
	return r.appendRow(dst, func(i int, column *Column) string {
		for len(r.rejecting) <= i {
			r.rejecting = append(r.rejecting, newCursor(&r.workspace))
		}
		c := r.rejecting[i]
		c.conversion, _ = newConversion(column, field) // Any column that can be read can be read as text.
		count, err := c.seek(group, i, number-group.first)
		if err == nil {
			count, err = c.take(1)
		}
		if err != nil {
			r.err = r.fault(c, number, err)
		}
		if err != nil || count == 0 {
			return ""
		}
		return string(c.appendCell(nil, &c.values, 0))
	})
}

func (r *reader) appendRow(dst []byte, cell func(int, *Column) string) []byte {
	var cells []string
	for i := range r.partition.columns {
		if column := &r.partition.columns[i]; column.Unreadable == "" {
			cells = append(cells, cell(i, column))
		}
	}
	line := bytes.NewBuffer(dst)
	_ = csv.NewWriter(line).WriteAll([][]string{cells}) // A buffer never fails.
	return line.Bytes()
}
