// Package dataset writes the "records" format, which Workbench views have: each
// row is one column of bytes, and the file frames them as a z/OS data set would.
// Several views may write one file in turn.
//
// Fixed records are padded with X'00', variable ones get an RDW, and lines get
// a line feed. Records are recoded if the output's charset is not the column's.
package dataset

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
)

// Dataset is a file that views write in turn.
type Dataset struct {
	ctx     context.Context
	out     store.Output // nil if it is discarded
	records atomic.Int64
}

// Create creates the file that spec names.
func Create(ctx context.Context, spec output.Spec) (d *Dataset, err error) {
	d = &Dataset{ctx: ctx}
	if !spec.Discard {
		d.out, err = spec.Create(ctx)
	}
	return d, err
}

// Append returns a file for one view's records, which follow those of the view
// before. Closing it leaves the dataset open.
func (d *Dataset) Append(spec output.Spec) output.File {
	m := &member{dataset: d, spec: spec}
	m.Stream = spec.NewStream(d.ctx, m, m.render)
	return m
}

// Close finishes the file.
func (d *Dataset) Close() error {
	if d.out == nil {
		return nil
	}
	return d.out.Finish(d.records.Load())
}

// Open creates a dataset for one view alone.
func Open(ctx context.Context, spec output.Spec) (output.File, error) {
	d, err := Create(ctx, spec)
	if err != nil {
		return nil, err
	}
	return sole{d.Append(spec), d}, nil
}

type sole struct {
	output.File
	dataset *Dataset
}

func (s sole) Close() (output.Result, error) {
	result, err := s.File.Close()
	if err == nil {
		err = s.dataset.Close()
	}
	return result, err
}

// member is one view's part of a dataset.
type member struct {
	*output.Stream
	dataset *Dataset
	spec    output.Spec
}

func (m *member) Reserve(piece []byte) func() error {
	if m.dataset.out == nil {
		return func() error { return nil }
	}
	return m.dataset.out.Reserve(piece)
}

func (m *member) Close() (output.Result, error) {
	m.dataset.records.Add(m.Rows())
	return output.Result{Rows: m.Rows()}, nil
}

func (m *member) render(dst []byte, batch *vector.Batch, _ *output.Levels) (_ []byte, err error) {
	from, to := m.spec.Columns[0].Charset, m.spec.Charset
	var text, recoded []byte
	for _, row := range batch.Rows {
		record := batch.Columns[0].Bytes(int(row))
		if from != to {
			text = from.AppendUTF8(text[:0], record)
			recoded, err = output.AppendEncoded(recoded[:0], text, to)
			record = recoded
		}
		if err == nil {
			dst, err = m.frame(dst, record)
		}
		if err != nil {
			return nil, fmt.Errorf("output %s of view %s: %w", m.spec.Name, m.spec.View, err)
		}
	}
	return dst, nil
}

func (m *member) frame(dst, record []byte) ([]byte, error) {
	switch m.spec.Framing {
	case records.Fixed:
		length := cmp.Or(m.spec.RecordLength, m.spec.Columns[0].Width, len(record))
		if len(record) > length {
			return nil, fmt.Errorf("a record of %d bytes does not fit LRECL %d: raise the lrecl", len(record), length)
		}
		return append(append(dst, record...), make([]byte, length-len(record))...), nil
	case records.Variable:
		length := records.RDWLength + len(record)
		most := min(cmp.Or(m.spec.RecordLength, records.MaxVariable), math.MaxUint16)
		if length > most {
			return nil, fmt.Errorf("a record of %d bytes, its RDW included, does not fit LRECL %d: raise the lrecl", length, most)
		}
		return append(records.LengthWord{}.Append(dst, length), record...), nil
	default:
		return output.AppendEncoded(append(dst, record...), []byte("\n"), m.spec.Charset)
	}
}
