// Package html writes a view as one page that needs nothing else: a table whose
// total lines fold the rows above them.
package html

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"html/template"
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
	// Tree is set if the rows nest, and so fold under their parents.
	Tree bool
}

// fold is a button that hides all lines beneath a level.
type fold struct {
	Level int
	Label string
}

func newPage(spec *output.Spec) page {
	p := page{Title: cmp.Or(spec.Title, spec.View), Tree: spec.Tree() != nil}
	for _, c := range spec.Shown() {
		p.Headings = append(p.Headings, c.Label())
		switch {
		case c.Indented:
		case c.Kind == value.KindNumber || c.Kind == value.KindReal:
			p.Figures = append(p.Figures, len(p.Headings))
		case c.Kind == value.KindDate:
			p.Dates = append(p.Dates, len(p.Headings))
		}
	}
	for level := range spec.Levels {
		if p.Tree && level > 0 && spec.Columns[spec.Keys[level-1]].Hidden {
			continue
		}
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
	tree   *output.Tree
}

// Open creates a page.
func Open(ctx context.Context, spec output.Spec) (output.File, error) {
	out, err := spec.Create(ctx)
	if err != nil {
		return nil, err
	}
	syntax := cell.Syntax{Special: `<>&"'`, Escape: escape}
	f := &file{spec: spec, out: out, page: newPage(&spec), tree: spec.Tree()}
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
		if level := output.LevelOf(levels, row); level != output.Row || f.tree != nil {
			dst, _ = f.layout.Append(dst, batch.Columns, batch.Rows[next:i])
			dst = f.appendLine(dst, batch.Columns, int(row), level)
			next = i + 1
		}
	}
	dst, _ = f.layout.Append(dst, batch.Columns, batch.Rows[next:])
	return dst, nil
}

// appendLine appends a total, or a row of a tree.
func (f *file) appendLine(dst []byte, columns []*vector.Vector, row int, level uint8) []byte {
	labelled, label, steps := -1, []byte(nil), 0
	dst = append(dst, "<tr"...)
	if level != output.Row {
		labelled, label = f.spec.TotalLabel(columns, row, level)
		dst = fmt.Appendf(dst, ` data-level="%d"`, level)
	}
	if f.tree != nil {
		steps = f.tree.Steps(columns, row)
		dst = fmt.Appendf(dst, ` data-steps="%d"`, steps)
	}
	dst = append(dst, '>')
	var text []byte
	for i, c := range f.spec.Shown() {
		dst = append(dst, "<td"...)
		if c.Indented {
			dst = fmt.Appendf(dst, ` class="node" style="--steps: %d"`, min(steps, output.DeepestIndent))
		}
		if i == labelled {
			dst, _ = escape(append(dst, `><button aria-expanded="true">`...), label)
			dst = append(dst, "</button></td>"...)
			continue
		}
		look := c.Look()
		text = look.Append(text[:0], columns[i], row)
		dst, _ = escape(append(dst, '>'), text)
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
