// Package html writes a view as one page that needs nothing else.
//
// The file holds a plain table of all the lines, in which a total has its data-level and a line of a tree its
// data-steps. The page's script takes the lines out of that table (lines.js), puts back a screenful of those that are unfolded
// or found (screen.js), offers each line's drill command (drill.js), and lays the lines out afresh for paper (print.js).
package html

import (
	"bytes"
	"context"
	"fmt"
	"html/template"
	"strings"

	"github.com/onepass/onepass/format/cell"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// cellEnd has a tab, which keeps a search of a line's text from running two cells together.
const cellEnd = "</td>\t"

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
	f := &file{spec: spec, out: out, page: newPage(&spec), tree: spec.Tree()}
	var fields []cell.Field
	lead := "<tr><td"
	for i, c := range spec.Shown() {
		if hasPlainKey(c) {
			fields = append(fields, cell.Field{Column: i, Look: cell.Look{Type: c.Type}, Lead: lead + ` data-key="`})
			lead = `"`
		}
		fields = append(fields, cell.Field{Column: i, Look: lookOf(c), Lead: lead + ">"})
		lead = cellEnd + "<td"
	}
	f.layout = cell.NewLayout(fields, "</td></tr>\n", cell.Syntax{Special: `<>&"'`, Escape: escape})
	f.Stream = spec.NewStream(ctx, out, f.render)
	return f, f.write("head")
}

// lookOf gives an amount that has no mask commas between its thousands.
func lookOf(c *output.Column) cell.Look {
	const mostMaskDecimals = 8
	look := c.Look()
	if c.Kind == value.KindNumber && look.Mask == "" && (c.Amount || c.Scale > 0) && c.Scale <= mostMaskDecimals {
		look.Mask = "LY" + value.EditedMask(c.Scale, true)[2:]
	}
	return look
}

// hasPlainKey reports whether a column's cells also carry their values as drill takes them.
func hasPlainKey(c *output.Column) bool {
	return c.Key && !c.PartOfDate && (lookOf(c).Mask != "" || c.DateLook != "")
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
	if !bytes.ContainsFunc(text, func(r rune) bool { return r < ',' || r > '9' }) {
		return append(dst, text...), false // Most cells that come here are amounts.
	}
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
	// If no cell is free for a total's label, it goes above the first cell's value.
	crowded := level != output.Row && labelled < 0
	var text []byte
	for i, c := range f.spec.Shown() {
		dst = append(dst, "<td"...)
		if c.Indented {
			dst = fmt.Appendf(dst, ` class="node" style="--steps: %d"`, min(steps, output.DeepestIndent))
		}
		if level == output.Row && hasPlainKey(c) {
			plain := cell.Look{Type: c.Type}
			dst = append(plain.Append(append(dst, ` data-key="`...), columns[i], row), '"')
		}
		dst = append(dst, '>')
		switch {
		case crowded && level == 0:
			dst = appendLabel(dst, []byte(output.GrandTotal))
		case crowded:
			dst = appendLabel(dst, []byte("Total"))
		}
		crowded = false
		if i == labelled {
			dst = appendLabel(dst, label)
		} else {
			look := lookOf(c)
			text = look.Append(text[:0], columns[i], row)
			dst, _ = escape(dst, text)
		}
		dst = append(dst, cellEnd...)
	}
	return append(dst, "</tr>\n"...)
}

// appendLabel appends a total's button. Its key is isolated, so that a right-to-left mark there cannot turn the rest round.
func appendLabel(dst, label []byte) []byte {
	key := label
	if string(label) != output.GrandTotal {
		key = bytes.TrimSuffix(label, []byte(" total"))
	}
	dst, _ = escape(append(dst, `<button class="fold"><bdi>`...), key)
	return fmt.Appendf(dst, "</bdi>%s</button>", label[len(key):])
}

func (f *file) Close() (output.Result, error) {
	f.page.Empty, f.page.Limit = f.Rows() == 0, f.spec.LimitNote()
	if totals := f.Trailer(); totals != nil {
		f.page.Trailer = output.TrailerLine(totals)
	}
	if err := f.write("foot"); err != nil {
		return output.Result{}, err
	}
	return f.Finish(f.out)
}
