package columns

import (
	"context"
	"math"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/sortphase"
	"github.com/onepass/onepass/vector"
)

// Drain writes the rows in order, from several threads, as dense batches with
// Shared set, and closes the sorter. With no rows it writes no units.
func (s *Sorter) Drain(ctx context.Context, to vector.Sink) error {
	return s.rows.Drain(ctx, func() sortphase.Reader {
		r := &reader{sorter: s, to: to.Writer()}
		r.batch = vector.Batch{Columns: s.schema.Vectors(), Shared: &r.shared}
		for _, key := range s.keys {
			v := r.batch.Columns[key.column]
			if key.discarded {
				v = vector.New(key.decoded)
			}
			r.keys = append(r.keys, v)
		}
		return r
	})
}

type reader struct {
	sorter *Sorter
	to     vector.Writer
	batch  vector.Batch
	// keys are the vectors that the keys are decoded into: the batch's own columns, or scratch
	// vectors for discarded keys.
	keys   []*vector.Vector
	shared [vector.Size]uint8
	// last is the key of the row before; it has no length at the start of a unit.
	last []byte
}

func (r *reader) Begin(unit uint32) error {
	r.last = r.last[:0]
	return r.to.Begin(vector.Unit(unit))
}

func (r *reader) End() error { return r.to.End() }

func (r *reader) Rows(data []byte, starts []uint32) error {
	s := r.sorter
	c := takeCursor(s.planes())
	defer c.release()
	c.data = data
	c.start(starts, s.firstAt)
	c.load(s.first)
	common, shared := c.common[:len(starts)], r.shared[:len(starts)]
	r.compare(data, starts, common)
	for k := range s.keys {
		r.keys[k].Reset()
		s.keys[k].get(c, r.keys[k])
		if s.keysWithin == nil && k < math.MaxUint8 {
			countShared(shared, common, starts, c.at, uint32(c.offset+s.keys[k].end-s.layout.KeyAt()))
		}
	}
	s.turnToValues(c, starts)
	for _, field := range s.values {
		v := r.batch.Columns[field.column]
		v.Reset()
		field.get(c, v)
	}
	r.batch.Rows = vector.FirstRows(len(starts))
	return r.to.Write(&r.batch)
}

// countShared adds one to shared for each row whose prefix in common with the previous row
// covers the key just decoded.
func countShared(shared []uint8, common, starts, at []uint32, offset uint32) {
	common, starts, at = common[:len(shared)], starts[:len(shared)], at[:len(shared)]
	for i := range shared {
		end := at[i] - starts[i] + offset
		shared[i] += raw.One[uint8](end <= common[i])
	}
}

// compare compares each row's key with the previous row's. For short fixed keys it sets Shared directly. For other
// keys it only counts the common bytes, because where each column ends is not known until the column is decoded.
func (r *reader) compare(data []byte, starts, common []uint32) {
	layout, keysWithin := &r.sorter.layout, r.sorter.keysWithin
	keyOf := func(i int) []byte { return layout.KeyOf(data[starts[i]:]) }
	first, keys := keyOf(0), raw.Of(data).From(layout.KeyAt())
	n := 0
	for n < min(len(first), len(r.last)) && first[n] == r.last[n] {
		n++
	}
	r.last = append(r.last[:0], keyOf(len(starts)-1)...)
	if keysWithin != nil {
		r.shared[0] = keysWithin[n]
		compareShort(keys, starts, keysWithin, r.shared[:])
		return
	}
	clear(r.shared[:len(starts)])
	common[0] = uint32(n)
	for i := 1; i < len(starts); i++ {
		common[i] = commonBytes(keys, starts[i-1], starts[i], uint32(len(keyOf(i))))
	}
}
