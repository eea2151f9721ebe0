package rowstore

import (
	"sync/atomic"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/vector"
)

// A unit of a source ends with the page that takes it to either of these.
const unitRows, unitBytes = 8 * vector.Size, 2 << 20

// Pages describes typed rows that lie in numbered pages, any of which a thread
// can read by itself: those of a Store, or the blocks of extract files.
type Pages struct {
	// Name is that of the one partition, and stands for its path too.
	Name      string
	Schema    vector.Schema
	Sizes     []PageSize
	NewReader func() PageReader
}

// PageSize is the rows of a page, and the bytes that they are stored in.
type PageSize struct{ Rows, Bytes int64 }

// PageReader reads pages for one thread.
type PageReader interface {
	// Open starts on a page, by its index.
	Open(page int) error
	// Next returns the page's next rows as a dense batch, or nil at its end. A column that is not needed may be nil.
	Next() (*vector.Batch, error)
}

// Open starts a reading. Pages cannot overlap, so rows that need the row before them are read as one unit.
// Such a unit goes whole to the first share.
func (p Pages) Open(options records.Options) records.Source {
	s := &source{Pages: p, firstUnit: options.FirstUnit}
	var before, rows, bytes int64
	for i, size := range p.Sizes {
		full := rows >= unitRows || bytes >= unitBytes
		if i == 0 || full && !options.Sequential && !options.Overlap {
			s.units = append(s.units, span{page: i, row: before + 1})
			rows, bytes = 0, 0
		}
		s.units[len(s.units)-1].end = i + 1
		before, rows, bytes = before+size.Rows, rows+size.Rows, bytes+size.Bytes
	}
	if parts := options.Parts; parts > 0 {
		boundary := func(part int) int { return (len(s.units)*part + parts - 1) / parts }
		s.units = s.units[boundary(options.Part-1):boundary(options.Part)]
	}
	return s
}

type source struct {
	Pages
	firstUnit vector.Unit
	units     []span
	// taken counts the units that readers have asked for, and rows those that they have been given.
	taken, rows atomic.Int64
}

// span is the pages from one to before another, and the number of their first row.
type span struct {
	page, end int
	row       int64
}

func (s *source) Reader() vector.Reader { return &reader{source: s} }
func (s *source) Close()                {}

func (s *source) Counts() []records.Count {
	return []records.Count{{Name: s.Name, Path: s.Name, Records: s.rows.Load()}}
}

type reader struct {
	source *source
	pages  PageReader
	// left is what remains of the unit, besides the page that is open.
	left span
	open bool
	// unread are the rows of the page's latest batch that have yet to be given.
	batch  *vector.Batch
	unread vector.Rows
	// few is room for a part of that batch.
	few     []*vector.Vector
	records vector.Records
}

func (r *reader) NextUnit() (unit vector.Unit, partition int, ok bool, err error) {
	s := r.source
	i := s.taken.Add(1) - 1
	if i >= int64(len(s.units)) {
		return 0, 0, false, nil
	}
	if r.pages == nil {
		r.pages = s.NewReader()
	}
	r.left, r.open, r.unread = s.units[i], false, nil
	return s.firstUnit + vector.Unit(i), 0, true, nil
}

func (r *reader) Next(most int) (*vector.Records, error) {
	if more, err := r.fill(); !more {
		return nil, err
	}
	rows := r.unread[:min(len(r.unread), most)]
	r.unread = r.unread[len(rows):]
	r.records = vector.Records{Count: len(rows), First: r.left.row, Inputs: r.batch.Columns}
	if len(rows) < len(r.batch.Rows) {
		r.records.Inputs = r.moveToFront(rows)
	}
	r.left.row += int64(len(rows))
	r.source.rows.Add(int64(len(rows)))
	return &r.records, nil
}

// fill reads on until there are unread rows, and reports whether the unit had any more.
func (r *reader) fill() (more bool, err error) {
	for len(r.unread) == 0 {
		if !r.open {
			if r.left.page == r.left.end {
				return false, nil
			}
			if err := r.pages.Open(r.left.page); err != nil {
				return false, err
			}
			r.left.page++
		}
		if r.batch, err = r.pages.Next(); err != nil {
			return false, err
		}
		if r.open = r.batch != nil; r.open {
			r.unread = r.batch.Rows
		}
	}
	return true, nil
}

// moveToFront copies some rows of the batch, so that they start at row 0.
func (r *reader) moveToFront(rows vector.Rows) []*vector.Vector {
	if r.few == nil {
		r.few = r.source.Schema.Vectors()
	}
	for i, from := range r.batch.Columns {
		if from != nil {
			r.few[i].Reset()
			r.few[i].CopyRows(vector.FirstRows(len(rows)), from, rows)
		}
	}
	return r.few
}
