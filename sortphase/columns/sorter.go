// Package columns sorts batches of vectors. It turns them, a column at a time,
// into the order-preserving keys and compact rows that sortphase knows, and back.
//
// Empty values sort first, and last if the key is descending. Text sorts by its
// collation, without its trailing blanks and a prefix first; it may come back
// without those blanks. Bytes sort and come back exactly as they are. A key must
// keep to its type's Digits, but other numbers may have any size.
package columns

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/sortphase"
	"github.com/onepass/onepass/sortphase/internal/raw"
)

// Key orders rows by one column of the schema.
type Key struct {
	Column     int
	Descending bool
}

// Options say what the order must keep besides the keys.
type Options struct {
	// Stable keeps rows with equal keys in the order of their stream.
	Stable bool
	// WholeGroups never lets rows with equal keys straddle two units of the result.
	WholeGroups bool
}

// Sorter is a vector.Sink that gives its rows back in order. Its writers never wait for lower units.
type Sorter struct {
	rows   *sortphase.Sorter
	layout sortphase.Layout
	schema vector.Schema
	keys   []keyField
	values []valueField
}

// keyCodec stores a column as bytes that sort as it does.
type keyCodec interface {
	// size is the bytes that every row takes.
	size() int
	put(c *cursor, v *vector.Vector, rows vector.Rows) error
	// get may overwrite the key, to make text that the vector can point at.
	get(c *cursor, v *vector.Vector)
}

// valueCodec stores a column that is not a key.
type valueCodec interface {
	keyCodec
	// measure adds to the sizes of the rows' tails, and reports whether it had to.
	measure(v *vector.Vector, rows vector.Rows, tails []uint32) bool
}

type keyField struct {
	keyCodec
	column int
	// spare is set if the column comes back from another field, so that this one is decoded for nobody.
	spare  bool
	holder vector.Column
}

type valueField struct {
	valueCodec
	column int
}

// NewSorter returns a sorter. With no keys, all rows are equal.
func NewSorter(ctx context.Context, pool *sortphase.Pool, schema vector.Schema, keys []Key, options Options) *Sorter {
	s := &Sorter{schema: slices.Clone(schema), layout: sortphase.Layout{Stable: options.Stable, WholeGroups: options.WholeGroups}}
	restored := make([]bool, len(schema))
	for _, key := range keys {
		codec, holder, restores := newKeyCodec(ctx, pool, schema[key.Column], key.Descending)
		spare := !restores || restored[key.Column]
		if !spare {
			s.schema[key.Column], restored[key.Column] = holder, true
		}
		s.keys = append(s.keys, keyField{codec, key.Column, spare, holder})
		s.layout.Key += codec.size()
		if _, variable := codec.(*longKey); variable {
			s.layout.VariableKey = true
		}
	}
	for i, column := range schema {
		if !restored[i] {
			codec, tails := newValueCodec(column)
			s.values = append(s.values, valueField{codec, i})
			s.layout.Values += codec.size()
			s.layout.Tails = s.layout.Tails || tails
		}
	}
	s.rows = pool.NewSorter(ctx, s.layout)
	return s
}

// Schema describes what Drain writes: the same kinds and dictionaries, though a key may have another charset.
func (s *Sorter) Schema() vector.Schema { return s.schema }

// Rows returns the number of rows written. No writer may be at work.
func (s *Sorter) Rows() int64 { return s.rows.Rows() }

// Close drops the rows of a sorter that will not be drained.
func (s *Sorter) Close() error { return s.rows.Close() }

// Writer returns a writer for one thread.
func (s *Sorter) Writer() vector.Writer { return &writer{s, s.rows.Writer()} }

// cursor is where the next field lies in each row of a batch: at at[i]+offset.
// A field of fixed size adds to the offset, and any other to each at.
type cursor struct {
	data   []byte
	at     []uint32
	offset int
	// tailAt is where each row's tail goes on. It is nil when writing a batch without tails.
	tailAt []uint32

	// The rest is room to work in.
	starts, ends, tails, lengths, common [vector.Size]uint32
	words                                [vector.Size]uint64
	numbers                              [vector.Size]int64
	// long holds the long keys of a batch being written, each column's after the last, and longEnds where each key ends.
	long     []byte
	longEnds []uint32
	longNext int
}

// field returns the start of a field of that size, to be indexed by at, and moves past it.
func (c *cursor) field(size int) raw.Bytes {
	c.offset += size
	return raw.Of(c.data).From(c.offset - size)
}

// cursors are shared by all sorters, as a run may have hundreds of them on each thread.
var cursors = sync.Pool{New: func() any { return new(cursor) }}

type writer struct {
	sorter *Sorter
	rows   *sortphase.Writer
}

func (w *writer) Begin(unit vector.Unit) error {
	w.rows.Unit = uint32(unit)
	return nil
}

func (w *writer) End() error { return nil }

func (w *writer) Write(b *vector.Batch) (err error) {
	s, n := w.sorter, len(b.Rows)
	if n == 0 {
		return nil
	}
	c := cursors.Get().(*cursor)
	defer cursors.Put(c)
	keys, tails := s.measure(c, b)
	starts := c.starts[:n]
	if c.data, err = w.rows.Reserve(starts, keys, tails); err != nil {
		return err
	}
	c.at, c.offset, c.tailAt = append(c.ends[:0], starts...), s.layout.KeyAt(), nil
	for i, key := range s.keys {
		if err := key.put(c, b.Columns[key.column], b.Rows); err != nil {
			return fmt.Errorf("sort key %d: %w", i+1, err)
		}
	}
	s.turnToValues(c, starts, tails != nil)
	for _, field := range s.values {
		if err := field.put(c, b.Columns[field.column], b.Rows); err != nil {
			return fmt.Errorf("column %d: %w", field.column+1, err)
		}
	}
	w.rows.Commit()
	c.data = nil
	return nil
}

// measure returns the variable parts of the rows' sizes, or nil where there are none.
func (s *Sorter) measure(c *cursor, b *vector.Batch) (keys, tails []uint32) {
	if s.layout.VariableKey {
		keys = c.lengths[:len(b.Rows)]
		clear(keys)
		c.long, c.longEnds, c.longNext = c.long[:0], append(c.longEnds[:0], 0), 0
		for _, key := range s.keys {
			if long, ok := key.keyCodec.(*longKey); ok {
				long.prepare(c, b.Columns[key.column], b.Rows, keys)
			}
		}
	}
	sizes := c.tails[:len(b.Rows)]
	clear(sizes)
	for _, field := range s.values {
		if field.measure(b.Columns[field.column], b.Rows, sizes) {
			tails = sizes
		}
	}
	return keys, tails
}

// turnToValues moves the cursor from the ends of the keys to the values and tails.
func (s *Sorter) turnToValues(c *cursor, starts []uint32, tails bool) {
	if tails {
		c.tailAt = c.at
		gap := uint32(c.offset + s.layout.TailGap())
		for i := range c.tailAt {
			c.tailAt[i] += gap
		}
	}
	c.at, c.offset = starts, s.layout.ValuesAt()
}
