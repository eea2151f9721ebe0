package format

import (
	"context"
	"slices"
	"sync"

	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// route is the way that a view's rows take from the Formatter to its outputs: a list of steps.
//
// Most steps pass each batch straight on. A sort or a store must have all the rows before it
// gives any, so it ends one leg of the route and starts the next. The first leg runs as rows
// are written to the route, and finish runs the others in turn, each on all threads.
//
// On every leg a batch has a place for each column of the schema: the view's own, and then
// any that the steps need for themselves. Only those that are known so far have a vector.
type route struct {
	*Formatter
	schema vector.Schema
	known  []int
	legs   []*leg
}

// step makes one thread's writer, which does something to each batch and hands it to the next.
// A step may change the batch's Rows, Columns and Shared, but not what they point to.
type step func(t *tally, next vector.Writer) vector.Writer

// leg is the vector.Sink of some steps that run together.
type leg struct {
	route *route
	// arriving has the place of each column of the batches that are written to the leg.
	arriving []int
	steps    []step
	end      func(*tally) vector.Writer
	// feed writes the rows of a leg that is not the first.
	feed func(to vector.Sink) error
	// preparations are run before that.
	preparations []func() error

	mu sync.Mutex
	// units is one more than the highest begun, and endings are run once all have ended.
	units   vector.Unit
	endings []func() error
}

// newRoute starts a route whose batches arrive with the listed columns.
func (f *Formatter) newRoute(arriving []int) *route {
	r := &route{Formatter: f, schema: slices.Clone(f.plan.schema), known: slices.Clone(arriving)}
	r.legs = []*leg{{route: r, arriving: arriving}}
	return r
}

func (r *route) lastLeg() *leg { return r.legs[len(r.legs)-1] }

// then adds a step, which gives values to some more columns.
func (r *route) then(s step, gives ...int) {
	r.lastLeg().steps = append(r.lastLeg().steps, s)
	r.known = append(r.known, gives...)
}

// addColumn makes a place for a column that the view itself does not have.
func (r *route) addColumn(c vector.Column) int {
	r.schema = append(r.schema, c)
	return len(r.schema) - 1
}

// forget spares later sorts and stores some columns.
func (r *route) forget(columns ...int) {
	r.known = slices.DeleteFunc(slices.Clone(r.known), func(column int) bool { return slices.Contains(columns, column) })
}

// endIn ends the last leg in a sink, which takes the listed columns.
func (r *route) endIn(sink vector.Sink, columns []int) {
	r.lastLeg().end = func(*tally) vector.Writer { return &projector{Writer: sink.Writer(), columns: columns} }
}

// resume starts another leg, whose rows have the known columns.
func (r *route) resume(feed func(to vector.Sink) error) {
	r.legs = append(r.legs, &leg{route: r, arriving: slices.Clone(r.known), feed: feed})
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

// finish runs all that is left, once every unit of the first leg has ended.
func (r *route) finish() error {
	for _, l := range r.legs {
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
		for i := 0; i < len(l.endings); i++ { // one may add another
			if err := l.endings[i](); err != nil {
				return err
			}
		}
	}
	return nil
}

// waitFor has some other routes finished before a leg that is not the first starts.
func (l *leg) waitFor(routes ...*route) {
	for _, r := range routes {
		l.preparations = append(l.preparations, r.finish)
	}
}

// atEnd has something done once all the leg's units have ended.
func (l *leg) atEnd(do func() error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endings = append(l.endings, do)
}

// Writer returns a writer for one thread.
func (l *leg) Writer() vector.Writer { return l.writerFrom(0) }

// writerFrom returns a writer that leaves out the first so many steps.
func (l *leg) writerFrom(first int) vector.Writer {
	t := l.route.newTally()
	return &entrance{Writer: l.chain(t, first), leg: l, tally: t, batch: vector.Batch{Columns: make([]*vector.Vector, len(l.route.schema))}}
}

// chain is like writerFrom, for batches whose columns are in their places already.
func (l *leg) chain(t *tally, first int) vector.Writer {
	w := l.end(t)
	for _, s := range slices.Backward(l.steps[first:]) {
		w = s(t, w)
	}
	return w
}

// entrance is the first writer of a leg. It puts each column in its place.
type entrance struct {
	vector.Writer
	leg   *leg
	tally *tally
	batch vector.Batch
}

func (e *entrance) Begin(unit vector.Unit) error {
	e.tally.unit = unit
	e.leg.mu.Lock()
	e.leg.units = max(e.leg.units, unit+1)
	e.leg.mu.Unlock()
	err := e.Writer.Begin(unit)
	// A unit that cannot begin will never end, and threads with later ones would wait for it. A unit that
	// fails after its start does end, and its error is left to come out in order.
	if cancel := e.leg.route.phase.options.Cancel; err != nil && cancel != nil {
		cancel(err)
	}
	return err
}

func (e *entrance) Write(b *vector.Batch) error {
	if len(b.Rows) == 0 {
		return nil
	}
	e.batch.Rows, e.batch.Shared = b.Rows, b.Shared
	for i, column := range e.leg.arriving {
		e.batch.Columns[column] = b.Columns[i]
	}
	return e.Writer.Write(&e.batch)
}

// projector hands on only some columns, side by side.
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

// changer is the writer of a step that needs nothing but the batch in hand.
type changer struct {
	vector.Writer
	change func(*vector.Batch) error
}

func (c changer) Write(b *vector.Batch) error {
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

// allEmpty returns a vector with no value in any row.
func allEmpty(c vector.Column) *vector.Vector {
	v := vector.New(c)
	v.Empty = vector.FirstMask(vector.Size)
	return v
}
