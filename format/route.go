package format

import (
	"context"
	"slices"
	"sync"

	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// route is the list of steps that a view's rows pass through, from the Formatter to its outputs.
//
// Most steps pass each batch straight on. A sort or a store needs all the rows before it gives any back, so it ends one
// segment of the route and starts the next. The first segment runs as rows are written to the Formatter. finish then
// runs the other segments one after another, each on all threads.
//
// In every segment a batch has a place for each column of the route's schema: first the view's own columns, then any
// that steps add for themselves. While the route is being built, known lists the columns that have values by the end of
// the last step.
type route struct {
	*Formatter
	schema   vector.Schema
	known    []int
	segments []*segment
}

// step makes one thread's writer, which does something to each batch and hands the batch to next. A step may change the
// batch's Rows, Columns and Shared, but not what those point to.
type step func(t *tally, next vector.Writer) vector.Writer

// segment is a run of steps with no sort or store between them. It is a vector.Sink.
type segment struct {
	route *route
	// arriving gives, for each column of the batches that are written to the segment, its index in the route's schema.
	arriving []int
	steps    []step
	end      func(*tally) vector.Writer
	// feed writes the rows of any segment but the first, from the sort or the store before it.
	feed func(to vector.Sink) error
	// preparations run before feed.
	preparations []func() error

	mu sync.Mutex
	// units counts the units that have begun. endings run once all units have ended.
	units   vector.Unit
	endings []func() error
}

// newRoute starts a route whose batches arrive with the listed columns.
func (f *Formatter) newRoute(arriving []int) *route {
	r := &route{Formatter: f, schema: slices.Clone(f.plan.schema), known: slices.Clone(arriving)}
	r.segments = []*segment{{route: r, arriving: arriving}}
	return r
}

func (r *route) lastSegment() *segment { return r.segments[len(r.segments)-1] }

// then adds a step to the last segment. gives lists the columns that the step sets.
func (r *route) then(s step, gives ...int) {
	r.lastSegment().steps = append(r.lastSegment().steps, s)
	r.known = append(r.known, gives...)
}

// addColumn makes a place for a column that the view itself does not have.
func (r *route) addColumn(c vector.Column) int {
	r.schema = append(r.schema, c)
	return len(r.schema) - 1
}

// forget marks columns as no longer needed, so that later sorts and stores leave them out.
func (r *route) forget(columns ...int) {
	r.known = slices.DeleteFunc(slices.Clone(r.known), func(column int) bool { return slices.Contains(columns, column) })
}

// endIn ends the last segment in a sink, which takes the listed columns.
func (r *route) endIn(sink vector.Sink, columns []int) {
	r.lastSegment().end = func(*tally) vector.Writer { return &projector{Writer: sink.Writer(), columns: columns} }
}

// resume starts another segment, whose rows have the known columns.
func (r *route) resume(feed func(to vector.Sink) error) {
	r.segments = append(r.segments, &segment{route: r, arriving: slices.Clone(r.known), feed: feed})
}

// Sorter is a vector.Sink that gives its rows back in order, as dense batches with Shared set.
type Sorter interface {
	vector.Sink
	Drain(context.Context, vector.Sink) error
}

// Sort describes a Sorter, whose rows come back with the same schema.
type Sort struct {
	Schema vector.Schema
	// Keys index the Schema.
	Keys []views.SortKey
	// Stable keeps rows with equal keys in their order, and WholeGroups keeps them in one unit.
	Stable, WholeGroups bool
}

// sort adds a sort of the known columns, and returns the sink through which other routes can add rows to it.
func (r *route) sort(how Sort) vector.Sink {
	columns := slices.Clone(r.known)
	how.Schema, how.Keys = project(r.schema, columns), slices.Clone(how.Keys)
	for i, key := range how.Keys {
		how.Keys[i].Column = slices.Index(columns, key.Column)
	}
	sorter := r.phase.options.NewSorter(how)
	r.endIn(sorter, columns)
	r.resume(func(to vector.Sink) error { return sorter.Drain(r.ctx, to) })
	return sorter
}

// finish runs the rest of the route, once every unit of the first segment has ended.
func (r *route) finish() error {
	for _, l := range r.segments {
		for _, prepare := range l.preparations {
			if err := prepare(); err != nil {
				return err
			}
		}
		if l.feed != nil {
			if err := l.feed(l); err != nil {
				return err
			}
		}
		for i := 0; i < len(l.endings); i++ { // an ending may add another
			if err := l.endings[i](); err != nil {
				return err
			}
		}
	}
	return nil
}

// waitFor makes other routes finish before this segment starts. The segment must not be the first.
func (s *segment) waitFor(routes ...*route) {
	for _, r := range routes {
		s.preparations = append(s.preparations, r.finish)
	}
}

// atEnd registers a function to run once all the segment's units have ended.
func (s *segment) atEnd(do func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endings = append(s.endings, do)
}

// Writer returns a writer for one thread.
func (s *segment) Writer() vector.Writer { return s.writerFrom(0) }

// writerFrom returns a writer that skips the steps before the given one.
func (s *segment) writerFrom(first int) vector.Writer {
	t := s.route.newTally()
	return &segmentWriter{Writer: s.chain(t, first), segment: s, tally: t, batch: vector.Batch{Columns: make([]*vector.Vector, len(s.route.schema))}}
}

// chain is like writerFrom, for batches whose columns already stand at their indexes in the route's schema.
func (s *segment) chain(t *tally, first int) vector.Writer {
	w := s.end(t)
	for _, newWriter := range slices.Backward(s.steps[first:]) {
		w = newWriter(t, w)
	}
	return w
}

// segmentWriter is the first writer of a segment. It puts each arriving column at its index in the route's schema.
type segmentWriter struct {
	vector.Writer
	segment *segment
	tally   *tally
	batch   vector.Batch
}

func (e *segmentWriter) Begin(unit vector.Unit) error {
	e.tally.unit = unit
	e.segment.mu.Lock()
	e.segment.units = max(e.segment.units, unit+1)
	e.segment.mu.Unlock()
	err := e.Writer.Begin(unit)
	// A unit that cannot begin never ends, and threads with later units would wait for it for ever, so the
	// phase is cancelled. A unit that fails later does end, and its error comes out in the order of the units.
	if cancel := e.segment.route.phase.options.Cancel; err != nil && cancel != nil {
		cancel(err)
	}
	return err
}

func (e *segmentWriter) Write(b *vector.Batch) error {
	if len(b.Rows) == 0 {
		return nil
	}
	e.batch.Rows, e.batch.Shared = b.Rows, b.Shared
	for i, column := range e.segment.arriving {
		e.batch.Columns[column] = b.Columns[i]
	}
	return e.Writer.Write(&e.batch)
}

// projector hands on batches that have only the listed columns.
type projector struct {
	vector.Writer
	columns []int
	batch   vector.Batch
}

func (p *projector) Write(b *vector.Batch) error { return p.Writer.Write(p.project(b)) }

func (p *projector) project(b *vector.Batch) *vector.Batch {
	p.batch = vector.Batch{Rows: b.Rows, Shared: b.Shared, Columns: p.batch.Columns[:0]}
	for _, column := range p.columns {
		p.batch.Columns = append(p.batch.Columns, b.Columns[column])
	}
	return &p.batch
}

// project returns the listed items.
func project[S ~[]T, T any](all S, indexes []int) S {
	some := make(S, len(indexes))
	for i, index := range indexes {
		some[i] = all[index]
	}
	return some
}

// batchStep is the writer of a step that needs nothing but the current batch.
type batchStep struct {
	vector.Writer
	change func(*vector.Batch) error
}

func (c batchStep) Write(b *vector.Batch) error {
	if err := c.change(b); err != nil || len(b.Rows) == 0 {
		return err
	}
	return c.Writer.Write(b)
}

// writeUnit writes a unit from start to end.
func writeUnit(w vector.Writer, unit vector.Unit, write func() error) error {
	if err := w.Begin(unit); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	return w.End()
}

func columnsOf(keys []views.SortKey) []int {
	columns := make([]int, len(keys))
	for i, key := range keys {
		columns[i] = key.Column
	}
	return columns
}

// ascending makes sort keys of some columns.
func ascending(columns ...int) []views.SortKey {
	keys := make([]views.SortKey, len(columns))
	for i, column := range columns {
		keys[i].Column = column
	}
	return keys
}

// allEmpty returns a vector with no value in any row. It has no room of its own, so nothing may write to it.
func allEmpty(c vector.Column) *vector.Vector {
	v := vector.Borrower(c)
	v.Empty = vector.FirstMask(vector.Size)
	return v
}
