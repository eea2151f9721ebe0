package reference

import (
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
	"github.com/onepass/onepass/views"
)

// Table is a loaded reference file. Any number of threads may read it.
type Table struct {
	duplicates int64
	keys       vector.Schema
	rows       int
	values     []*column
	positions  *column

	// index gives a key's ID. At most one of chosen, dates and ranges is set, and turns the ID into a hit. If none is,
	// the ID is the hit. chosen has the winning duplicate for each ID.
	index  *keys.Index
	chosen []int32
	dates  *dates
	ranges *ranges
	// periods is set if the ranges are of dates.
	periods bool
	// next has, for each hit, the hit that a Cursor visits next: the next duplicate, or the parent. It is nil with
	// ranges.
	next []int32

	// disk is set, in place of the values and the index, if the table has outgrown its memory.
	disk *disk
}

// Rows returns the number of records in memory, including duplicates that no search finds.
func (t *Table) Rows() int { return t.rows }

// Duplicates counts the records that some search passes over in favour of a duplicate.
func (t *Table) Duplicates() int64 { return t.duplicates }

// Memory returns the bytes that the table holds.
func (t *Table) Memory() int64 {
	if t.disk != nil {
		return 16 * int64(cap(t.disk.pages))
	}
	n := t.index.Memory() + 4*int64(len(t.chosen)+len(t.next))
	for _, c := range t.values {
		n += c.memory()
	}
	if t.positions != nil {
		n += t.positions.memory()
	}
	if t.dates != nil {
		n += t.dates.memory()
	}
	if t.ranges != nil {
		n += t.ranges.memory()
	}
	return n
}

// Column describes the vectors that Gather fills for one of the Spec's Values.
// Text, which is trimmed, and reals have a dictionary; bytes point into the table.
func (t *Table) Column(i int) vector.Column { return t.values[i].described() }

// Position returns the position that a record came with. It needs the Spec's Positions.
func (t *Table) Position(hit int32) int64 { return t.positions.low.at(hit) }

// Gather sets rows of dst to the i-th value of their hits, and leaves its other
// rows alone. Hit 0 gives zero or blanks.
func (t *Table) Gather(i int, dst *vector.Vector, hits *[vector.Size]int32, rows vector.Rows) {
	t.values[i].gather(dst, hits, rows)
}

// Prober searches a table, for one thread.
type Prober struct {
	table *Table
	coder *keys.Coder
	// points keeps what each row searched for, so that a Cursor can list the overlapping ranges. It is nil unless the
	// table has ranges and AllDuplicates.
	points *[vector.Size]point
}

// NewProber returns a prober.
func (t *Table) NewProber() *Prober {
	p := &Prober{table: t, coder: t.index.NewCoder()}
	if t.ranges != nil && t.ranges.duplicates == views.AllDuplicates {
		p.points = new([vector.Size]point)
	}
	return p
}

// Find sets each row's hit, and returns the rows that were found. The vectors must have the kinds, scales and charsets
// of the Spec. asOf is read only if the Spec has dates, and within only if it has a range. A row is not found if its
// key, date or range value is empty.
func (p *Prober) Find(key []*vector.Vector, asOf, within *vector.Vector, rows vector.Rows, hits *[vector.Size]int32) (found vector.Mask) {
	t := p.table
	if t.rows == 0 {
		for _, row := range rows {
			hits[row] = 0
		}
		return found
	}
	if t.periods {
		within = asOf
	}
	p.coder.Find(key, rows, hits)
	for _, v := range key {
		missWhereEmpty(v, rows, hits)
	}
	if t.dates != nil || t.ranges != nil && t.ranges.dated {
		missWhereEmpty(asOf, rows, hits)
	}
	switch {
	case t.ranges != nil:
		missWhereEmpty(within, rows, hits)
		t.ranges.choose(asOf, within, rows, hits, p.points)
	case t.dates != nil:
		t.dates.choose(asOf.Low, rows, hits)
	case t.chosen != nil:
		for _, row := range rows {
			hits[row] = t.chosen[hits[row]]
		}
	}
	found = keys.Found(hits)
	listed := rows.Mask()
	found.Keep(&listed)
	return found
}

func missWhereEmpty(v *vector.Vector, rows vector.Rows, hits *keys.IDs) {
	if !v.Empty.Any() {
		return
	}
	for _, row := range rows {
		if v.Empty.Has(int(row)) {
			hits[row] = 0
		}
	}
}
