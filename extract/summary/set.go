// Package summary combines a view's rows that have equal keys while the extract
// phase runs, so that few rows reach the sort.
//
//  1. NewSets gives each thread a Set, with a Table for each view. The thread binds an Input
//     to each place in the logic table that writes the view.
//  2. For each batch, the thread selects rows at its inputs, and calls Commit.
//  3. Commit takes the rows to the banks (bank.go) that hold the views' groups. With few views, each thread
//     has one bank to itself. With many, the views are dealt out among banks that the threads take turns at.
//  4. In a bank, each key is turned into small codes once (part.go), an index numbers the
//     groups by those codes (index.go), and the rows are added to their groups (groups.go).
//  5. Finish (finish.go) adds up the copies of each view's groups, and writes them.
//
// What comes out is partial results: a key may be written more than once, and the format phase
// combines those rows as it would the records. Unless a view has many groups or keeps first or last
// values, nothing is written before Finish, and then the same rows for any number of threads.
package summary

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// View is a view to summarise, with the schema of its rows.
type View struct {
	view    *views.View
	schema  vector.Schema
	columns []aggregate.Column
	keys    []int
	// ordered is set if the order of the rows counts: the view has a First or a Last.
	ordered bool
}

// NewView works out which of a view's columns tell its groups apart.
func NewView(view *views.View, schema vector.Schema) *View {
	v := &View{view: view, schema: schema}
	for i, index := range view.Extracted() {
		c := aggregate.Column{Column: schema[i], Func: view.Columns[index].Aggregate, Name: view.Columns[index].Name}
		// Rows with different values are kept apart where those values are still needed.
		if c.Func == views.Values || slices.ContainsFunc(view.Keys, func(k views.SortKey) bool { return k.Column == index }) {
			c.Func = aggregate.Key
			v.keys = append(v.keys, i)
		}
		v.ordered = v.ordered || c.Func == views.First || c.Func == views.Last
		v.columns = append(v.columns, c)
	}
	return v
}

// Set is one thread's way to the groups of all the views.
type Set struct {
	thread int
	views  []*View
	tables map[*View]*Table
	// ordered are the tables whose views are.
	ordered []*Table
	// waiting are the queues that have rows for the next Commit.
	waiting []*queue

	// source is what the thread is binding, and keys numbers the vectors that its inputs have as keys.
	source any
	keys   map[*vector.Vector]int
	// results serve whichever groups are being written.
	results map[resultName]*vector.Vector
	scratch scratch
}

// queue is a thread's inputs that have selected rows for one bank.
type queue struct {
	bank   *bank
	inputs []*Input
}

// Table is one thread's way to the groups of one view.
type Table struct {
	*View
	set    *Set
	queue  *queue
	writer vector.Writer
}

// NewSets returns a set for each thread. All their groups together keep to about so many bytes.
func NewSets(list []*View, threads int, memory int64) []*Set {
	bankOf := dealBanks(list, threads, memory)
	sets := make([]*Set, threads)
	for thread := range sets {
		s := &Set{thread: thread, views: list, tables: make(map[*View]*Table, len(list)), keys: map[*vector.Vector]int{}, results: map[resultName]*vector.Vector{}}
		queues := map[*bank]*queue{}
		for i, v := range list {
			b := bankOf(i, thread)
			if queues[b] == nil {
				queues[b] = &queue{bank: b}
			}
			s.tables[v] = &Table{View: v, set: s, queue: queues[b]}
			if v.ordered {
				s.ordered = append(s.ordered, s.tables[v])
			}
		}
		sets[thread] = s
	}
	return sets
}

// Open returns the table of a view, and gives it the thread's writer. Every view must be opened before the first Commit.
func (s *Set) Open(v *View, w vector.Writer) *Table {
	t := s.tables[v]
	t.writer = w
	return t
}

// BeginSource says that the inputs to be bound next read another source, which any comparable value may stand for.
// Threads that bind the same inputs of a source in the same order then use the same groups.
func (s *Set) BeginSource(source any) {
	s.source = source
	clear(s.keys)
}

// Input takes a view's rows from one set of vectors.
type Input struct {
	// Witness, if set, is shown the rows of each Commit before they are summed.
	Witness func(vector.Rows)

	table   *Table
	columns []*vector.Vector
	keys    []keyName
	// rows are those selected for the next Commit, and passes says whether they go straight to the writer.
	rows   vector.Mask
	passes bool
	// groups is nil until the first Commit.
	groups *groups
}

