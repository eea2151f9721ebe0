package columns

import (
	"context"
	"math/bits"
	"sync"

	"github.com/onepass/onepass/sortphase"
	"github.com/onepass/onepass/vector"
)

// codeSize returns the number of bytes needed for any code of the dictionary plus one.
func codeSize(d *vector.Dictionary) int { return (bits.Len(uint(d.Len())) + 7) / 8 }

// codedValue stores a dictionary code plus one, or emptyCode.
type codedValue struct {
	onlySlots
	slot
}

func (f *codedValue) pack(c *cursor, v *vector.Vector, rows vector.Rows) error {
	numbers, codes := c.numbers[:len(rows)], v.Code
	for i, row := range rows {
		numbers[i] = int64(codes[row%vector.Size])
	}
	for i := range empties(v, rows) {
		numbers[i] = f.numberFor(emptyCode)
	}
	c.deposit(&f.slot, numbers)
	return nil
}

func (f *codedValue) get(c *cursor, v *vector.Vector) {
	c.extract(&f.slot, &c.numbers)
	codes := v.Code
	for i, code := range c.numbers[:len(c.at)] {
		codes[i] = int32(code)
		if code < 0 {
			codes[i] = 0
			v.Empty.Set(i)
		}
	}
}

// codedKey stores the rank of a dictionary entry plus one, or emptyCode.
type codedKey struct {
	codedValue
	// ranking sorts the dictionary when the first row arrives, because a view may have no rows.
	ranking func() (*ranking, error)
}

func newCodedKey(ctx context.Context, pool *sortphase.Pool, to *segment, c vector.Column, flip uint64) *codedKey {
	return &codedKey{
		codedValue: codedValue{slot: to.addUnsigned(codeSize(c.Dictionary), flip)},
		ranking:    sync.OnceValues(func() (*ranking, error) { return rankingOf(ctx, pool, c) }),
	}
}

func (k *codedKey) pack(c *cursor, v *vector.Vector, rows vector.Rows) error {
	ranking, err := k.ranking()
	if err != nil {
		return err
	}
	for _, row := range rows {
		c.ranks[row%vector.Size] = ranking.ranks[v.Code[row%vector.Size]]
	}
	return k.codedValue.pack(c, &vector.Vector{Empty: v.Empty, Code: &c.ranks}, rows)
}

func (k *codedKey) get(c *cursor, v *vector.Vector) {
	ranking, _ := k.ranking() // it succeeded when the rows were written
	k.codedValue.get(c, v)
	for i, rank := range v.Code[:len(c.at)] {
		v.Code[i] = ranking.codes[rank]
	}
	for row := range v.Empty.All() {
		v.Code[row] = 0
	}
}
