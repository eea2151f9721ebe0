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

	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/sortphase"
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
//
// A row starts with the text that is no key. Its first segment follows, with the
// other values and then the keys. Each key of varying length ends a segment, and starts the next.
type Sorter struct {
	rows   *sortphase.Sorter
	layout sortphase.Layout
	schema vector.Schema
	keys   []keyField
	values []valueField
	// first is the first segment, and firstAt where it starts. All the segments together take planes.
	first                     segment
	firstAt, lastSize, planes int
	// keysWithin counts the keys that end within so many bytes, if all are within shortKeys.
	keysWithin *[shortKeys + 1]uint8
}

// codec stores one column. A key's bytes sort as its values do.
type codec interface {
	// pack fills the column's slots, and adds to the sizes of the rows.
	pack(c *cursor, v *vector.Vector, rows vector.Rows) error
	// put writes whatever lies outside the segments, once the rows have their places.
	put(c *cursor, v *vector.Vector, rows vector.Rows) error
	// get may overwrite a key, to make text that the vector can point at.
	get(c *cursor, v *vector.Vector)
}

// onlySlots is the put of a codec that has no use for one.
type onlySlots struct{}

func (onlySlots) put(*cursor, *vector.Vector, vector.Rows) error { return nil }

type valueField struct {
	codec
	column int
}

type keyField struct {
	valueField
	// end is where the key ends, in the segment that the cursor is at once it is read.
	end int
	// spare is set if the column comes back from another field, so that this one is decoded for nobody.
	spare  bool
	holder vector.Column
}

// NewSorter returns a sorter. With no keys, all rows are equal.
func NewSorter(ctx context.Context, pool *sortphase.Pool, schema vector.Schema, keys []Key, options Options) *Sorter {
	s := &Sorter{schema: slices.Clone(schema), layout: sortphase.Layout{Stable: options.Stable, WholeGroups: options.WholeGroups}}
	keyed := make([]bool, len(schema))
	for _, key := range keys {
		keyed[key.Column] = spelling(schema[key.Column]) == nil
	}
	for i, column := range schema {
		if !keyed[i] {
			s.values = append(s.values, valueField{s.newValueCodec(column), i})
		}
	}
	slots, last, long := s.first.size, &s.first, longKeys(schema, keys)
	s.layout.Values += slots
	for _, key := range keys {
		field := keyField{valueField: valueField{column: key.Column}, spare: !keyed[key.Column]}
		field.codec, field.holder = newKeyCodec(ctx, pool, last, schema[key.Column], key.Descending, long)
		if key, ok := field.codec.(interface{ following() *segment }); ok {
			s.layout.Key, s.layout.VariableKey, last = s.layout.Key+last.size+markSize, true, key.following()
		}
		if field.end = last.size; !field.spare {
			s.schema[key.Column], keyed[key.Column] = field.holder, false
		}
		s.keys = append(s.keys, field)
	}
	s.layout.Key += last.size - slots
	s.firstAt, s.lastSize, s.planes = s.layout.KeyAt()-slots, last.size, last.endPlane()+1
	if !s.layout.VariableKey && s.layout.Key <= shortKeys {
		s.keysWithin = new([shortKeys + 1]uint8)
		for _, key := range s.keys {
			for n := key.end - slots; n <= shortKeys; n++ {
				s.keysWithin[n]++
			}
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
	c := takeCursor(s.planes)
	defer c.release()
	c.clear(n, s.planes)
	if err := s.each(b, func(f codec, v *vector.Vector) error { return f.pack(c, v, b.Rows) }, nil); err != nil {
		return err
	}
	starts := c.starts[:n]
	if c.data, err = w.rows.Reserve(starts, c.keySizes, c.tailSizes); err != nil {
		return err
	}
	c.at, c.offset = append(c.ends[:0], starts...), s.firstAt
	if s.layout.VariableKey {
		c.store(&s.first)
	} else {
		storeLoosely(c.rows(), c.at, c.planes, s.first.size)
	}
	err = s.each(b, func(f codec, v *vector.Vector) error { return f.put(c, v, b.Rows) }, func() { s.turnToValues(c, starts, c.tailSizes != nil) })
	if err == nil {
		w.rows.Commit(starts, c.keySizes, c.tailSizes)
	}
	return err
}

// each visits the keys and then the values, and calls turn between them if it is set.
func (s *Sorter) each(b *vector.Batch, visit func(codec, *vector.Vector) error, turn func()) error {
	for i := range s.keys {
		if err := visit(s.keys[i].codec, b.Columns[s.keys[i].column]); err != nil {
			return fmt.Errorf("sort key %d: %w", i+1, err)
		}
	}
	if turn != nil {
		turn()
	}
	for _, field := range s.values {
		if err := visit(field.codec, b.Columns[field.column]); err != nil {
			return fmt.Errorf("column %d: %w", field.column+1, err)
		}
	}
	return nil
}

// turnToValues moves the cursor from the last segment to the text values, and to the tails if there are any.
func (s *Sorter) turnToValues(c *cursor, starts []uint32, tails bool) {
	c.tailAt, c.tailGap = nil, uint32(c.offset+s.lastSize+s.layout.TailGap())
	if tails {
		c.tailAt = c.at
	}
	c.at, c.offset = starts, s.layout.ValuesAt()
}
