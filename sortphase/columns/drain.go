package columns

import (
	"context"
	"math"
	"math/bits"

	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/sortphase"
	"github.com/onepass/onepass/sortphase/internal/raw"
)

// Drain writes the rows in order, from several threads, as dense batches with
// Shared set, and closes the sorter. With no rows it writes no units.
func (s *Sorter) Drain(ctx context.Context, to vector.Sink) error {
	return s.rows.Drain(ctx, func() sortphase.Reader {
		r := &reader{sorter: s, to: to.Writer()}
		r.batch.Shared = &r.shared
		for _, column := range s.schema {
			r.batch.Columns = append(r.batch.Columns, vector.New(column))
		}
		for _, key := range s.keys {
			v := r.batch.Columns[key.column]
			if key.spare {
				v = vector.New(key.holder)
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
	s, keyAt := r.sorter, r.sorter.layout.KeyAt()
	c := cursors.Get().(*cursor)
	defer cursors.Put(c)
	c.data, c.at, c.offset = data, append(c.ends[:0], starts...), keyAt
	common, shared := c.common[:len(starts)], r.shared[:len(starts)]
	r.compare(data, starts, common)
	clear(shared)
	for k, key := range s.keys {
		r.keys[k].Reset()
		key.get(c, r.keys[k])
		if k < math.MaxUint8 {
			countShared(shared, common, starts, c.at, uint32(c.offset-keyAt))
		}
	}
	s.turnToValues(c, starts, s.layout.Tails)
	for _, field := range s.values {
		v := r.batch.Columns[field.column]
		v.Reset()
		field.get(c, v)
	}
	c.data = nil
	r.batch.Rows = vector.FirstRows(len(starts))
	return r.to.Write(&r.batch)
}

// countShared counts a key for the rows whose common bytes reach its end.
func countShared(shared []uint8, common, starts, at []uint32, offset uint32) {
	common, starts, at = common[:len(shared)], starts[:len(shared)], at[:len(shared)]
	for i := range shared {
		shared[i] += uint8((at[i] - starts[i] + offset - 1 - common[i]) >> 31)
	}
}

// compare counts the leading bytes that each row's key has in common with the
// one before. For equal keys the count may run past their end.
func (r *reader) compare(data []byte, starts, common []uint32) {
	layout := &r.sorter.layout
	keyOf := func(i int) []byte { return layout.KeyOf(data[starts[i]:]) }
	first := keyOf(0)
	n := 0
	for n < min(len(first), len(r.last)) && first[n] == r.last[n] {
		n++
	}
	common[0] = uint32(n)
	r.last = append(r.last[:0], keyOf(len(starts)-1)...)

	keys := raw.Of(data).From(layout.KeyAt())
	if !layout.VariableKey && layout.Key <= 16 {
		compareShort(keys, starts, common)
		return
	}
	for i := 1; i < len(starts); i++ {
		size, n := uint32(len(keyOf(i))), uint32(0)
		for ; n < size; n += 8 {
			if differ := keys.Little(starts[i]+n) ^ keys.Little(starts[i-1]+n); differ != 0 {
				n += uint32(bits.TrailingZeros64(differ) / 8)
				break
			}
		}
		common[i] = n
	}
}

// compareShort does so without branches for keys of up to two words.
func compareShort(keys raw.Bytes, starts, common []uint32) {
	high, low := keys.Little(starts[0]), keys.Little(starts[0]+8)
	starts, common = starts[1:], common[1:len(starts)]
	for i, start := range starts {
		nextHigh, nextLow := keys.Little(start), keys.Little(start+8)
		inHigh, inLow := bits.TrailingZeros64(high^nextHigh), bits.TrailingZeros64(low^nextLow)
		common[i] = uint32(inHigh+inLow&-(inHigh>>6)) / 8
		high, low = nextHigh, nextLow
	}
}
