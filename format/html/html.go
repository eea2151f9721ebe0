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
	"strings"
	"sync"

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

func newPage(spec *output.Spec) page {
	p := page{Title: cmp.Or(spec.Title, spec.View)}
	for _, c := range spec.Shown() {
		p.Headings = append(p.Headings, c.Label())
		switch c.Kind {
		case value.KindNumber, value.KindReal:
			p.Figures = append(p.Figures, len(p.Headings))
		case value.KindDate:
			p.Dates = append(p.Dates, len(p.Headings))
		}
	}
	for level := range spec.Levels {
		label := output.GrandTotal
		if level > 0 {
			label = spec.Columns[spec.Keys[level-1]].Label()
		}
		p.Folds = append(p.Folds, fold{level, label})
	}
	return p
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
	syntax := cell.Syntax{Special: `<>&"'`, Escape: escape}
	f := &file{spec: spec, out: out, page: newPage(&spec)}
	f.layout = cell.NewLayout(spec.Fields("<tr><td>", "</td><td>"), "</td></tr>\n", syntax)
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
	return append(dst, template.HTMLEscapeString(strings.Map(visible, string(text)))...), false
}

func visible(r rune) rune {
	const controlPictures = '\u2400'
	if r < ' ' && r != '\n' && r != '\r' && r != '\t' {
		return controlPictures + r
	}
	return r
}

func (f *file) render(dst []byte, batch *vector.Batch, levels *output.Levels) ([]byte, error) {
	next := 0 // the first line that is not yet printed
	for i, row := range batch.Rows {
		if level := output.LevelOf(levels, row); level != output.Row {
			dst, _ = f.layout.Append(dst, batch.Columns, batch.Rows[next:i])
			dst = f.appendTotal(dst, batch.Columns, int(row), level)
			next = i + 1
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
	if totals := f.Trailer(); totals != nil {
		f.page.Trailer = output.TrailerLine(totals)
	}
	if err := f.write("foot"); err != nil {
		return output.Result{}, err
	}
	return f.Finish(f.out)
}
