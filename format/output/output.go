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
	"context"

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
	WriteLines(batch *vector.Batch, levels *[vector.Size]uint8) error
}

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
	return open(ctx, spec)
}
