package format

import (
	"fmt"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// partialAggregator combines unsorted rows that have equal keys in a hash table, for one thread, so that fewer rows
// reach a sort. Its results are partial: another thread may write the same key, and so may this one after its memory
// has filled.
type partialAggregator struct {
	route *route
	next  vector.Writer
	// keys and columns are indexes in a batch. columns includes the keys, and aggregates says how each is combined.
	keys, columns []int
	aggregates    []aggregate.Column

	coder  *keys.Coder
	table  *aggregate.Table
	ids    keys.IDs
	groups [vector.Size]int32
	out    vector.Batch
}

// newPartialAggregator returns an aggregator that writes to next, which must lead straight to a sort. The groups that
// it still holds when the segment ends are written then.
func (l *segment) newPartialAggregator(t *tally, next vector.Writer, by, columns []int, aggregates []aggregate.Column) *partialAggregator {
	r := l.route
	a := &partialAggregator{route: r, next: next, keys: by, columns: columns, aggregates: aggregates, coder: keys.NewCoder(project(r.schema, by)), table: aggregate.New(aggregates)}
	a.out.Columns = make([]*vector.Vector, len(r.schema))
	l.atEnd(func() error { return writeUnit(next, t.unit, a.flush) })
	return a
}

// add takes some rows of a batch.
func (a *partialAggregator) add(b *vector.Batch, rows vector.Rows) error {
	if len(rows) == 0 {
		return nil
	}
	groups := a.groups[:len(rows)]
	if len(a.keys) > 0 {
		a.coder.Add(project(b.Columns, a.keys), rows, &a.ids)
		for i, row := range rows {
			groups[i] = a.ids[row%vector.Size] - 1
		}
	}
	a.table.Add(rows, groups, a.coder.Len(), project(b.Columns, a.columns))
	if a.coder.Memory()+2*a.table.Memory() > a.route.threadMemory { // arrays that double may hold twice what is in use
		return a.flush()
	}
	return nil
}

// flush writes the groups and forgets them.
func (a *partialAggregator) flush() error {
	if a.table.Len() == 0 {
		return nil
	}
	results := a.table.Vectors()
	for first := 0; first < a.table.Len(); first += vector.Size {
		a.out.Rows = vector.FirstRows(min(vector.Size, a.table.Len()-first))
		if err := a.table.Read(results, first, len(a.out.Rows)); err != nil {
			return fmt.Errorf("view %s: %w", a.route.plan.view.Name, err)
		}
		for i, column := range a.columns {
			a.out.Columns[column] = results[i]
		}
		if err := a.next.Write(&a.out); err != nil {
			return err
		}
	}
	a.table.Reset()
	a.coder = keys.NewCoder(project(a.route.schema, a.keys))
	return nil
}
