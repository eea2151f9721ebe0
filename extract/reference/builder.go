// Package reference holds reference files in memory, and searches them.
//
// A Builder takes the file's records from any number of threads and makes a
// Table, which is then only read. A search gives hits: a hit is a row of the
// table, counted from 1 in input order, and 0 is "not found".
package reference

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/onepass/onepass/internal/keys"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// Spec describes a table. The batches that fill it have these columns, where the
// spec has them: the keys, date from, date to, range from, range to, the keys
// of the record's parent, its position (always; any int64), and the values.
//
// Bounds are inclusive, and an empty one is open. With a from, a search takes the
// greatest that is not past its value, provided that its to has not passed; with
// a to alone, the least that is not before it. With a range and dates, the date
// chooses among the records whose ranges hold the value. A record with an empty
// key is never found.
type Spec struct {
	Keys               vector.Schema
	DateFrom, DateTo   bool
	Grain              value.Grain // of the dates
	Range              *vector.Column
	RangeFrom, RangeTo bool
	// Duplicates are records with the same key and date, and ranges that overlap.
	Duplicates views.Duplicates
	// Tree is set if records have parents. The table then replaces the first
	// two of the Values by each record's depth and its place in the tree's order.
	Tree   bool
	Values vector.Schema
	// Positions keeps the records' positions for Table.Position.
	Positions bool
	// Memory is the most bytes that loading may take; 0 is no limit.
	Memory int64
}

// maxRows leaves hits, and the nodes of a range table's tree, room in an int32.
const maxRows = 500_000_000

// Builder loads a table. It is a vector.Sink.
type Builder struct {
	spec Spec
	// periods is set if the range of the spec stands for its dates.
	periods bool
	// stored describes the columns that follow the keys, and the rest index it; -1 is none.
	stored                               vector.Schema
	dateFrom, dateTo, rangeFrom, rangeTo int
	parent, position                     int

	memory, rows atomic.Int64
	// text counts the bytes of each stored column's dictionaries.
	text []atomic.Int64

	mutex   sync.Mutex
	writers []*writer
}

// NewBuilder returns a builder with no records.
func NewBuilder(spec Spec) *Builder {
	b := &Builder{spec: spec}
	date := &vector.Column{Type: value.Type{Kind: value.KindDate, Grain: spec.Grain}}
	if b.all() && spec.DateFrom && spec.DateTo && spec.Range == nil {
		// Periods that may overlap are searched as ranges are.
		spec.Range, spec.RangeFrom, spec.RangeTo, spec.DateFrom, spec.DateTo = date, true, true, false, false
		b.spec, b.periods = spec, true
	}
	store := func(present bool, c *vector.Column) int {
		if !present {
			return -1
		}
		b.stored = append(b.stored, *c)
		return len(b.stored) - 1
	}
	b.dateFrom, b.dateTo = store(spec.DateFrom, date), store(spec.DateTo, date)
	b.rangeFrom, b.rangeTo = store(spec.RangeFrom, spec.Range), store(spec.RangeTo, spec.Range)
	b.parent = len(b.stored)
	if spec.Tree {
		b.stored = append(b.stored, spec.Keys...)
	}
	b.position = store(true, &vector.Column{Type: value.Type{Kind: value.KindNumber}})
	b.stored = append(b.stored, spec.Values...)
	b.text = make([]atomic.Int64, len(b.stored))
	return b
}

// piece is a copy of one batch.
type piece struct {
	unit vector.Unit
	keys *keys.List
	// first is the hit of the piece's first row, once all are in.
	first, rows int
	columns     []strip
	writer      *writer
}

type writer struct {
	builder   *Builder
	unit      vector.Unit
	coder     *keys.Coder
	interners []*keys.Interner
	pieces    []*piece
	codes     keys.IDs
}

