// Package report writes the paged control-break report of a pass file's view.
//
// A column is as wide as its widest value, which only the last row can settle.
// So the report is made in two parallel passes. The first prints the cells
// unpadded, measures them and spools them; the only work done in order is to
// count lines into pages. The second lays the spooled pieces out.
package report

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/onepass/onepass/format/cell"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
)

// Style is what a report needs to know beyond its output.Spec.
type Style struct {
	// Date stands at the top of each page.
	Date time.Time
	// PageKeys starts a new page whenever one of that many leading keys changes.
	PageKeys int
	// Columns go with the Spec's.
	Columns []ColumnStyle
}

// ColumnStyle is the look of one column.
type ColumnStyle struct {
	// Width is the least that the column takes.
	Width int
	// Amount marks whole numbers that measure rather than name. Only they, and
	// numbers with decimals, get commas between thousands.
	Amount bool
	// Totalled is set if total lines can have a value in the column.
	Totalled bool
}

type file struct {
	*output.Stream
	ctx     context.Context
	spec    output.Spec
	style   Style
	out     store.Output
	columns []column
	labels  []label
	cells   *cell.Layout
	spool   *spool
	// tree is nil unless the rows nest.
	tree *indenter

	mu     sync.Mutex
	widths widths
}

// Open creates a report. It is an output.Opener.
func (s Style) Open(ctx context.Context, spec output.Spec) (output.File, error) {
	tree := newIndenter(&spec)
	fields := spec.Fields("", string(cellEnd))
	switch {
	case len(fields) == 0:
		return nil, fmt.Errorf("output %s: every column is hidden", spec.Name)
	case spec.Levels > mostLevels:
		return nil, fmt.Errorf("output %s: a report has totals for at most %d sort keys", spec.Name, mostLevels-1)
	}
	out, err := spec.Create(ctx)
	if err != nil {
		return nil, err
	}
	f := &file{ctx: ctx, spec: spec, style: s, out: out, tree: tree}
	for i, c := range spec.Shown() {
		f.columns = append(f.columns, newColumn(i, c, s.Columns[i]))
	}
	const del = "\x7f" // the one control character that comes after the blank
	f.cells = cell.NewLayout(fields, string(cellEnd), cell.Syntax{Special: del, Escape: escape})
	for level := range spec.Levels {
		f.labels = append(f.labels, f.newLabel(level))
	}
	f.widths = f.newWidths()
	f.spool = newSpool(&f.spec, newPager(spec.PageLength, headingLines(f.columns)))
	f.Stream = spec.NewStream(ctx, f.spool, f.render)
	return f, nil
}

func (f *file) Writer() vector.Writer { return f.TotalWriter() }

// render is the first pass over a batch.
func (f *file) render(dst []byte, batch *vector.Batch, levels *output.Levels) ([]byte, error) {
	start := len(dst)
	dst = beginFrame(dst, len(batch.Rows))
	for _, row := range batch.Rows {
		line := output.LevelOf(levels, row)
		if line == plainRow && f.style.PageKeys > 0 && int(batch.Shared[row]) < f.style.PageKeys {
			line = rowOnNewPage
		}
		dst = append(dst, line)
	}
	columns := batch.Columns
	if f.tree != nil {
		columns = f.tree.indent(batch, levels)
	}
	dst, _ = f.cells.Append(dst, columns, batch.Rows)
	endFrame(dst[start:])

	frame, _ := cutFrame(dst[start:])
	measured := f.measure(frame)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.widths.widen(measured)
	return dst, nil
}

func (f *file) Close() (output.Result, error) {
	if err := errors.Join(f.layOut(), f.spool.close()); err != nil {
		return output.Result{}, err
	}
	return f.Finish(f.out)
}
