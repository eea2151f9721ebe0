// Package output is what every output format gets and gives.
//
// The control-break engine describes a view's final rows in a Spec and calls
// Open with the format's Opener. It streams the rows into the File in units,
// from several threads, as into any vector.Sink, and then closes it. A batch
// has a vector for each of the Spec's columns, hidden ones included, and may
// list any Rows. After an error a File is dropped without Close: the stage and
// the scratch space remove what it leaves.
package output

import (
	"cmp"
	"context"
	"iter"
	"sync/atomic"

	"github.com/onepass/onepass/format/cell"
	"github.com/onepass/onepass/format/squeeze"
	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// Spec describes one output of a view.
type Spec struct {
	views.Output
	// View is the view's name, and Title its heading, if it has one.
	View, Title string
	// Columns are all the view's columns, in its order.
	Columns []Column
	// Keys index the columns that the rows are sorted on, outermost first.
	Keys []int
	// Levels says which total lines will come: those of levels 0 to Levels-1.
	Levels int

	Stage   store.Stage
	Scratch store.Scratch
	// Memory is what this output may hold, and Threads how many may work for it.
	Memory  int64
	Threads int

	// set is the name that a split output has as a whole.
	set string
}

// Column describes the vectors of one column, and how they should look.
type Column struct {
	// Type is that of the vectors. Its Digits bound the rows' numbers, so a
	// column of sums has value.MaxDigits. Any vector of text may be coded or not.
	value.Type
	Name    string
	Heading string
	// Format is the stored form, and its Mask the look of a number.
	Format value.Format
	// DateLook spells a date in text outputs; without it they are ISO.
	DateLook value.DateLayout
	Hidden   bool
}

// Opener creates one file of a format.
type Opener func(context.Context, Spec) (File, error)

// File takes the rows of one output.
type File interface {
	vector.Sink
	// Close finishes the output, once every unit has ended.
	Close() (Result, error)
}

// TotalWriter is the vector.Writer of a format that shows totals.
type TotalWriter interface {
	vector.Writer
	// WriteLines is Write for rows and total lines mixed. Levels has an entry
	// for each row of the vectors: Row, or for a total how many leading keys
	// the rows that it covers share, 0 for the grand total. A total follows its
	// rows, maybe in a later unit. Those keys and the totalled columns have
	// values on it, and all other columns are marked Empty.
	WriteLines(batch *vector.Batch, levels *Levels) error
}

// Levels has the level of each line of a batch.
type Levels = [vector.Size]uint8

// Row is the level of a line that is no total.
const Row uint8 = 255

// Result is what an output counted.
type Result struct {
	// Rows leaves out headings, totals and trailers.
	Rows   int64
	Events []control.Event
}

// Open opens an output in the format that open writes, with a file for each
// value if it is split. The writers of a split or discarded output are always
// TotalWriters, which drop the totals if the format has no use for them.
func Open(ctx context.Context, spec Spec, open Opener) (File, error) {
	switch {
	case spec.Discard:
		return new(discarded), nil
	case spec.SplitBy != nil:
		return newSplit(ctx, spec, open)
	default:
		return open(ctx, spec)
	}
}

// Create stages the output's file, compressed if its name ends in .gz or .zst.
func (s *Spec) Create(ctx context.Context) (store.Output, error) {
	file, err := s.Stage.Create(store.Target{Name: s.Name, Path: s.Path, Set: s.set})
	if err != nil {
		return nil, err
	}
	return squeeze.ByName(ctx, &gathering{Output: file}, cmp.Or(s.Path, s.Name), s.Backlog())
}

// Backlog is how many bytes each stage of writing may hold back to keep its order.
func (s *Spec) Backlog() int64 {
	const ample = 16 << 20 // for each thread: more than a unit renders
	return min(s.Memory/2, ample*int64(s.Threads))
}

// Shown yields the columns that are not hidden, with their indexes.
func (s *Spec) Shown() iter.Seq2[int, *Column] {
	return func(yield func(int, *Column) bool) {
		for i := range s.Columns {
			if !s.Columns[i].Hidden && !yield(i, &s.Columns[i]) {
				return
			}
		}
	}
}

// Label returns what a reader sees above the column.
func (c *Column) Label() string { return cmp.Or(c.Heading, c.Name) }

// Look returns the way that text outputs spell the column.
func (c *Column) Look() cell.Look {
	return cell.Look{Type: c.Type, Mask: c.Format.Mask, Date: c.DateLook}
}

// discarded counts rows and keeps nothing.
type discarded struct{ rows atomic.Int64 }

func (d *discarded) Writer() vector.Writer       { return d }
func (d *discarded) Begin(vector.Unit) error     { return nil }
func (d *discarded) Write(b *vector.Batch) error { return d.WriteLines(b, nil) }
func (d *discarded) End() error                  { return nil }
func (d *discarded) Close() (Result, error)      { return Result{Rows: d.rows.Load()}, nil }

func (d *discarded) WriteLines(b *vector.Batch, levels *Levels) error {
	d.rows.Add(int64(len(withoutTotals(b.Rows, levels))))
	return nil
}