// keyName is the same for one key vector on every thread, and differs for any two vectors of one thread.
type keyName struct {
	source any
	number int
}

// Bind adds an input. It takes a vector for each column of the view's schema, and
// reads them at each Commit. Keys that are the same vector are coded only once for each bank. In
// any one unit, a view with First or Last must use only one input.
func (t *Table) Bind(columns []*vector.Vector) *Input {
	input, s := &Input{table: t, columns: columns}, t.set
	for _, i := range t.keys {
		if _, known := s.keys[columns[i]]; !known {
			s.keys[columns[i]] = len(s.keys)
		}
		input.keys = append(input.keys, keyName{s.source, s.keys[columns[i]]})
	}
	return input
}

// Select queues rows for the set's next Commit.
func (s *Input) Select(rows *vector.Mask) {
	if !rows.Any() {
		return
	}
	if !s.rows.Any() {
		set, q := s.table.set, s.table.queue
		if len(q.inputs) == 0 {
			set.waiting = append(set.waiting, q)
		}
		q.inputs = append(q.inputs, s)
	}
	s.rows.Add(rows)
}

// Commit adds the rows that inputs have selected since the last call.
func (s *Set) Commit() error {
	for len(s.waiting) > 0 {
		q := s.lockNext()
		evicted := q.bank.add(q.inputs, &s.scratch)
		// A writer may wait for another thread's unit to end, and that thread may need this bank.
		q.bank.mu.Unlock()
		if err := s.write(q.inputs, evicted); err != nil {
			return err
		}
		q.inputs = q.inputs[:0]
	}
	return nil
}

// lockNext locks the bank of a waiting queue, a free one if it can, and takes that queue off the list.
func (s *Set) lockNext() *queue {
	i := slices.IndexFunc(s.waiting, func(q *queue) bool { return q.bank.mu.TryLock() })
	if i < 0 {
		i = s.thread % len(s.waiting)
		s.waiting[i].bank.mu.Lock()
	}
	q := s.waiting[i]
	s.waiting = slices.Delete(s.waiting, i, i+1)
	return q
}

// write hands the writers what a bank did not keep: the rows that it let pass, and the groups that it evicted.
func (s *Set) write(inputs []*Input, evicted []eviction) error {
	for _, input := range inputs {
		if input.passes {
			if err := input.table.writer.Write(&vector.Batch{Rows: s.scratch.lister.Rows(&input.rows), Columns: input.columns}); err != nil {
				return err
			}
		}
		input.rows = vector.Mask{}
	}
	for _, e := range evicted {
		if err := s.drain(e.view, e.totals, s.tables[e.view].writer.Write); err != nil {
			return err
		}
	}
	return nil
}

// EndUnit writes the groups whose place in the stream counts. Call it before the writers' End.
func (s *Set) EndUnit() error {
	for _, t := range s.ordered {
		for _, g := range t.queue.bank.groups[t.View] { // No other thread has this bank.
			if g.totals.Len() == 0 {
				continue
			}
			if err := s.drain(t.View, g.totals, t.writer.Write); err != nil {
				return err
			}
			g.totals.Reset()
			g.restart()
		}
	}
	return nil
}

// drain hands over some groups' results, a batch at a time.
func (s *Set) drain(v *View, totals *aggregate.Table, write func(*vector.Batch) error) error {
	batch := &vector.Batch{Columns: s.resultsFor(v.schema)}
	for first := 0; first < totals.Len(); first += vector.Size {
		batch.Rows = vector.FirstRows(min(vector.Size, totals.Len()-first))
		if err := totals.Read(batch.Columns, first, len(batch.Rows)); err != nil {
			return fmt.Errorf("view %s: %w", v.view.Name, err)
		}
		if err := write(batch); err != nil {
			return err
		}
	}
	return nil
}

// resultName tells apart the columns that cannot share a vector.
type resultName struct {
	place      int
	spanned    bool
	dictionary *vector.Dictionary
}

func (s *Set) resultsFor(schema vector.Schema) []*vector.Vector {
	vectors := make([]*vector.Vector, len(schema))
	for i, c := range schema {
		name := resultName{i, c.Spanned(), c.Dictionary}
		if s.results[name] == nil {
			s.results[name] = vector.New(c)
		}
		vectors[i] = s.results[name]
	}
	return vectors
}
