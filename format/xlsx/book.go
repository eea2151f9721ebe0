package xlsx

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/store"
)

// Book gathers the sheets of the outputs that share a path, which may be written side by side
// and in any order. It writes the workbook when the last of them closes; or a workbook for
// each value, if the outputs are split into files.
type Book struct {
	// mostRows is how many rows a sheet can have.
	mostRows int

	mu     sync.Mutex
	styles styles
	// views counts the outputs, and closed those that have all their sheets in the spool.
	views, closed int
	spool         *output.Spool
	workbooks     map[string]*workbook
}

// workbook is one file of a Book.
type workbook struct {
	spec   *output.Spec
	sheets []finishedSheet
}

// finishedSheet is a sheet's XML, deflated, in its book's spool.
type finishedSheet struct {
	// place orders the sheets: by view, then by the value of split_by, then as rows overflowed.
	place       [3]int
	name        string
	headingRows int
	// rows are those of the view, which its first sheet counts.
	rows int64
	// crc and size are those of the XML.
	crc                    uint32
	size, offset, deflated int64
}

// NewBook returns a book with no outputs.
func NewBook(scratch store.Scratch) *Book {
	const inMemory = 256 << 10
	spec := output.Spec{Scratch: scratch}
	return &Book{mostRows: excelRows, spool: spec.NewSpool(inMemory), workbooks: map[string]*workbook{}}
}

// Section is the place of one output's sheets in a Book.
type Section struct {
	book *Book
	view int
}

// Add gives an output the next place in the book. All are added before any is opened,
// so that the numbers of their columns' styles do not depend on which is first.
func (b *Book) Add(columns []output.Column) Section {
	for i := range columns {
		if !columns[i].Hidden {
			b.styleOf(&columns[i])
		}
	}
	b.views++
	return Section{b, b.views - 1}
}

// Open starts a sheet, and may be called once for each value of a split_by. It is an output.Opener.
func (s Section) Open(ctx context.Context, spec output.Spec) (output.File, error) {
	return s.book.open(ctx, spec, s.view)
}

// Whole returns the Opener of the output as a whole, given one that leads to Open. Closing the output ends the section.
func (s Section) Whole(open output.Opener) output.Opener {
	return func(ctx context.Context, spec output.Spec) (output.File, error) {
		opened, err := open(ctx, spec)
		return member{opened, ctx, s.book}, err
	}
}

func (b *Book) styleOf(c *output.Column) style {
	b.mu.Lock()
	defer b.mu.Unlock()
	if c.Indented {
		return b.styles.addIndents()
	}
	return b.styles.add(numberFormat(c))
}

// take keeps a sheet for the workbook that a spec names.
func (b *Book) take(spec *output.Spec, s finishedSheet, deflated io.Reader) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s.offset = b.spool.Len()
	if s.deflated, err = io.Copy(b.spool, deflated); err != nil {
		return err
	}
	w := b.workbooks[spec.Name]
	if w == nil {
		w = &workbook{spec: &output.Spec{Output: spec.Output, Set: spec.Set, Stage: spec.Stage, Scratch: spec.Scratch, Memory: spec.Memory, Threads: spec.Threads}}
		b.workbooks[spec.Name] = w
	}
	w.sheets = append(w.sheets, s)
	return nil
}

// member is one of a book's outputs.
type member struct {
	output.File
	ctx  context.Context
	book *Book
}

func (m member) Close() (output.Result, error) {
	result, err := m.File.Close()
	if err != nil {
		return result, err
	}
	b := m.book
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed++; b.closed < b.views {
		return result, nil
	}
	for _, name := range slices.Sorted(maps.Keys(b.workbooks)) {
		if err = b.write(m.ctx, b.workbooks[name]); err != nil {
			break
		}
	}
	return result, cmp.Or(err, b.spool.Close())
}

// Close frees a book that was never written, and fails if any of its outputs was.
func (b *Book) Close() error {
	if b.closed == 0 || b.closed == b.views {
		return nil
	}
	return errors.Join(errors.New("a shared workbook lacks the sheets of some of its views"), b.spool.Close())
}
