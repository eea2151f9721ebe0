// Package reference holds reference files in memory, and searches them.
//
// A Builder takes the file's records from any number of threads and makes a
// Table, which is then only read. A search gives hits: a hit is a row of the
// table, counted from 1 in input order, and 0 is "not found".
//
// A table that outgrows its memory goes to disk instead (overflow.go), and is then
// searched through a small Table of just the records that have a batch's keys (disk.go).
package reference

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/onepass/onepass/internal/offheap"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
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
	// Overflow, if set, lets a table with keys go to disk. Its own limit then holds in place of that.
	Overflow *Overflow
}

// maxRows leaves hits, and the nodes of a range table's tree, room in an int32.
const maxRows = 500_000_000

// Builder loads a table. It is a vector.Sink.
type Builder struct {
	spec Spec
	// transient is set if the table serves one batch, so that looking for repeated texts would not pay.
	transient bool
	// given is the spec as it came, and spec has its periods as ranges.
	given Spec
	// periods is set if the range of the spec stands for its dates.
	periods bool
	// stored describes the columns that follow the keys, and the rest index it; -1 is none.
	stored                               vector.Schema
	dateFrom, dateTo, rangeFrom, rangeTo int
	parent, position                     int

	memory, rows atomic.Int64
	// text counts the bytes of each stored column's dictionaries.
	text        []atomic.Int64
	tooMuchText atomic.Bool
	// overflowed is set once the records are to go to disk, through the sorter.
	overflowed atomic.Bool
	sorter     Sorter
	// sortUnits counts the writers that have a part in that, and sorted their records.
	sortUnits vector.Unit
	sorted    atomic.Int64

	mutex   sync.Mutex
	writers []*writer
}

// NewBuilder returns a builder with no records.
func NewBuilder(spec Spec) *Builder {
	b := &Builder{spec: spec, given: spec}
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
	// mark is where the strips end in the writer's arena.
	mark offheap.Mark
}

type writer struct {
	builder   *Builder
	unit      vector.Unit
	coder     *keys.Coder
	interners []*keys.Interner
	pieces    []*piece
	codes     keys.IDs
	// keys and values hold the pieces' data.
	keys, values *offheap.Arena
	// sorting is set once the writer has a part in an overflow.
	sorting *sorting
}

