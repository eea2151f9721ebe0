package format

import (
	"fmt"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// folder combines unsorted rows that have equal keys, for one thread. What it writes are partial
// results: a key comes again from another thread, or after the folder's memory has been full.
type folder struct {
	route *route
	next  vector.Writer
	// keys and columns are places in a batch. The columns include the keys, and go with the aggregates.
	keys, columns []int
	aggregates    []aggregate.Column

	coder  *keys.Coder
	table  *aggregate.Table
	ids    keys.IDs
	groups [vector.Size]int32
	out    vector.Batch
}

// newFolder returns a folder that writes to a step of a leg, which must lead straight to a sort. What it holds at the end of the leg is written then.
func (l *leg) newFolder(t *tally, next vector.Writer, by, columns []int, aggregates []aggregate.Column) *folder {
	r := l.route
	f := &folder{route: r, next: next, keys: by, columns: columns, aggregates: aggregates, coder: keys.NewCoder(project(r.schema, by)), table: aggregate.New(aggregates)}
	f.out.Columns = make([]*vector.Vector, len(r.schema))
	l.atEnd(func() error { return writeUnit(next, t.unit, f.flush) })
	return f
}

// add takes some rows of a batch.
func (f *folder) add(b *vector.Batch, rows vector.Rows) error {
	if len(rows) == 0 {
		return nil
	}
	groups := f.groups[:len(rows)]
	if len(f.keys) > 0 {
		f.coder.Add(project(b.Columns, f.keys), rows, &f.ids)
		for i, row := range rows {
			groups[i] = f.ids[row%vector.Size] - 1
		}
	}
	f.table.Add(rows, groups, f.coder.Len(), project(b.Columns, f.columns))
	if f.coder.Memory()+2*f.table.Memory() > f.route.hold { // arrays that double may hold twice what is in use
		return f.flush()
	}
	return nil
}

// flush writes the groups and forgets them.
func (f *folder) flush() error {
	if f.table.Len() == 0 {
		return nil
	}
	results := f.table.Vectors()
	for first := 0; first < f.table.Len(); first += vector.Size {
		f.out.Rows = vector.FirstRows(min(vector.Size, f.table.Len()-first))
		if err := f.table.Read(results, first, len(f.out.Rows)); err != nil {
			return fmt.Errorf("view %s: %w", f.route.plan.view.Name, err)
		}
		for i, column := range f.columns {
			f.out.Columns[column] = results[i]
		}
		if err := f.next.Write(&f.out); err != nil {
			return err
		}
	}
	f.table.Reset()
	f.coder = keys.NewCoder(project(f.route.schema, f.keys))
	return nil
}
