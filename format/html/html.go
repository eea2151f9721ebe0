// Package html writes a view as one page that needs nothing else: a table whose
// total lines fold the rows above them.
package html

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"html/template"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/onepass/onepass/format/cell"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
)

//go:embed page.html
var pageText string

var pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(pageText)) })

// page is what the template shows round the rows.
type page struct {
	Title    string
	Headings []string
	// Figures and Dates number their columns from 1.
	Figures, Dates []int
	Folds          []fold
	Trailer        string
}

// fold is a button that hides all lines beneath a level.
type fold struct {
	Level int
	Label string
}

type file struct {
	*output.Stream
	spec   output.Spec
	out    store.Output
	page   page
	layout *cell.Layout
}

// Open creates a page.
func Open(ctx context.Context, spec output.Spec) (output.File, error) {
	out, err := spec.Create(ctx)
	if err != nil {
		return nil, err
	}
	f := &file{spec: spec, out: out, page: page{Title: cmp.Or(spec.Title, spec.View)}}
	var fields []cell.Field
	lead := "<tr><td>"
	for i, c := range spec.Shown() {
		fields, lead = append(fields, cell.Field{Column: i, Look: c.Look(), Lead: lead}), "</td><td>"
		f.page.Headings = append(f.page.Headings, c.Label())
		switch c.Kind {
		case value.KindNumber, value.KindReal:
			f.page.Figures = append(f.page.Figures, len(fields))
		case value.KindDate:
			f.page.Dates = append(f.page.Dates, len(fields))
		}
	}
	for level := range spec.Levels {
		label := "Grand total"
		if level > 0 {
			label = spec.Columns[spec.Keys[level-1]].Label()
		}
		f.page.Folds = append(f.page.Folds, fold{level, label})
	}
	f.layout = cell.NewLayout(fields, "</td></tr>\n", cell.Syntax{Special: `<>&"'`, Escape: escape})
	f.Stream = spec.NewStream(ctx, out, f.render)
	return f, f.write("head")
}

func (f *file) Writer() vector.Writer { return f.TotalWriter() }

func (f *file) write(part string) error {
	var text bytes.Buffer
	if err := pageTemplate().ExecuteTemplate(&text, part, f.page); err != nil {
		return err
	}
	_, err := f.out.Write(text.Bytes())
	return err
}

// escape keeps text text, and shows a control character as its picture.
func escape(dst, text []byte) (_ []byte, noted bool) {
	const controlPictures = '\u2400'
	for _, r := range string(text) {
		switch {
		case r == '<':
			dst = append(dst, "&lt;"...)
		case r == '>':
			dst = append(dst, "&gt;"...)
		case r == '&':
			dst = append(dst, "&amp;"...)
		case r == '"':
			dst = append(dst, "&#34;"...)
		case r == '\'':
			dst = append(dst, "&#39;"...)
		case r < ' ' && r != '\n' && r != '\r' && r != '\t':
			dst = utf8.AppendRune(dst, controlPictures+r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst, false
}

func (f *file) render(dst []byte, batch *vector.Batch, levels *output.Levels) ([]byte, error) {
	next := 0
	for i, row := range batch.Rows {
		if level := output.LevelOf(levels, row); level != output.Row {
			dst, _ = f.layout.Append(dst, batch.Columns, batch.Rows[next:i])
			dst, next = f.appendTotal(dst, batch.Columns, int(row), level), i+1
		}
	}
	dst, _ = f.layout.Append(dst, batch.Columns, batch.Rows[next:])
	return dst, nil
}

func (f *file) appendTotal(dst []byte, columns []*vector.Vector, row int, level uint8) []byte {
	labelled, label := f.spec.TotalLabel(columns, row, level)
	dst = append(strconv.AppendInt(append(dst, `<tr data-level="`...), int64(level), 10), `">`...)
	var text []byte
	for i, c := range f.spec.Shown() {
		if i == labelled {
			dst, _ = escape(append(dst, `<td><button aria-expanded="true">`...), label)
			dst = append(dst, "</button></td>"...)
			continue
		}
		look := c.Look()
		text = look.Append(text[:0], columns[i], row)
		dst, _ = escape(append(dst, "<td>"...), text)
		dst = append(dst, "</td>"...)
	}
	return append(dst, "</tr>\n"...)
}

func (f *file) Close() (output.Result, error) {
	result := output.Result{Rows: f.Rows()}
	if totals := f.Trailer(); totals != nil {
		f.page.Trailer = output.TrailerLine(totals)
	}
	if err := f.write("foot"); err != nil {
		return result, err
	}
	return result, f.out.Finish(result.Rows)
}