// Writer returns a writer for one thread.
func (b *Builder) Writer() vector.Writer {
	w := &writer{builder: b, keys: new(offheap.Arena), values: new(offheap.Arena), coder: keys.NewCoder(b.spec.Keys), interners: make([]*keys.Interner, len(b.stored))}
	for i, c := range b.stored {
		if c.Spanned() {
			w.interners[i] = keys.NewInterner(c.Type)
			if b.transient {
				w.interners[i].KeepTo(0)
			}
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
	b := w.builder
	if len(batch.Rows) == 0 {
		return nil
	}
	if !b.overflowed.Load() {
		return b.makeRoom(w.keep(batch))
	}
	if err := w.handOver(); err != nil {
		return err
	}
	return w.sort(batch)
}

// keep copies a batch into a piece, and returns what that is going to take in the table.
func (w *writer) keep(batch *vector.Batch) (memory int64) {
	b, rows := w.builder, batch.Rows
	p := &piece{unit: w.unit, keys: w.coder.List(batch.Columns, rows, w.keys), rows: len(rows), columns: make([]strip, len(b.stored)), writer: w}
	memory = p.keys.Memory() + b.searchMemory()*int64(len(rows))
	for i, v := range batch.Columns[len(b.spec.Keys):][:len(b.stored)] {
		s := &p.columns[i]
		switch interner := w.interners[i]; {
		case i == b.position:
			*s = stripOfNumbers(v, rows, nil) // Messages need it until the end.
			memory += int64(4*len(s.small) + 8*len(s.low))
			if !b.spec.Positions {
				continue
			}
		case interner == nil:
			*s = stripOfNumbers(v, rows, w.values)
		case interner.SeeksRepeats():
			memory += w.intern(i, v, rows)
			*s = stripOfCodes(&w.codes, rows, w.values)
		default:
			*s = stripOfText(v, rows, interner, w.values)
			b.noteText(i, int64(len(s.text)))
		}
		s.noteEmpty(v, rows)
		memory += s.memory(len(rows))
	}
	p.mark, w.pieces = w.values.Mark(), append(w.pieces, p)
	b.rows.Add(int64(len(rows)))
	return memory
}

// makeRoom counts some more memory. If the table has outgrown its limits, it goes to disk from here on, or else is refused.
func (b *Builder) makeRoom(more int64) error {
	memory := b.memory.Add(more)
	tooMany, tooLong := b.rows.Load() > maxRows, b.tooMuchText.Load()
	switch limit := b.limit(); {
	case !tooMany && !tooLong && (limit <= 0 || memory <= limit):
	case b.canOverflow():
		b.overflowed.Store(true)
	case tooMany:
		return fmt.Errorf("the reference file has more than %d million records: "+unloaded, maxRows/1_000_000)
	case tooLong:
		return fmt.Errorf("the reference file has more than %d GB of text in one field: "+unloaded, maxText>>30)
	default:
		return fmt.Errorf("the reference records need more than the %d MB of memory that is left for them: raise --memory, or "+unloaded, (limit+1<<20-1)>>20)
	}
	return nil
}

// unloaded is the advice for a table that is too large to load, and cannot go to disk.
const unloaded = "give the lookup a key that tells more of them apart, or leave out the records that no event needs; a tree must fit whole"

// canOverflow reports whether the table can go to disk, where it is searched by its keys alone.
func (b *Builder) canOverflow() bool {
	return b.spec.Overflow != nil && len(b.spec.Keys) > 0 && !b.spec.Tree
}

// limit is the most memory for the table.
func (b *Builder) limit() int64 {
	if b.canOverflow() {
		return b.spec.Overflow.Memory
	}
	return b.spec.Memory
}

// intern sets w.codes for a stored column of text, and returns by how many bytes its dictionary grew.
func (w *writer) intern(column int, v *vector.Vector, rows vector.Rows) (grown int64) {
	b, interner := w.builder, w.interners[column]
	memoryBefore, textBefore := interner.Memory(), interner.Bytes
	interner.Intern(v, rows, &w.codes)
	if limit := b.limit(); limit > 0 {
		interner.KeepTo(max(limit/32, 1<<20))
	}
	b.noteText(column, interner.Bytes-textBefore)
	// Joining the writers' dictionaries copies them.
	return interner.Memory() - memoryBefore + interner.Bytes - textBefore
}

func (b *Builder) noteText(column int, bytes int64) {
	if b.text[column].Add(bytes) > maxText {
		b.tooMuchText.Store(true)
	}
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
	if b.overflowed.Load() {
		return b.finishOnDisk(ctx)
	}
	return b.finishInMemory(threads)
}

func (b *Builder) finishInMemory(threads int) (*Table, error) {
	l := b.gather()
	threads = max(threads, 1)
	lists := make([]*keys.List, len(l.pieces))
	for i, p := range l.pieces {
		lists[i] = p.keys
	}
	spare := int64(math.MaxInt32)
	if limit := b.limit(); limit > 0 {
		spare = limit - b.memory.Load()
	}
	var joining sync.WaitGroup
	joining.Go(func() { l.join(threads) })
	l.keys = keys.Build(b.spec.Keys, lists, threads, spare)
	joining.Wait()
	for _, w := range l.writers {
		w.keys.Free()
		w.values.Free()
	}
	t := &Table{keys: b.spec.Keys, rows: l.rows, periods: b.periods, values: l.columns[b.position+1:], index: l.keys.Index, positions: l.columns[b.position]}
	if err := l.arrange(t); err != nil {
		return nil, err
	}
	return t, nil
}
