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
	"slices"

	"github.com/onepass/onepass/sortphase"
	"github.com/onepass/onepass/vector"
)

// A batch of either package must suit the other.
const (
	_ = uint(sortphase.BatchRows - vector.Size)
	_ = uint(vector.Size - sortphase.BatchRows)
	_ = uint(sortphase.Slack - vector.Slack)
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
	// KeepCharsets gives every key back in its own charset, rather than in one that is quicker to print.
	KeepCharsets bool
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
	values []field
	// first is the first segment, and firstAt where it starts in a row. last is first unless keys vary in length.
	first, last *segment
	firstAt     int
	// keysWithin counts the keys that end within so many bytes, if all are within shortKeys.
	keysWithin *[shortKeys + 1]uint8
}

// field is a column of the schema as rows hold it.
type field struct {
	codec
	column int
}

type keyField struct {
	field
	// end is where the key ends, in the segment that the cursor is at once it is read.
	end int
	// spare is set if the column comes back from another field, so that this one is decoded for nobody.
	spare bool
	// holder is the column that the key decodes to.
	holder vector.Column
}

// NewSorter returns a sorter. With no keys, all rows are equal.
func NewSorter(ctx context.Context, pool *sortphase.Pool, schema vector.Schema, keys []Key, options Options) *Sorter {
	s := &Sorter{
		schema: slices.Clone(schema),
		layout: sortphase.Layout{Stable: options.Stable, WholeGroups: options.WholeGroups},
		first:  new(segment),
	}
	s.last = s.first

	// A column comes back from the first key on it, if such a key can give its values back.
	fromKey := make([]bool, len(schema))
	for _, key := range keys {
		fromKey[key.Column] = spelling(schema[key.Column]) == nil
	}
	for i, column := range schema {
		if !fromKey[i] {
			s.values = append(s.values, field{s.newValueCodec(column), i})
		}
	}
	valueSlots := s.first.size
	s.layout.Values += valueSlots

	maker := keyMaker{ctx: ctx, pool: pool, varying: keysVary(schema, keys), keepCharsets: options.KeepCharsets}
	for _, key := range keys {
		codec, holder := maker.add(s.last, schema[key.Column], key.Descending)
		if varying, ok := codec.(interface{ following() *segment }); ok {
			s.layout.VariableKey = true
			s.layout.Key += s.last.size + markSize
			s.last = varying.following()
		}
		s.keys = append(s.keys, keyField{field: field{codec, key.Column}, end: s.last.size, spare: !fromKey[key.Column], holder: holder})
		if fromKey[key.Column] {
			s.schema[key.Column] = holder
			fromKey[key.Column] = false
		}
	}
	s.layout.Key += s.last.size - valueSlots
	s.firstAt = s.layout.KeyAt() - valueSlots

	if !s.layout.VariableKey && s.layout.Key <= shortKeys {
		s.keysWithin = new([shortKeys + 1]uint8)
		for _, key := range s.keys {
			for n := key.end - valueSlots; n <= shortKeys; n++ {
				s.keysWithin[n]++
			}
		}
	}
	s.rows = pool.NewSorter(ctx, s.layout)
	return s
}

// planes returns how many all the segments take, and the one more that a slot may reach into.
func (s *Sorter) planes() int { return s.last.endPlane() + 1 }

// Schema describes what Drain writes: the same kinds and dictionaries, though a key may have another charset.
func (s *Sorter) Schema() vector.Schema { return s.schema }

// Rows returns the number of rows written. No writer may be at work.
func (s *Sorter) Rows() int64 { return s.rows.Rows() }

// Close drops the rows of a sorter that will not be drained.
func (s *Sorter) Close() error { return s.rows.Close() }

// Writer returns a writer for one thread.
func (s *Sorter) Writer() vector.Writer { return &writer{s, s.rows.Writer()} }

// turnToValues moves the cursor from the last segment to the text values, and to the tails.
func (s *Sorter) turnToValues(c *cursor, starts []uint32) {
	c.tailAt, c.tailGap = c.at, uint32(c.offset+s.last.size+s.layout.TailGap())
	c.at, c.offset = starts, s.layout.ValuesAt()
}
