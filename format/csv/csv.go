// Package csv writes rows as RFC 4180 describes, with LF line ends and a header row.
package csv

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/format/cell"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

type file struct {
	*output.Stream
	spec      output.Spec
	out       store.Output
	delimiter []byte
	// quotable is 1 for each character of one byte that calls for quotes.
	quotable [256]byte
	layout   *cell.Layout
	guarded  atomic.Int64
}

// Open creates a CSV file.
func Open(ctx context.Context, spec output.Spec) (output.File, error) {
	out, err := spec.Create(ctx)
	if err != nil {
		return nil, err
	}
	delimiter := string(cmp.Or(spec.Delimiter, ','))
	f := &file{spec: spec, out: out, delimiter: []byte(delimiter)}
	f.quotable['"'], f.quotable['\n'], f.quotable['\r'] = 1, 1, 1
	if len(delimiter) == 1 {
		f.quotable[delimiter[0]] = 1
	}
	fields := spec.Fields("", delimiter)
	if len(fields) == 1 {
		// Readers pass over a line with nothing on it.
		fields[0].Empty, fields[0].Blank = `""`, `""`
	}
	f.layout = cell.NewLayout(fields, "\n", cell.Syntax{Special: `"` + delimiter, Suspect: formulaStarts, Escape: f.escape})
	framing, err := newFraming(spec.Charset, delimiter, len(fields))
	if err != nil {
		return nil, fmt.Errorf("output %s: %w", spec.Name, err)
	}
	if f.Stream, err = spec.NewRecordStream(ctx, out, f.render, framing); err != nil {
		return nil, err
	}
	var header []string
	for _, c := range spec.Shown() {
		header = append(header, c.Label())
	}
	return f, f.writeRecord(header)
}

// escape quotes text that needs it, and guards a formula.
func (f *file) escape(dst, text []byte) (_ []byte, guarded bool) {
	guarded = !f.spec.KeepFormulas && IsFormula(text)
	quoted := f.needsQuotes(text)
	if quoted {
		dst = append(dst, '"')
	}
	if guarded {
		dst = append(dst, '\'')
	}
	if !quoted {
		return append(dst, text...), guarded
	}
	for {
		quote := bytes.IndexByte(text, '"')
		if quote < 0 {
			return append(append(dst, text...), '"'), guarded
		}
		dst = append(append(dst, text[:quote+1]...), '"')
		text = text[quote+1:]
	}
}

func (f *file) needsQuotes(text []byte) bool {
	var seen byte
	for _, b := range text {
		seen |= f.quotable[b]
	}
	return seen != 0 || len(f.delimiter) > 1 && bytes.Contains(text, f.delimiter)
}

func (f *file) render(dst []byte, batch *vector.Batch, _ *output.Levels) ([]byte, error) {
	start := len(dst)
	dst, guarded := f.layout.Append(dst, batch.Columns, batch.Rows)
	if guarded > 0 {
		f.guarded.Add(int64(guarded))
	}
	return f.encode(dst, start)
}

// encode turns the UTF-8 of lines[start:] into the file's encoding.
func (f *file) encode(lines []byte, start int) ([]byte, error) {
	if f.spec.Charset == value.UTF8 {
		return lines, nil
	}
	end := len(lines)
	lines, err := output.AppendEncoded(lines, lines[start:], f.spec.Charset)
	if err != nil {
		return nil, fmt.Errorf("output %s: %w", f.spec.Name, err)
	}
	return append(lines[:start], lines[end:]...), nil
}

// writeRecord writes a record that is no row.
func (f *file) writeRecord(cells []string) error {
	var record []byte
	for i, text := range cells {
		if i > 0 {
			record = append(record, f.delimiter...)
		}
		var guarded bool
		if record, guarded = f.escape(record, []byte(text)); guarded {
			f.guarded.Add(1)
		}
	}
	record, err := f.encode(append(record, '\n'), 0)
	if err == nil {
		_, err = f.out.Write(record)
	}
	return err
}

func (f *file) Close() (output.Result, error) {
	if totals := f.Trailer(); totals != nil {
		cells := []string{output.TrailerWord}
		for _, total := range totals {
			cells = append(cells, total.Value)
		}
		if err := f.writeRecord(cells); err != nil {
			return output.Result{}, err
		}
	}
	result, err := f.Finish(f.out)
	if guarded := f.guarded.Load(); guarded > 0 {
		result.Events = []control.Event{{
			Kind:    control.FormulaGuarded,
			Subject: f.spec.Name,
			What:    "text that a spreadsheet would run was given a leading ' (formulas: keep leaves it as it is)",
			Count:   guarded,
		}}
	}
	return result, err
}
