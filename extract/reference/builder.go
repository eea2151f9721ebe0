// Package reference loads reference files into tables, and searches them for lookups.
//
// A search gives a hit: the number of a record in the table, from 1 in input order, or 0 for "not found".
//
//  1. Each thread writes batches to a [Builder], which copies each batch into a piece (piece.go).
//  2. [Builder.Finish] puts the pieces in input order (load.go), assembles them into columns (assemble.go), and builds
//     an index that gives each distinct key an ID. It then applies the rule for duplicates, and builds any search by date
//     (dates.go) or range (ranges.go), or the links of a tree (tree.go). The resulting [Table] is read-only.
//  3. Each thread searches with a [Prober], which finds a row's key ID and then, by date or range, the hit.
//     [Table.Gather] reads the values of the hits. A [Cursor] visits the other records of a search that finds many.
//
// If the records outgrow their memory, the Builder sorts them by the hash of their keys into a temporary file
// (overflow.go, pages.go). For each batch, a [Fetcher] then reads the records that have the batch's keys into a small Table,
// which is searched as above (disk.go).
//
// [Misses] counts the keys that were not found, for the control report.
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

// Spec describes a table. The batches that fill it have these columns, in order: the keys, date from, date to, range
// from, range to, the keys of the record's parent, the record's position, and the values. The position is always
// there, and is any int64 that identifies the record. The others are there only if the spec has them.
//
// Bounds are inclusive, and an empty bound is open. If records have a from, a search takes the record with the
// greatest from that is at most the value sought, and fails if that record's to is less than the value. If they have
// only a to, it takes the least to that is at least the value. With both a range and dates, the date chooses among
// the records whose ranges hold the value. A record with an empty key is never found.
type Spec struct {
	Keys               vector.Schema
	DateFrom, DateTo   bool
	Grain              value.Grain // of the dates
	Range              *vector.Column
	RangeFrom, RangeTo bool
	// Duplicates is the rule for records with the same key and date, and for ranges that overlap.
	Duplicates views.Duplicates
	// Tree is set if records have parents. The table then replaces the first
	// two of the Values by each record's depth and its place in the tree's order.
	Tree   bool
	Values vector.Schema
	// SortedOn, if set, reports whether some view sorts on one of the Values.
	SortedOn func(value int) bool
	// Positions keeps the records' positions for Table.Position.
	Positions bool
	// Memory is the most bytes that loading may take; 0 is no limit.
	Memory int64
	// Overflow, if set, lets a table go to disk if it has keys and is not a tree. Overflow.Memory then replaces Memory
	// as the limit for loading.
	Overflow *Overflow
}

// maxRows keeps hits, and the node numbers of a segment tree (ranges.go), within an int32.
const maxRows = 500_000_000

// Builder loads a table. It is a vector.Sink.
type Builder struct {
	spec Spec
	// transient is set if the table serves one batch, so that looking for repeated texts would not pay.
	transient bool
	// given is the caller's spec. It differs from spec if periods is set.
	given Spec
	// periods is set if the from and to dates are searched as a range, because they may overlap.
	periods bool
	// stored describes the columns that follow the keys. The ints below are indexes into it, or -1 for an absent bound.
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
	// sortUnits counts the writers that have started to write to the sorter, and sorted counts their records.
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

type writer struct {
	builder   *Builder
	unit      vector.Unit
	coder     *keys.Coder
	interners []*keys.Interner
	pieces    []*piece
	codes     keys.IDs
	// keys and values hold the pieces' data.
	keys, values *offheap.Arena
	// sorting is set once the writer sends its records to the sorter.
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
	if err := w.startSorting(); err != nil {
		return err
	}
	return w.sort(batch)
}

// keep copies a batch into a piece, and returns the bytes that its records will take in the table.
func (w *writer) keep(batch *vector.Batch) (memory int64) {
	b, rows := w.builder, batch.Rows
	p := &piece{unit: w.unit, keys: w.coder.List(batch.Columns, rows, w.keys), rows: len(rows), columns: make([]pieceColumn, len(b.stored)), writer: w}
	memory = p.keys.Memory() + b.searchMemory()*int64(len(rows))
	for i, v := range batch.Columns[len(b.spec.Keys):][:len(b.stored)] {
		s := &p.columns[i]
		switch interner := w.interners[i]; {
		case i == b.position:
			*s = copyNumbers(v, rows, nil) // Messages need it until the end.
			memory += int64(4*len(s.small) + 8*len(s.low))
			if !b.spec.Positions {
				continue
			}
		case interner == nil:
			*s = copyNumbers(v, rows, w.values)
		case interner.SeeksRepeats():
			memory += w.intern(i, v, rows)
			*s = copyCodes(&w.codes, rows, w.values)
		default:
			*s = copyText(v, rows, interner, w.values)
			b.noteText(i, int64(len(s.text)))
		}
		s.noteEmpty(v, rows)
		memory += s.memory(len(rows))
	}
	p.mark, w.pieces = w.values.Mark(), append(w.pieces, p)
	b.rows.Add(int64(len(rows)))
	return memory
}

// makeRoom adds to the count of memory. If the table is then over a limit, makeRoom starts the overflow to disk, or
// returns an error if the table cannot overflow.
func (b *Builder) makeRoom(more int64) error {
	memory := b.memory.Add(more)
	tooMany, tooLong := b.rows.Load() > maxRows, b.tooMuchText.Load()
	switch limit := b.limit(); {
	case !tooMany && !tooLong && (limit <= 0 || memory <= limit):
	case b.canOverflow():
		b.overflowed.Store(true)
	case tooMany:
		return fmt.Errorf("the reference file has more than %d million records: "+tooLargeAdvice, maxRows/1_000_000)
	case tooLong:
		return fmt.Errorf("the reference file has more than %d GB of text in one field: "+tooLargeAdvice, maxText>>30)
	default:
		return fmt.Errorf("the reference records need more than the %d MB of memory that is left for them: raise --memory, or "+tooLargeAdvice, (limit+1<<20-1)>>20)
	}
	return nil
}

// tooLargeAdvice ends the error for a table that is too large to load, and cannot go to disk.
const tooLargeAdvice = "give the lookup a key that tells more of them apart, or leave out the records that no event needs; a tree must fit whole"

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
	// Past so many texts, finding their repeats costs more than it saves, unless their codes are to group or sort rows.
	const manyTexts = 1 << 16
	if value := column - b.position - 1; interner.Dictionary.Len() > manyTexts && value >= 0 && b.spec.SortedOn != nil && !b.spec.SortedOn(value) {
		interner.KeepTo(0)
	}
	b.noteText(column, interner.Bytes-textBefore)
	// Merging the writers' dictionaries copies them.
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
	l := b.newLoad()
	threads = max(threads, 1)
	lists := make([]*keys.List, len(l.pieces))
	for i, p := range l.pieces {
		lists[i] = p.keys
	}
	spare := int64(math.MaxInt32)
	if limit := b.limit(); limit > 0 {
		spare = limit - b.memory.Load()
	}
	var assembling sync.WaitGroup
	assembling.Go(func() { l.assembleColumns(threads) })
	l.keys = keys.Build(b.spec.Keys, lists, threads, spare)
	assembling.Wait()
	for _, w := range l.writers {
		w.keys.Free()
		w.values.Free()
	}
	t := &Table{keys: b.spec.Keys, rows: l.rows, periods: b.periods, values: l.columns[b.position+1:], index: l.keys.Index, positions: l.columns[b.position]}
	if err := l.buildSearch(t); err != nil {
		return nil, err
	}
	return t, nil
}
