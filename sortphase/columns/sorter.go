// Package columns sorts batches of vectors. It encodes them, a column at a time, as the rows
// of bytes that sortphase sorts, and decodes the sorted rows into vectors again.
//
// NewSorter picks a codec for each column (codecs.go). A key's codec makes bytes that sort as the key's values do.
// The other columns, called values, only have to be compact. Writing a batch (writer.go) then takes four steps:
//
//  1. Each codec's pack puts its fixed-size fields, called slots, into planes. A plane holds the same eight
//     bytes of every row of the batch (planes.go). Pack also adds up how many bytes of varying length each row
//     needs.
//  2. The sortphase writer reserves the rows.
//  3. The planes are copied into the rows.
//  4. Each codec's put writes the rest: keys of varying length, text values and tails.
//
// Reading (drain.go) copies sorted rows to planes, and each codec's get fills its vector. The reader
// also counts the leading keys that each row shares with the row before, for vector.Batch.Shared.
//
// Empty values sort first, or last if the key is descending. Text sorts by its collation, ignoring trailing blanks,
// and a prefix sorts before longer text. Text may come back without its trailing blanks. Bytes sort and come back
// exactly as they are. A numeric key must keep to its type's Digits, but other numbers may have any size.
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
// A row starts with the text values. The first segment follows, holding the other values and then
// the keys. Each key of varying length ends a segment, and the next segment starts after it.
type Sorter struct {
	rows   *sortphase.Sorter
	layout sortphase.Layout
	schema vector.Schema
	keys   []keyField
	values []field
	// first is the first segment, and firstAt where it starts in a row. last is first unless keys vary in length.
	first, last *segment
	firstAt     int
	// keysWithin[n] is the number of keys that end within the first n bytes. It is nil unless
	// the keys are fixed and fit in shortKeys bytes.
	keysWithin *[shortKeys + 1]uint8
}

// field is a column of the schema as rows hold it.
type field struct {
	codec
	column int
}

type keyField struct {
	field
	// end is the key's end offset within the segment where the cursor stands after decoding the key.
	end int
	// discarded is set if another field supplies the column, so that this key's decoded values are not used.
	discarded bool
	// decoded is the column that the key decodes to.
	decoded vector.Column
}

// NewSorter returns a sorter. With no keys, all rows are equal.
func NewSorter(ctx context.Context, pool *sortphase.Pool, schema vector.Schema, keys []Key, options Options) *Sorter {
	s := &Sorter{
		schema: slices.Clone(schema),
		layout: sortphase.Layout{Stable: options.Stable, WholeGroups: options.WholeGroups},
		first:  new(segment),
	}
	s.last = s.first

	// A key column is decoded from its first key, unless that key is one-way. Then the column is
	// stored as a value too.
	fromKey := make([]bool, len(schema))
	for _, key := range keys {
		fromKey[key.Column] = oneWayEncoder(schema[key.Column]) == nil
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
		codec, decoded := maker.add(s.last, schema[key.Column], key.Descending)
		if varying, ok := codec.(interface{ following() *segment }); ok {
			s.layout.VariableKey = true
			s.layout.Key += s.last.size + markSize
			s.last = varying.following()
		}
		s.keys = append(s.keys, keyField{field: field{codec, key.Column}, end: s.last.size, discarded: !fromKey[key.Column], decoded: decoded})
		if fromKey[key.Column] {
			s.schema[key.Column] = decoded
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

// planes returns the number of planes that the segments take, plus one because a slot may reach into the next plane.
func (s *Sorter) planes() int { return s.last.endPlane() + 1 }

// Schema describes the batches that Drain writes. Kinds and dictionaries are those of the
// input, but a key may have another charset.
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
