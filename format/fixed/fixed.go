// Package fixed writes fixed-length records, with each column in its declared
// type and the output's encoding. An empty value is blanks, and a value that
// does not fit is an error.
package fixed

import (
	"context"
	"fmt"
	"slices"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
)

type file struct {
	*output.Stream
	spec   output.Spec
	out    store.Output
	fields []field
	length int
}

// Open creates a file of fixed-length records.
func Open(ctx context.Context, spec output.Spec) (output.File, error) {
	f := &file{spec: spec}
	for i, c := range spec.Shown() {
		stored := storedFormat(c, spec.Charset)
		added := field{Column: c, index: i, start: f.length, stored: stored}
		if c.Spanned() && stored.Usage == value.Text && stored.Justify == value.Left {
			added.recoding = newRecoding(c.Charset, stored.Charset)
		}
		f.fields = append(f.fields, added)
		f.length += stored.Length
	}
	if spec.RecordLength != 0 && spec.RecordLength < f.length {
		return nil, fmt.Errorf("output %s: its columns take %d bytes, more than its record length of %d", spec.Name, f.length, spec.RecordLength)
	}
	f.length = max(f.length, spec.RecordLength)
	if f.trailerWidth() < 2 {
		return nil, fmt.Errorf("output %s: records of %d bytes have no room for the trailer; give a column a greater `length`", spec.Name, f.length)
	}
	var err error
	if f.out, err = spec.Create(ctx); err != nil {
		return nil, err
	}
	f.Stream = spec.NewStream(ctx, f.out, f.render)
	return f, nil
}

func (f *file) render(dst []byte, batch *vector.Batch, _ *output.Levels) ([]byte, error) {
	start, size := len(dst), f.length*len(batch.Rows)
	dst = slices.Grow(dst, size)[:start+size]
	records := dst[start:]
	value.Fill(records, f.spec.Charset.Blank())
	for i := range f.fields {
		field := &f.fields[i]
		if err := field.put(records, f.length, batch.Columns[field.index], batch.Rows); err != nil {
			return nil, fmt.Errorf("output %s: column %s: %w", f.spec.Name, field.Name, err)
		}
	}
	return dst, nil
}

// trailerWidth returns the bytes that each of the trailer's totals takes.
func (f *file) trailerWidth() int {
	const widest = 1 + 31 + 2 // a blank, the digits, a sign and a point
	if len(f.spec.Trailer) == 0 {
		return widest
	}
	return min((f.length-len(output.TrailerWord))/len(f.spec.Trailer), widest)
}

func (f *file) writeTrailer(totals []output.Total) error {
	text, width := output.TrailerWord, f.trailerWidth()
	for _, total := range totals {
		if len(total.Value) >= width {
			return fmt.Errorf("output %s: the trailer's %s, %s, does not fit %d bytes; give a column a greater `length`",
				f.spec.Name, total.Name, total.Value, width-1)
		}
		text += fmt.Sprintf("%*s", width, total.Value)
	}
	record := make([]byte, f.length)
	value.Left.Place(record, []byte(text), ' ')
	f.spec.Charset.EncodeASCII(record)
	_, err := f.out.Write(record)
	return err
}

func (f *file) Close() (output.Result, error) {
	result := output.Result{Rows: f.Rows()}
	if totals := f.Trailer(); totals != nil {
		if err := f.writeTrailer(totals); err != nil {
			return result, err
		}
	}
	return result, f.out.Finish(result.Rows)
}
