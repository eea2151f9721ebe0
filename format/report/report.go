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
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/format/cell"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/ordered"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/vector"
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

	mu     sync.Mutex
	widths widths
}

// Open creates a report. It is an output.Opener.
func (s Style) Open(ctx context.Context, spec output.Spec) (output.File, error) {
	out, err := spec.Create(ctx)
	if err != nil {
		return nil, err
	}
	f := &file{ctx: ctx, spec: spec, style: s, out: out}
	var fields []cell.Field
	for i, c := range spec.Shown() {
		f.columns = append(f.columns, newColumn(i, c, s.Columns[i]))
		fields = append(fields, cell.Field{Column: i, Look: c.Look(), Lead: string(cellEnd)})
	}
	if len(fields) == 0 {
		return nil, errors.New("output " + spec.Name + ": every column is hidden")
	}
	fields[0].Lead = ""
	f.cells = cell.NewLayout(fields, string(cellEnd), cell.Syntax{Special: "\x7f", Escape: escape})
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
	dst, _ = f.cells.Append(dst, batch.Columns, batch.Rows)
	endFrame(dst[start:])

	frame, _ := cutFrame(dst[start:])
	measured := f.measure(frame)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.widths.widen(measured)
	return dst, nil
}

func (f *file) Close() (output.Result, error) {
	err := errors.Join(f.layOut(), f.spool.close())
	if err == nil {
		err = f.out.Finish(f.Rows())
	}
	return output.Result{Rows: f.Rows()}, err
}

// layOut is the second pass.
func (f *file) layOut() error {
	ending := f.ending()
	last := f.spool.pager
	last.place(len(ending), true)
	page := f.newPage(last.page)

	group, ctx := errgroup.WithContext(f.ctx)
	stream, pieces := ordered.New(ctx, f.out, f.spec.Backlog()), f.spool.pieces
	var next atomic.Int64
	for range min(max(f.spec.Threads, 1), len(pieces)) {
		group.Go(func() (err error) {
			lane, w := stream.Lane(), page.newPrinter()
			for i := next.Add(1) - 1; err == nil && i < int64(len(pieces)); i = next.Add(1) - 1 {
				if err = context.Cause(ctx); err == nil {
					err = f.layOutPiece(lane, w, vector.Unit(i))
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	w := page.newPrinter()
	w.pager = f.spool.pager
	_, err := f.out.Write(w.appendEnding(nil, ending))
	return err
}

func (f *file) layOutPiece(lane *ordered.Lane, w *printer, unit vector.Unit) (err error) {
	piece := &f.spool.pieces[unit]
	if w.frames, err = piece.take(w.frames); err != nil {
		return err
	}
	if err := lane.Begin(unit); err != nil {
		return err
	}
	w.pager = piece.pager
	for rest := w.frames; len(rest) > 0; {
		var lines frame
		lines, rest = cutFrame(rest)
		lane.Buffer = w.appendFrame(lane.Buffer, lines)
		if err := lane.Flush(); err != nil {
			return err
		}
	}
	return lane.End()
}
