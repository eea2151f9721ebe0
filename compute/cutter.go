package compute

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// cutter copies the short fields of fixed records into columns, in one pass. A
// batch of records is too large to stay in the cache while dozens of views run,
// so a loop over one field where it lies takes 2 ns a row, and over a column 0.6.
type cutter struct {
	record *Node
	fields []*cutField
	// busy are the fields that were cut in this batch.
	batch uint64
	busy  []*cutField
}

type cutField struct {
	*Node
	offset uint32
	// words holds the field for the batch. It ends in slack.
	batch uint64
	words *[vector.Size + vector.Slack/cutWidth]uint64
}

const (
	cutWidth = 8
	// worthCutting is how many fields it takes to repay the copying.
	worthCutting = 4
	// leastCutRows is the smallest batch to cut. In a smaller, the lines that one field lies in stay in the cache for its neighbours.
	leastCutRows = 256
)

// cutterOf enters a slice with its record's cutter, and returns a function that
// points the slice's vector at its column, if it has one in this batch.
func (g *Graph) cutterOf(n *Node) (point func()) {
	record := n.Args[0]
	if len(n.Args) > 1 || record.Run != nil || n.Expr.Length > cutWidth {
		return func() {}
	}
	if g.cutters[record] == nil {
		g.cutters[record] = &cutter{record: record}
	}
	c, f := g.cutters[record], &cutField{Node: n, offset: uint32(n.Expr.Offset)}
	c.fields = append(c.fields, f)
	return func() {
		if c.batch != g.batch {
			c.batch = g.batch
			c.cut(g.Rows(&g.live))
		}
		if f.batch == g.batch {
			n.Vector.Data = unsafe.Slice((*byte)(unsafe.Pointer(f.words)), unsafe.Sizeof(*f.words))
			n.Vector.Start = &vector.WordStarts
		}
	}
}

// cutColumn returns text as little-endian words if it lies in a cutter's column, and otherwise nil.
func cutColumn(text *vector.Vector) int64s {
	if text.Start != &vector.WordStarts || text.Fixed == 0 || len(text.Data) != int(unsafe.Sizeof(*cutField{}.words)) || cpu.IsBigEndian {
		return nil
	}
	return int64s(unsafe.Pointer(&text.Data[0]))
}

// cut copies the fields that most rows need, eight records at a time: that fills a cache line of each column.
func (c *cutter) cut(rows vector.Rows) {
	record := c.record.Vector
	c.busy = c.busy[:0]
	for _, f := range c.fields {
		if f.eager && f.Expr.Offset+f.Expr.Length <= record.Fixed {
			c.busy = append(c.busy, f)
		}
	}
	if len(c.busy) < worthCutting || !rows.Dense() || len(rows) < leastCutRows {
		return
	}
	for _, f := range c.busy {
		f.batch = c.batch
		if f.words == nil {
			f.words = new([len(f.words)]uint64)
		}
	}
	for row := 0; row < len(rows); row += 8 {
		first := min(row, len(rows)-8)
		cutEight(c.busy, raw.Of(record.Data), (*[8]uint32)(record.Start[first:]), first)
	}
}

func cutEight(fields []*cutField, data raw.Bytes, starts *[8]uint32, first int) {
	a, b, c, d, e, f, g, h := starts[0], starts[1], starts[2], starts[3], starts[4], starts[5], starts[6], starts[7]
	for _, field := range fields {
		from, to := data.From(int(field.offset)), (*[8][cutWidth]byte)(unsafe.Pointer(&field.words[first]))
		to[0] = *from.Word(a)
		to[1] = *from.Word(b)
		to[2] = *from.Word(c)
		to[3] = *from.Word(d)
		to[4] = *from.Word(e)
		to[5] = *from.Word(f)
		to[6] = *from.Word(g)
		to[7] = *from.Word(h)
	}
}
