package columns

import (
	"sync"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// cursor is the current position in a batch of rows being written or read, with scratch space for the codecs.
type cursor struct {
	data []byte
	// The current segment or text value of row i lies at at[i]+offset.
	at     []uint32
	offset int
	// The rest of the row's tail lies at tailAt[i]+tailGap.
	tailAt  []uint32
	tailGap uint32
	planes  []plane

	// keySizes and tailSizes are the variable parts of rows being written; nil while there are none.
	keySizes, tailSizes []uint32
	// long holds the encoded keys of varying length, column after column. longSizes holds the sizes
	// of those keys and of long values. longAt and sizesAt are where put goes on in the two slices.
	long            []byte
	longSizes       []uint32
	longAt, sizesAt int

	// Scratch space.
	starts, atRoom, keyRoom, tailRoom, common [vector.Size]uint32
	numbers, lengths                          [vector.Size]int64
	ranks                                     [vector.Size]int32
}

// cursors are shared by all sorters, as a run may have hundreds of them on each thread.
var cursors = sync.Pool{New: func() any { return new(cursor) }}

func takeCursor(planes int) *cursor {
	c := cursors.Get().(*cursor)
	if len(c.planes) < planes {
		c.planes = make([]plane, planes)
	}
	return c
}

func (c *cursor) release() {
	c.data = nil
	cursors.Put(c)
}

// clear readies the cursor for packing n rows.
func (c *cursor) clear(n, planes int) {
	for p := range planes {
		clear(c.planes[p][:n])
	}
	c.keySizes, c.tailSizes = nil, nil
	c.long, c.longAt = c.long[:0], 0
	c.longSizes, c.sizesAt = c.longSizes[:0], 0
}

// start puts the cursor at the first segment of each row. It copies starts, because keys of
// varying length advance c.at.
func (c *cursor) start(starts []uint32, firstAt int) {
	c.at = append(c.atRoom[:0], starts...)
	c.offset = firstAt
}

// nextSizes returns the longSizes of the next column.
func (c *cursor) nextSizes() []uint32 {
	c.sizesAt += len(c.at)
	return c.longSizes[c.sizesAt-len(c.at) : c.sizesAt]
}

// sizes returns *list, which is keySizes or tailSizes. On first use it makes the list n zeros, in room.
func sizes(list *[]uint32, room *[vector.Size]uint32, n int) []uint32 {
	if *list == nil {
		*list = room[:n]
		clear(*list)
	}
	return *list
}

// rows returns the start of the current segment or text value, to be indexed by at.
func (c *cursor) rows() raw.Bytes { return raw.Of(c.data).From(c.offset) }

// tail returns where the next n bytes of a row's tail lie, and moves past them.
func (c *cursor) tail(i int, n uint32) uint32 {
	c.tailAt[i] += n
	return c.tailAt[i] - n + c.tailGap
}

func (c *cursor) store(s *segment) { storeExactly(c.rows(), c.at, c.planes[s.firstPlane:], s.size) }

func (c *cursor) load(s *segment) { load(c.rows(), c.at, c.planes[s.firstPlane:], s.size) }

func (c *cursor) deposit(s *slot, numbers []int64) {
	deposit(s, (*[2]plane)(c.planes[s.plane:]), numbers)
}

// extract reads a slot of each row, and reports whether any code may be below firstCode.
func (c *cursor) extract(s *slot, numbers *[vector.Size]int64) bool {
	return extract(s, (*[2]plane)(c.planes[s.plane:]), numbers[:len(c.at)])
}