// Writer returns a writer for one thread.
func (b *Builder) Writer() vector.Writer {
	w := &writer{builder: b, coder: keys.NewCoder(b.spec.Keys), interners: make([]*keys.Interner, len(b.stored))}
	for i, c := range b.stored {
		if c.Spanned() {
			w.interners[i] = keys.NewInterner(c.Type)
		}
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.writers = append(b.writers, w)
	return w
}

func (w *writer) Begin(unit vector.Unit) error {
	w.unit = unit
	return nil
}

func (w *writer) End() error { return nil }

func (w *writer) Write(batch *vector.Batch) error {
	b, rows := w.builder, batch.Rows
	if len(rows) == 0 {
		return nil
	}
	p := &piece{unit: w.unit, keys: w.coder.List(batch.Columns, rows), rows: len(rows), columns: make([]strip, len(b.stored)), writer: w}
	memory := p.keys.Memory() + b.searchMemory()*int64(len(rows))
	for i, v := range batch.Columns[len(b.spec.Keys):][:len(b.stored)] {
		if w.interners[i] == nil {
			p.columns[i] = stripOfNumbers(v, rows)
		} else {
			grown, err := w.intern(i, v, rows)
			if err != nil {
				return err
			}
			memory += grown
			p.columns[i] = stripOfCodes(&w.codes, rows)
		}
		p.columns[i].noteEmpty(v, rows)
		memory += 2 * p.columns[i].memory()
	}
	w.pieces = append(w.pieces, p)
	if b.rows.Add(int64(len(rows))) > maxRows {
		return fmt.Errorf("the reference file has more than %d million records: "+unloaded, maxRows/1_000_000)
	}
	if limit := b.spec.Memory; limit > 0 && b.memory.Add(memory) > limit {
		return fmt.Errorf("the reference file needs more than the %d MB of memory that is left for it: raise --memory, or "+unloaded, (limit+1<<20-1)>>20)
	}
	return nil
}

// unloaded is the advice for a file that is too large to load.
const unloaded = "sort both files on the key and give the lookup `merge: true`; its `where` can leave out records, but only those that no event needs"

// intern sets w.codes for a stored column of text, and returns by how many bytes its dictionary grew.
func (w *writer) intern(column int, v *vector.Vector, rows vector.Rows) (grown int64, err error) {
	b, interner := w.builder, w.interners[column]
	memoryBefore, textBefore := interner.Memory(), interner.Bytes
	interner.Intern(v, rows, &w.codes)
	if b.spec.Memory > 0 {
		interner.KeepTo(max(b.spec.Memory/32, 1<<20))
	}
	if b.text[column].Add(interner.Bytes-textBefore) > maxText {
		return 0, fmt.Errorf("the reference file has more than %d GB of text in one field: "+unloaded, maxText>>30)
	}
	return interner.Memory() - memoryBefore, nil
}

// maxText keeps a dictionary's offsets within 32 bits.
const maxText = 3 << 30

// searchMemory returns about how many bytes a row takes in the search by date and range.
func (b *Builder) searchMemory() int64 {
	switch {
	case b.spec.Range != nil:
		return 160
	case b.dated():
		return 64
	case b.spec.Tree:
		return 32
	case b.all():
		return 8
	}
	return 0
}

func (b *Builder) dated() bool { return b.spec.DateFrom || b.spec.DateTo }

func (b *Builder) all() bool { return b.spec.Duplicates == views.AllDuplicates }

// KeepPositions sets the Spec's Positions, at any time before Finish.
func (b *Builder) KeepPositions() { b.spec.Positions = true }

// Finish makes the table, once every writer has ended its last unit.
func (b *Builder) Finish(ctx context.Context, threads int) (*Table, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	l := b.gather()
	t := &Table{keys: b.spec.Keys, rows: l.rows, periods: b.periods, values: l.columns[b.position+1:]}
	threads = max(threads, 1)
	var joining sync.WaitGroup
	joining.Go(func() {
		l.join(0, b.position, threads)
		if b.spec.Positions {
			l.join(b.position, b.position+1, threads)
		}
		l.join(b.position+1, len(b.stored), threads)
	})
	lists := make([]*keys.List, len(l.pieces))
	for i, p := range l.pieces {
		lists[i] = p.keys
	}
	index, ids := keys.Build(b.spec.Keys, lists, threads)
	joining.Wait()
	t.index, t.positions = index, l.columns[b.position]
	if err := l.arrange(t, ids); err != nil {
		return nil, err
	}
	return t, nil
}
