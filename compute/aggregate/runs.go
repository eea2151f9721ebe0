package aggregate

import (
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Runs aggregates a sorted stream, whose groups are runs of rows. The batches
// that it returns are sorted batches in their turn, valid until its next call:
// each row's Shared is that of its group's first row.
type Runs struct {
	table  *Table
	depth  int
	groups [vector.Size]int32
	// shared holds the results' Shared from index 1, with a spare place at either end for loops without branches.
	shared  [vector.Size + 2]uint8
	open    uint8 // the Shared of the group that is still open
	results vector.Batch
	inner   inner
}

// NewRuns returns a Runs whose groups are the rows that share their first depth
// sort keys. With a depth of 0, all the rows up to Close are one group.
func NewRuns(columns []Column, depth int) *Runs {
	r := &Runs{table: New(columns), depth: depth}
	r.results = vector.Batch{Columns: r.table.Vectors(), Shared: (*[vector.Size]uint8)(r.shared[1:])}
	return r
}

// Add takes a batch with a vector for each column, and returns the groups that
// it ends: one before each row whose Shared is less than the depth, unless that
// row is the first since Close. Shared is indexed by row, and not read at depth 0.
func (r *Runs) Add(b *vector.Batch) (*vector.Batch, error) {
	if len(b.Rows) == 0 {
		return r.read(0)
	}
	if done, err := r.addDense(b); done {
		return &r.results, err
	}
	groups, total := r.groups[:len(b.Rows)], 1
	if r.depth > 0 {
		total = r.number(groups, b)
	}
	r.table.Add(b.Rows, groups, total, b.Columns)
	results, err := r.read(total - 1)
	if total > 1 {
		r.table.keepLast()
	}
	return results, err
}

// number gives each row its group, and returns how many groups there are.
func (r *Runs) number(groups []int32, b *vector.Batch) (total int) {
	rows, depth := b.Rows, r.depth
	if r.table.groups == 0 {
		r.open, groups[0] = b.Shared[rows[0]], 0
		rows, groups = rows[1:], groups[1:]
	}
	// Group g's Shared goes to shared[g+1]. A row that opens no group writes one
	// place further on, which spares a branch that could not be predicted.
	r.shared[1] = r.open
	last := 0
	for i, row := range rows {
		shared := b.Shared[row%vector.Size]
		r.shared[last+2] = shared
		last += int(uint32(int(shared)-depth) >> 31)
		groups[i] = int32(last)
	}
	r.open = r.shared[last+1]
	return last + 1
}

// Close ends the group that is open and returns it, or no rows if there is none.
// The Runs can then take another stream.
func (r *Runs) Close() (*vector.Batch, error) {
	r.shared[1] = r.open
	results, err := r.read(r.table.groups)
	r.table.Reset()
	return results, err
}

// None returns the one row that no rows at all come to: 0 for a Count, and otherwise empty.
func (r *Runs) None() *vector.Batch {
	none := &vector.Batch{Rows: vector.FirstRows(1), Columns: r.table.Vectors(), Shared: new([vector.Size]uint8)}
	for i, v := range none.Columns {
		if r.table.columns[i].Func != views.Count {
			v.Empty.Set(0)
		}
	}
	return none
}

func (r *Runs) read(n int) (*vector.Batch, error) {
	r.results.Rows = vector.FirstRows(n)
	return &r.results, r.table.Read(r.results.Columns, 0, n)
}
