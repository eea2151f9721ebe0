package formattest

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/onepass/onepass/format"
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/records/rowstore"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// sorter stands in for the sort phase, which format cannot import. It is stable, and gives its rows back as one unit.
type sorter struct {
	format.Sort
	mu   sync.Mutex
	rows []sortedRow
}

type sortedRow struct {
	unit  vector.Unit
	batch *vector.Batch
	row   int
}

type sortWriter struct {
	*sorter
	unit vector.Unit
	held rowstore.Buffer
}

func (s *sorter) Writer() vector.Writer {
	return &sortWriter{sorter: s, held: rowstore.Buffer{Schema: s.Schema}}
}

func (w *sortWriter) Begin(unit vector.Unit) error {
	w.unit = unit
	return nil
}

func (w *sortWriter) End() error { return nil }

func (w *sortWriter) Write(b *vector.Batch) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	from := int(w.held.Rows)
	w.held.Add(b)
	for i := from; i < int(w.held.Rows); i++ {
		w.rows = append(w.rows, sortedRow{w.unit, w.held.Batches[i/vector.Size], i % vector.Size})
	}
	return nil
}

// compare orders two rows, and says how many keys they share.
func (s *sorter) compare(a, b sortedRow) (order, shared int) {
	for k, key := range s.Keys {
		x, y, t := a.batch.Columns[key.Column], b.batch.Columns[key.Column], &s.Schema[key.Column].Type
		switch {
		case x.Empty.Has(a.row) || y.Empty.Has(b.row):
			order = raw.One[int](y.Empty.Has(b.row)) - raw.One[int](x.Empty.Has(a.row))
		case t.Spanned():
			order = keys.Compare(t, x.Bytes(a.row), y.Bytes(b.row))
		default:
			order = x.Int(a.row).Cmp(y.Int(b.row))
		}
		if key.Descending {
			order = -order
		}
		if order != 0 {
			return order, k
		}
	}
	return cmp.Compare(a.unit, b.unit), len(s.Keys)
}

func (s *sorter) Drain(_ context.Context, to vector.Sink) error {
	slices.SortStableFunc(s.rows, func(a, b sortedRow) int {
		order, _ := s.compare(a, b)
		return order
	})
	sorted := rowstore.Buffer{Schema: s.Schema}
	for i, r := range s.rows {
		_, shared := s.compare(s.rows[max(i-1, 0)], r)
		r.batch.Shared[r.row] = uint8(min(shared, i*len(s.Keys)))
		sorted.Add(&vector.Batch{Rows: vector.Rows{uint16(r.row)}, Columns: r.batch.Columns, Shared: r.batch.Shared})
	}
	w := to.Writer()
	err := w.Begin(0)
	for i := 0; err == nil && i < len(sorted.Batches); i++ {
		err = w.Write(sorted.Batches[i])
	}
	return cmp.Or(err, w.End())
}
