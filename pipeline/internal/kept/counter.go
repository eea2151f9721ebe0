package kept

import (
	"sync"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Tally is a count of rows, and the totals of some of their columns by name. The tags name its keys in a manifest.
type Tally struct {
	Rows   int64             `json:"rows"`
	Totals map[string]string `json:"totals"`
}

// Counter is a vector.Sink that makes the Tally of a view's finished rows.
type Counter struct {
	view *views.View
	// columns indexes those that are added up.
	columns []int

	mu      sync.Mutex
	threads []*threadCount
}

// NewCounter returns a counter that adds up the columns of numbers that are needed, by index, or all if that is nil.
func NewCounter(view *views.View, needed []bool) *Counter {
	c := &Counter{view: view}
	for i, column := range view.Columns {
		if column.Type.Kind == value.KindNumber && (needed == nil || i < len(needed) && needed[i]) {
			c.columns = append(c.columns, i)
		}
	}
	return c
}

// Writer returns a writer for one thread.
func (c *Counter) Writer() vector.Writer { return c.newThread() }

func (c *Counter) newThread() *threadCount {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := &threadCount{columns: c.columns, totals: make([]aggregate.ControlTotal, len(c.columns))}
	c.threads = append(c.threads, t)
	return t
}

// Tally adds up what the threads have counted, once they have stopped.
func (c *Counter) Tally() Tally {
	tally := Tally{Totals: map[string]string{}}
	for _, t := range c.threads {
		tally.Rows += t.rows
	}
	for i, index := range c.columns {
		var total aggregate.ControlTotal
		for _, t := range c.threads {
			total.Merge(t.totals[i])
		}
		column := &c.view.Columns[index]
		tally.Totals[column.Name] = total.Decimal(column.Type.Scale)
	}
	return tally
}

type threadCount struct {
	columns []int
	rows    int64
	totals  []aggregate.ControlTotal
}

func (*threadCount) Begin(vector.Unit) error { return nil }
func (*threadCount) End() error              { return nil }

func (t *threadCount) Write(b *vector.Batch) error {
	t.add(b.Columns, b.Rows)
	return nil
}

func (t *threadCount) add(columns []*vector.Vector, rows vector.Rows) {
	t.rows += int64(len(rows))
	for i, column := range t.columns {
		t.totals[i].Add(columns[column], rows)
	}
}

// countedSource counts the records of another source as they are read.
type countedSource struct {
	records.Source
	counter *Counter
}

func (s countedSource) Reader() vector.Reader {
	return countedReader{s.Source.Reader(), s.counter.newThread()}
}

type countedReader struct {
	vector.Reader
	count *threadCount
}

func (r countedReader) Next(most int) (*vector.Records, error) {
	batch, err := r.Reader.Next(most)
	if batch != nil {
		r.count.add(batch.Inputs, vector.FirstRows(batch.Count))
	}
	return batch, err
}
