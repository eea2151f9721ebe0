// Package across turns the last sort key of a summary into columns, in any format:
//
//	region  month  amount          region   Jan   Feb  Total
//	North   Jan      1.00          North   1.00  2.00   3.00
//	North   Feb      2.00    ->    South         4.00   4.00
//	South   Feb      4.00
//
// The columns are known only when the last row has come. Until then the rows wait, in memory or
// in a temporary file, and the key's values are noted. The rows are then replayed into a grid.
// The totals on the right are the view's own total lines over all its other keys.
package across

import (
	"bufio"
	"cmp"
	"context"
	"errors"

	"github.com/onepass/onepass/format/bundle"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/vector"
)

// Origin says where a column of the grid has its values from.
type Origin struct {
	// Column indexes the view's columns.
	Column int
	// Block is the same for the columns of one value, and for the totals on the right. The other keys have Keys.
	Block int
}

// Keys is the Block of the sort keys that stay down the side.
const Keys = -1

// Layout describes the columns of a grid.
type Layout struct {
	Origins []Origin
	// Values has the values of the key, and Blocks the row there of each block but that of the totals.
	Values *vector.Vector
	Blocks vector.Rows
}

// Opener returns the Opener of an output that has Across. The grid goes to the file that open gives,
// as rows alone, in one unit. Totalled says which columns have a value on total lines.
func Opener(totalled func(column int) bool, open func(Layout) output.Opener) output.Opener {
	return func(ctx context.Context, spec output.Spec) (output.File, error) {
		const mostHeld = 16 << 20
		f := &file{ctx: ctx, spec: spec, totalled: totalled, open: open, spool: spec.NewSpool(min(spec.Memory/4, mostHeld))}
		f.values = newValues(&f.spec)
		spec.Memory /= 2
		f.Stream = spec.NewStream(ctx, f.spool, f.render)
		return f, nil
	}
}

type file struct {
	*output.Stream
	ctx      context.Context
	spec     output.Spec
	totalled func(column int) bool
	open     func(Layout) output.Opener
	values   *values
	spool    *output.Spool
}

func (f *file) Writer() vector.Writer { return f.TotalWriter() }

func (f *file) render(dst []byte, batch *vector.Batch, levels *output.Levels) ([]byte, error) {
	if err := f.values.note(batch.Columns, output.WithoutTotals(batch.Rows, levels)); err != nil {
		return nil, err
	}
	return bundle.Append(dst, f.spec.Columns, batch.Columns, batch.Rows, levels), nil
}

func (f *file) Close() (output.Result, error) {
	result, err := f.write()
	return result, errors.Join(err, f.spool.Close())
}

func (f *file) write() (output.Result, error) {
	g, err := f.newGrid()
	if err != nil {
		return output.Result{}, err
	}
	file, err := f.open(Layout{g.origins, f.values.held, f.values.sorted()})(f.ctx, g.spec)
	if err != nil {
		return output.Result{}, err
	}
	g.Writer = file.Writer()
	replay := bundle.NewReplay(&f.spec, g)
	if err := g.Begin(0); err != nil {
		return output.Result{}, err
	}
	if err := replay.AddAll(bufio.NewReader(f.spool.Reader())); err != nil {
		return output.Result{}, err
	}
	if err := cmp.Or(replay.Flush(), g.End()); err != nil {
		return output.Result{}, err
	}
	result, err := file.Close()
	if err == nil && result.Rows != g.lines {
		err = errors.New("out of balance: " + f.spec.Name + " did not get every line of its grid")
	}
	result.Rows = g.placed
	return result, err
}
