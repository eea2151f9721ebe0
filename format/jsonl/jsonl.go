// Package jsonl writes a JSON object for each row, on a line of its own.
// Numbers keep all their digits, dates are strings, and empty values are null.
package jsonl

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/onepass/onepass/format/cell"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

type file struct {
	*output.Stream
	out store.Output
}

// Open creates a JSON Lines file.
func Open(ctx context.Context, spec output.Spec) (output.File, error) {
	out, err := spec.Create(ctx)
	if err != nil {
		return nil, err
	}
	var fields []cell.Field
	lead, end := "{", "{}\n"
	for i, c := range spec.Shown() {
		field := cell.Field{Column: i, Look: cell.Look{Type: c.Type, Date: c.DateLook}, Lead: lead + key(c.Name), Empty: "null"}
		if c.Kind != value.KindNumber && c.Kind != value.KindReal {
			field.Before, field.After = `"`, `"`
		}
		fields = append(fields, field)
		lead, end = ",", "}\n"
	}
	layout := cell.NewLayout(fields, end, cell.Syntax{Special: `"\`, Escape: escape})
	render := func(dst []byte, batch *vector.Batch, _ *output.Levels) ([]byte, error) {
		dst, _ = layout.Append(dst, batch.Columns, batch.Rows)
		return dst, nil
	}
	stream, err := spec.NewRecordStream(ctx, out, render, framing{})
	return &file{stream, out}, err
}

// framing is the output.Framing of JSON lines.
type framing struct{}

func (framing) Cut(records []byte) (first, rest []byte) {
	first, rest, _ = bytes.Cut(records, []byte("\n"))
	return slices.Clip(first), rest
}

func (framing) Append(dst, record []byte) ([]byte, error) {
	if bytes.ContainsAny(record, "\r\n") || !bytes.HasPrefix(record, []byte("{")) || !json.Valid(record) {
		return nil, errors.New("it gave a record that is not one JSON object without a line end")
	}
	if !utf8.Valid(record) {
		return nil, errors.New("it gave a record that is not UTF-8")
	}
	return append(append(dst, record...), '\n'), nil
}

func key(name string) string {
	escaped, _ := escape(nil, []byte(name))
	return `"` + string(escaped) + `":`
}

// escape appends the inside of a JSON string. Bytes that are not UTF-8 become U+FFFD.
func escape(dst, text []byte) (_ []byte, noted bool) {
	const hex = "0123456789abcdef"
	for _, r := range string(text) {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r == '\n':
			dst = append(dst, `\n`...)
		case r == '\r':
			dst = append(dst, `\r`...)
		case r == '\t':
			dst = append(dst, `\t`...)
		// Some readers end a line at the last three.
		case r < ' ' || r == '\u0085' || r == '\u2028' || r == '\u2029':
			dst = append(dst, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst, false
}

func (f *file) Close() (output.Result, error) {
	if totals := f.Trailer(); totals != nil {
		var members []string
		for _, total := range totals {
			members = append(members, key(total.Name)+total.Value)
		}
		if _, err := fmt.Fprintf(f.out, `{"trailer":{%s}}`+"\n", strings.Join(members, ",")); err != nil {
			return output.Result{}, err
		}
	}
	return f.Finish(f.out)
}
