package summary

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// Site takes a view's rows from one set of vectors.
type Site struct {
	// Witness, if set, is shown the rows of each Commit before they are summed, as a set and as a list.
	Witness func(*vector.Mask, vector.Rows)

	table *Table
	// batch holds the bound vectors, and rows those selected for the next Commit.
	batch  vector.Batch
	rows   vector.Mask
	parts  []*part
	index  index
	totals *aggregate.Table
	memory int64

	// taken counts the rows in totals, and review is how they stood when last looked at.
	taken  int64
	review struct{ taken, groups int64 }
	// returned counts the rows since the review whose group was not among the latest.
	returned int64
	// patience is how many groups it takes to give up on keys that hardly repeat.
	patience int64
	// passing counts down the rows that go straight to the writer.
	passing int64
	// clustered counts down the rows for which only the latest groups are kept.
	clustered  int64
	overflowed bool
}

// Past the cache, a row that opens a group costs more than it would to sort.
const (
	firstPatience = 1 << 17
	// valuesPatience is for a view that keeps values apart, for a median or a distinct count. Those seldom repeat unless they are few.
	valuesPatience = 1 << 14
	// rest is how many rows are passed on for each that was tried in vain.
	rest = 64
	// latest is how many groups are kept while keys are clustered: while a key's rows come close
	// together and never again, as a journal's lines do. So few stay in the cache.
	latest = 1 << 14
)

// Bind adds a site. It takes a vector for each column of the table's schema, and
// reads them at each Commit. Keys that are the same vector are coded only once. In
// any one unit, a view with First or Last must use only one site.
func (t *Table) Bind(columns []*vector.Vector) *Site {
	s := &Site{table: t, batch: vector.Batch{Columns: columns}, totals: aggregate.New(t.columns), patience: firstPatience}
	if len(t.keys) > len(t.view.Keys) {
		s.patience = valuesPatience
	}
	for _, i := range t.keys {
		s.parts = append(s.parts, t.set.part(t.schema[i], columns[i], s))
	}
	s.index = newIndex(s.parts)
	t.sites = append(t.sites, s)
	return s
}

// Select queues rows for the set's next Commit.
func (s *Site) Select(rows *vector.Mask) {
	if !rows.Any() {
		return
	}
	set := s.table.set
	if !s.rows.Any() {
		set.queued = append(set.queued, s)
	}
	s.rows.Add(rows)
	if s.passing > 0 {
		return
	}
	for _, p := range s.parts {
		if !p.rows.Any() {
			set.needed = append(set.needed, p)
		}
		p.rows.Add(rows)
	}
}

// take sums rows into their groups, or passes them on while that is not worth it.
func (s *Site) take(rows vector.Rows) error {
	if s.passing > 0 {
		s.passing -= int64(len(rows))
		s.batch.Rows = rows
		return s.table.writer.Write(&s.batch)
	}
	set, before := s.table.set, s.totals.Len()
	groups := s.index.number(rows, &set.scratch)
	s.totals.Add(rows, groups, s.index.groups, s.batch.Columns)
	s.taken += int64(len(rows))
	// Arrays that double may hold twice what is in use.
	set.account(&s.memory, 2*s.totals.Memory()+s.index.memory())
	if s.clustered > 0 {
		s.clustered -= int64(len(rows))
		return nil
	}
	if set.merging {
		return nil
	}
	if 2*int64(before) >= s.patience {
		s.returned += countBelow(groups, int32(before-latest/2))
	}
	if s.totals.Len() > before {
		return s.reviewKeys()
	}
	return nil
}

func countBelow(groups []int32, limit int32) (n int64) {
	for _, g := range groups {
		n += raw.One[int64](g < limit)
	}
	return n
}

// reviewKeys gives up a large table if a good part of the rows since it was last
// looked at have still opened groups, or if a small table would have done as well.
func (s *Site) reviewKeys() error {
	groups := int64(s.totals.Len())
	if groups < s.review.groups+s.patience/8 {
		return nil
	}
	opened, taken, returned := groups-s.review.groups, s.taken-s.review.taken, s.returned
	s.review.groups, s.review.taken, s.returned = groups, s.taken, 0
	switch {
	case groups < s.patience:
	case 5*opened > 2*taken:
		s.passing, s.patience = rest*s.taken, 4*s.patience
		return s.evict()
	case 4*returned < opened:
		s.clustered = rest * s.taken
	}
	return nil
}

// keepLatest writes the groups of clustered keys once there are enough, and
// forgets those keys' codes unless another site still gains by them.
func (s *Site) keepLatest() error {
	if s.clustered <= 0 || s.totals.Len() < latest {
		return nil
	}
	for _, p := range s.parts {
		keepsAll := func(other *Site) bool { return other.clustered <= 0 && other.passing <= 0 }
		if p.coder != nil && p.coder.Len() >= latest && !slices.ContainsFunc(p.sites, keepsAll) {
			if err := p.evict(); err != nil {
				return err
			}
		}
	}
	return s.evict()
}

// evict writes the groups and gives up their memory.
func (s *Site) evict() error {
	if s.passing <= 0 && s.taken < 2*int64(s.totals.Len()) {
		s.passing = rest * s.taken
	}
	s.overflowed = true
	err := s.flush()
	s.totals = aggregate.New(s.table.columns)
	return err
}

// flush writes the groups and forgets them.
func (s *Site) flush() error {
	if s.totals.Len() == 0 {
		return nil
	}
	t := s.table
	err := s.drain(t.set.resultsFor(t.schema), t.writer.Write)
	s.totals.Reset()
	s.index, s.taken, s.review.taken, s.review.groups = newIndex(s.parts), 0, 0, 0
	t.set.account(&s.memory, 0)
	return err
}

// drain hands over the groups a batch at a time, in results.
func (s *Site) drain(results []*vector.Vector, write func(*vector.Batch) error) error {
	batch := &vector.Batch{Columns: results}
	for first := 0; first < s.totals.Len(); first += vector.Size {
		batch.Rows = vector.FirstRows(min(vector.Size, s.totals.Len()-first))
		if err := s.totals.Read(results, first, len(batch.Rows)); err != nil {
			return fmt.Errorf("view %s: %w", s.table.view.Name, err)
		}
		if err := write(batch); err != nil {
			return err
		}
	}
	return nil
}
