package reference

import "slices"

// Cursor goes through all the records that one search has found: duplicates in
// the order of the file, or a record of a tree and then its ancestors.
type Cursor struct {
	// Hit is the record at hand. It is 0 once there are no more.
	Hit  int32
	next []int32
	// Which ranges overlap depends on the value sought, so next cannot chain them. Start lists their hits instead, and
	// rest is the part still to visit.
	listed, rest []int32
}

// Start puts the cursor on the first record of a row's search. hit is what the prober's Find gave for that row.
func (c *Cursor) Start(p *Prober, row int, hit int32) {
	c.Hit, c.next = hit, p.table.next
	if hit != 0 && p.points != nil {
		c.listed = slices.AppendSeq(c.listed[:0], p.table.ranges.covering(p.points[row]))
		slices.Sort(c.listed)
		c.Hit, c.rest = c.listed[0], c.listed[1:]
	}
}

// Advance goes on to the next record.
func (c *Cursor) Advance() {
	switch {
	case c.next != nil:
		c.Hit = c.next[c.Hit]
	case c.Hit != 0 && len(c.rest) > 0:
		c.Hit, c.rest = c.rest[0], c.rest[1:]
	default:
		c.Hit = 0
	}
}
