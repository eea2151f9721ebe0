package reference

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/vector/keys"
)

// load is the working state of Finish: a builder's records in input order, while they are made into a table.
type load struct {
	*Builder
	writers []*writer
	pieces  []*piece
	rows    int
	columns []*column
	keys    *keys.Built
	// duplicates counts the records that the spec's Duplicates passes over.
	duplicates int64
	// Under AllDuplicates, next chains the records that have the same key and date. last has the tail of each chain,
	// indexed by its head.
	next, last []int32
}

// newLoad takes the pieces from the builder, so that they are freed with the load, and numbers their records in input
// order.
func (b *Builder) newLoad() *load {
	l := &load{Builder: b, writers: b.writers, columns: make([]*column, len(b.stored))}
	b.writers = nil
	slices.SortStableFunc(l.writers, func(x, y *writer) int { return cmp.Compare(len(y.pieces), len(x.pieces)) })
	for _, w := range l.writers {
		l.pieces = append(l.pieces, w.pieces...)
		w.pieces = nil
	}
	slices.SortStableFunc(l.pieces, func(x, y *piece) int { return cmp.Compare(x.unit, y.unit) })
	for _, p := range l.pieces {
		p.first = l.rows + 1
		l.rows += p.rows
	}
	return l
}

// piece returns the piece that holds a hit, and the hit's place in it.
func (l *load) piece(hit int32) (*piece, int) {
	i, _ := slices.BinarySearchFunc(l.pieces, int(hit)+1, func(p *piece, next int) int { return cmp.Compare(p.first, next) })
	return l.pieces[i-1], int(hit) - l.pieces[i-1].first
}

// buildSearch builds what turns a key's ID into a hit, applies the rule for duplicates, and links a tree.
func (l *load) buildSearch(t *Table) error {
	c := noConflict
	if l.all() && l.spec.Range == nil {
		l.next, l.last = make([]int32, l.rows+1), make([]int32, l.rows+1)
	}
	switch groups := t.index.Len(); {
	case l.rows == 0:
	case l.spec.Range != nil:
		t.ranges = l.newRanges(l.keys.IDs(), groups, &c)
	case l.dated():
		t.dates = l.newDates(l.keys.IDs(), groups, &c)
	case groups < l.rows:
		t.chosen = make([]int32, groups+1)
		for row, id := range l.keys.IDs() {
			t.chosen[id] = l.prefer(t.chosen[id], int32(row+1), &c)
		}
	}
	t.duplicates, t.next = l.duplicates, l.next
	if err := l.refuse(c); err != nil || !l.spec.Tree {
		return err
	}
	return l.buildTree(t)
}
