// Package summary combines a view's rows that have equal keys while the extract
// phase runs, so that few rows reach the sort.
//
// Each thread has a Set, with a Table for each view and a Site for each place in
// the logic table that writes the view. What comes out is partial results: a key
// may be written more than once, and the format phase combines those rows as it
// would the records. Unless a table is large or keeps first or last values, it
// writes nothing before Finish, and then the same rows for any number of threads.
package summary

import (
	"slices"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Set is one thread's tables.
type Set struct {
	limit, used int64
	// merging is set where rows are partial results, which seldom repeat.
	merging bool

	tables []*Table
	parts  map[partName]*part
	// results serve whichever table is being flushed.
	results map[resultName]*vector.Vector

	queued  []*Site
	needed  []*part
	lister  vector.Lister
	scratch scratch
}

// NewSet returns a set whose tables together keep to about so many bytes.
func NewSet(memory int64) *Set {
	return &Set{limit: memory, parts: map[partName]*part{}, results: map[resultName]*vector.Vector{}}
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

// Table is one view's groups.
type Table struct {
	set     *Set
	view    *views.View
	schema  vector.Schema
	writer  vector.Writer
	columns []aggregate.Column
	// ordered is set if the order of the rows counts: the view has a First or a Last.
	ordered bool
	keys    []int
	sites   []*Site
}

// Table adds a table that writes to w. Every set must get the same views in the same order.
func (s *Set) Table(view *views.View, schema vector.Schema, w vector.Writer) *Table {
	t := &Table{set: s, view: view, schema: schema, writer: w}
	for i, index := range view.Extracted() {
		c := aggregate.Column{Column: schema[i], Func: view.Columns[index].Aggregate, Name: view.Columns[index].Name}
		// Rows with different values are kept apart where those values are still needed.
		if c.Func == views.Values || slices.ContainsFunc(view.Keys, func(k views.SortKey) bool { return k.Column == index }) {
			c.Func = aggregate.Key
			t.keys = append(t.keys, i)
		}
		t.ordered = t.ordered || c.Func == views.First || c.Func == views.Last
		t.columns = append(t.columns, c)
	}
	s.tables = append(s.tables, t)
	return t
}

// Commit adds the rows that sites have selected since the last call.
func (s *Set) Commit() error {
	for _, p := range s.needed {
		p.code(s.lister.Rows(&p.rows))
		p.rows = vector.Mask{}
		s.account(&p.memory, p.size())
	}
	queued := s.queued
	s.needed, s.queued = s.needed[:0], s.queued[:0]
	for _, site := range queued {
		rows := s.lister.Rows(&site.rows)
		if site.Witness != nil {
			site.Witness(&site.rows, rows)
		}
		site.rows = vector.Mask{}
		if err := site.take(rows); err != nil {
			return err
		}
	}
	// The codes must last until every site has taken its rows.
	for _, site := range queued {
		if err := site.keepLatest(); err != nil {
			return err
		}
	}
	if s.used > s.limit {
		return s.makeRoom()
	}
	return nil
}

// account notes that one holder of memory now takes so many bytes.
func (s *Set) account(holder *int64, now int64) {
	s.used += now - *holder
	*holder = now
}

// makeRoom empties the largest holders of memory, until a quarter of it is free.
func (s *Set) makeRoom() error {
	for s.used > s.limit-s.limit/4 {
		var most int64
		var largest interface{ evict() error }
		for _, t := range s.tables {
			for _, site := range t.sites {
				if site.memory > most {
					most, largest = site.memory, site
				}
				for _, p := range site.parts {
					if p.memory > most {
						most, largest = p.memory, p
					}
				}
			}
		}
		if largest == nil {
			break
		}
		if err := largest.evict(); err != nil {
			return err
		}
	}
	return nil
}

// EndUnit writes the groups whose place in the stream counts. Call it before the writers' End.
func (s *Set) EndUnit() error {
	for _, t := range s.tables {
		if !t.ordered {
			continue
		}
		for _, site := range t.sites {
			if err := site.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}
