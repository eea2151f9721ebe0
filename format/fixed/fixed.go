// Package fixed writes fixed-length records, with each column in its declared
// type and the output's encoding. An empty value is blanks, and a value that
// does not fit is an error.
package fixed

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

type file struct {
	*output.Stream
	spec   output.Spec
	out    store.Output
	fields []field
	// length counts the prefix, which is the bytes of an RDW if the records have one.
	length, prefix int
}

// Open creates a file of fixed-length records.
func Open(ctx context.Context, spec output.Spec) (output.File, error) {
	f := &file{spec: spec}
	if spec.Framing == records.Variable {
		f.prefix, f.length = records.RDWLength, records.RDWLength
	}
	for i, c := range spec.Shown() {
		stored := StoredFormat(c, spec.Charset)
		if c.Verbatim != 0 {
			c = new(*c)
			c.Type = spec.Columns[c.Verbatim].Type // A sort key may have come back in another charset than its twin.
		}
		added := field{Column: c, index: cmp.Or(c.Verbatim, i), start: f.length, stored: stored}
		if c.Spanned() && stored.Usage == value.Text && stored.Justify == value.Left {
			added.recoding = newRecoding(c.Charset, stored.Charset)
		}
		f.fields = append(f.fields, added)
		f.length += stored.Length
	}
	if spec.RecordLength != 0 && spec.RecordLength < f.length {
		return nil, fmt.Errorf("output %s: its columns take %d bytes, more than its record length of %d", spec.Name, f.length, spec.RecordLength)
	}
	if f.prefix == 0 {
		f.length = max(f.length, spec.RecordLength)
	} else if f.length > math.MaxInt16 {
		return nil, fmt.Errorf("output %s: its records of %d bytes are too long for an RDW", spec.Name, f.length)
	}
	if f.trailerWidth() < 2 {
		return nil, fmt.Errorf("output %s: records of %d bytes have no room for the trailer; give a column a greater `length`", spec.Name, f.length)
	}
	var err error
	if f.out, err = spec.Create(ctx); err != nil {
		return nil, err
	}
	f.Stream, err = spec.NewRecordStream(ctx, f.out, f.render, f)
	return f, err
}

// Cut and Append make the file an output.Framing.
func (f *file) Cut(records []byte) (first, rest []byte) {
	return records[f.prefix:f.length:f.length], records[f.length:]
}

// Append requires the layout's length, since the control report gives that layout.
func (f *file) Append(dst, record []byte) ([]byte, error) {
	if len(record) != f.length-f.prefix {
		return nil, fmt.Errorf("it gave a record of %d bytes, and the output's have %d", len(record), f.length-f.prefix)
	}
	if f.prefix > 0 {
		dst = records.LengthWord{}.Append(dst, f.length)
	}
	return append(dst, record...), nil
}

func (f *file) render(dst []byte, batch *vector.Batch, _ *output.Levels) ([]byte, error) {
	start, size := len(dst), f.length*len(batch.Rows)
	dst = slices.Grow(dst, size)[:start+size]
	rows := dst[start:]
	value.Fill(rows, f.spec.Charset.Blank())
	f.putRDWs(rows)
	for i := range f.fields {
		field := &f.fields[i]
		if err := field.put(rows, f.length, batch.Columns[field.index], batch.Rows); err != nil {
			return nil, fmt.Errorf("output %s: column %s: %w", f.spec.Name, field.Name, err)
		}
		if usage := field.stored.Usage; field.stored.LittleEndian && (usage == value.Binary || usage == value.IEEEFloat) {
			for at := field.start; at < len(rows); at += f.length {
				slices.Reverse(rows[at:][:field.stored.Length])
			}
		}
	}
	return dst, nil
}

func (f *file) putRDWs(rows []byte) {
	if f.prefix == 0 {
		return
	}
	var word [records.RDWLength]byte
	copy(word[:], records.LengthWord{}.Append(nil, f.length))
	for at := 0; at < len(rows); at += f.length {
		copy(rows[at:], word[:])
	}
}

// trailerWidth returns the bytes that each of the trailer's totals takes.
func (f *file) trailerWidth() int {
	const widest = 1 + mostDigits + 2 // a blank, the digits, a sign and a point
	if len(f.spec.Trailer) == 0 {
		return widest
	}
	return min((f.length-f.prefix-len(output.TrailerWord))/len(f.spec.Trailer), widest)
}

func (f *file) writeTrailer(totals []output.Total) error {
	text, compact, width := output.TrailerWord, output.TrailerWord, f.trailerWidth()
	for _, total := range totals {
		text += fmt.Sprintf(" %*s", width-1, total.Value)
		compact += " " + total.Value
	}
	if len(text) > len(output.TrailerWord)+width*len(totals) {
		text = compact // a total is wider than its share
	}
	if len(text) > f.length-f.prefix {
		return fmt.Errorf("output %s: the trailer %q does not fit %d bytes; give a column a greater `length`", f.spec.Name, text, f.length-f.prefix)
	}
	record := make([]byte, f.length)
	value.Left.Place(record[f.prefix:], []byte(text), ' ')
	f.spec.Charset.EncodeASCII(record[f.prefix:])
	f.putRDWs(record)
	_, err := f.out.Write(record)
	return err
}

func (f *file) Close() (output.Result, error) {
	if totals := f.Trailer(); totals != nil {
		if err := f.writeTrailer(totals); err != nil {
			return output.Result{}, err
		}
	}
	return f.Finish(f.out)
}
