// Package output is the contract between the control-break engine and the file
// formats, and the parts that those share.
//
// The engine describes a view's final rows in a [Spec], and gives that to the
// format's [Opener]. It streams the rows into the [File] in units, from several
// threads, as into any vector.Sink, and then closes it. A batch has a vector for
// each of the Spec's columns, hidden ones included, may list any Rows, and is
// borrowed only for the call. After an error a File is dropped without Close: the
// stage and the scratch space remove what it leaves.
//
// A format needs little of its own. It stages its file with [Spec.Create], and
// embeds a [Stream] to which it gives a function that renders one batch.
package output

import (
	"cmp"
	"context"
	"iter"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/exit/runner"
	"github.com/onepass/onepass/format/cell"
	"github.com/onepass/onepass/format/compress"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Spec describes one output of a view.
type Spec struct {
	views.Output
	// View is the view's name, and Title its heading, if it has one.
	View, Title string
	ViewID      views.ViewID
	// Columns are all the view's columns, in its order.
	Columns []Column
	// Keys index the columns that the rows are sorted on, outermost first.
	Keys []int
	// Levels says which total lines will come: those of levels 0 to Levels-1.
	Levels int
	// CutAt, by the time that the file is closed, points to the view's limit if that has left rows out. Otherwise it is nil, or points to 0.
	CutAt *int64
	// Run is the run that the rows are from.
	Run Run

	Stage   store.Stage
	Scratch store.Scratch
	// Exits has the output's Exit, if it has one.
	Exits *runner.Set
	// Memory is what this output may hold, and Threads how many may work for it, at least 1.
	Memory  int64
	Threads int

	// Set is, for one file of a split output, the name of the whole.
	Set string
	// Rank counts, for one part of a split output, the values that came before its own.
	Rank int
	// SplitOffKeys is set for one part of an output that is split by a column which is no sort key.
	SplitOffKeys bool
}

// Run tells readers which run an output is from. It has nothing that differs between two runs of the same work.
type Run struct {
	// Date is ISO, and Fingerprint that of the definitions.
	Date, Fingerprint string
	// Arguments name the pass and its parameters on a command line.
	Arguments []string
	// SourceLimit is the parameter SOURCE_RECORD_LIMIT, or 0.
	SourceLimit int64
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
	// In a view that is sorted by a tree, Indented marks the column that names the nodes, and Depth the hidden one with their depths.
	Indented, Depth bool
	// PartOfDate is set for a sort key such as the month of any year. Its value is the text that DateLook shows.
	PartOfDate bool
	// Verbatim is as in views.Column.
	Verbatim int
	// Key is set for a sort key, and Descending if it descends.
	Key, Descending bool
	// Amount marks whole numbers that measure rather than name.
	Amount bool
}

// Opener creates one file of a format.
type Opener func(context.Context, Spec) (File, error)

// File takes the rows of one output.
type File interface {
	vector.Sink
	// Close finishes the output, once every unit has ended.
	Close() (Result, error)
}

// Result is what an output counted.
type Result struct {
	// Rows leaves out headings, totals and trailers.
	Rows   int64
	Events []control.Event
}

// Create stages the output's file, compressed if its name ends in .gz or .zst.
func (s *Spec) Create(ctx context.Context) (store.Output, error) {
	file, err := s.Stage.Create(store.Target{Name: s.Name, Path: s.Path, Set: s.Set})
	if err != nil {
		return nil, err
	}
	return compress.ByName(ctx, &gathering{Output: file}, cmp.Or(s.Path, s.Name), s.BlockSpool(), s.Backlog())
}

// BlockSpool returns the place for the block that a compressor is filling.
func (s *Spec) BlockSpool() *Spool { return s.NewSpool(max(s.Memory/4, worthWriting)) }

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

// Fields returns the shown columns as the cells of a line, with the text that goes before the first and before each other.
func (s *Spec) Fields(first, between string) (fields []cell.Field) {
	lead := first
	for i, c := range s.Shown() {
		fields = append(fields, cell.Field{Column: i, Look: c.Look(), Lead: lead})
		lead = between
	}
	return fields
}

// Label returns what a reader sees above the column.
func (c *Column) Label() string { return cmp.Or(c.Heading, c.Name) }

// Look returns the way that text outputs spell the column.
func (c *Column) Look() cell.Look {
	return cell.Look{Type: c.Type, Mask: c.Format.Mask, Date: c.DateLook}
}
