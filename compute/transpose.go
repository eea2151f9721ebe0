package compute

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// transposer copies the short fields of fixed records into columns, in one pass. A batch of records is too large to
// stay in the cache while dozens of views run, so a loop over a field takes 2 ns a row in the records, and 0.6 ns in a
// column.
type transposer struct {
	record *Node
	fields []*transposedField
	// active are the fields that were cut in this batch.
	batch uint64
	// active lists the fields that are worth transposing in this batch.
	active []*transposedField
}

type transposedField struct {
	*Node
	offset uint32
	// words holds the field for the batch. It ends in slack.
	batch uint64
	// words holds the field's column, one word a row and then vector.Slack bytes. batch is the batch that it was filled
	// for.
	words *[vector.Size + vector.Slack/wordBytes]uint64
}

const (
	wordBytes = 8
	// minTransposedFields is how many fields it takes to repay the copying.
	minTransposedFields = 4
	// minTransposedRows is the smallest batch to transpose. A smaller one stays in the cache from one field to the
	// next.
	minTransposedRows = 256
)

// registerSlice adds a slice to its record's transposer. The function returned points the slice's vector at its column,
// if the field is transposed in this batch.
func (g *Graph) registerSlice(n *Node) (point func()) {
	record := n.Args[0]
	if len(n.Args) > 1 || record.Run != nil || n.Expr.Length > wordBytes {
		return func() {}
	}
	if g.transposers[record] == nil {
		g.transposers[record] = &transposer{record: record}
	}
	c, f := g.transposers[record], &transposedField{Node: n, offset: uint32(n.Expr.Offset)}
	c.fields = append(c.fields, f)
	return func() {
		if c.batch != g.batch {
			c.batch = g.batch
			c.transpose(g.Rows(&g.live))
		}
		if f.batch == g.batch {
			n.Vector.Data = unsafe.Slice((*byte)(unsafe.Pointer(f.words)), unsafe.Sizeof(*f.words))
			n.Vector.Start = &vector.WordStarts
		}
	}
}

// transposedWords returns text as little-endian words if it is in a transposer's column, and otherwise nil.
func transposedWords(text *vector.Vector) int64s {
	if text.Start != &vector.WordStarts || text.Fixed == 0 || len(text.Data) != int(unsafe.Sizeof(*transposedField{}.words)) || cpu.IsBigEndian {
		return nil
	}
	return int64s(unsafe.Pointer(&text.Data[0]))
}

// transpose copies the eager fields, eight records at a time: that fills a cache line of each column.
func (c *transposer) transpose(rows vector.Rows) {
	record := c.record.Vector
	c.active = c.active[:0]
	for _, f := range c.fields {
		if f.eager && f.Expr.Offset+f.Expr.Length <= record.Fixed {
			c.active = append(c.active, f)
		}
	}
	if len(c.active) < minTransposedFields || !rows.Dense() || len(rows) < minTransposedRows {
		return
	}
	for _, f := range c.active {
		f.batch = c.batch
		if f.words == nil {
			f.words = new([len(f.words)]uint64)
		}
	}
	for row := 0; row < len(rows); row += 8 {
		first := min(row, len(rows)-8)
		transposeEight(c.active, raw.Of(record.Data), (*[8]uint32)(record.Start[first:]), first)
	}
}

func transposeEight(fields []*transposedField, data raw.Bytes, starts *[8]uint32, first int) {
	a, b, c, d, e, f, g, h := starts[0], starts[1], starts[2], starts[3], starts[4], starts[5], starts[6], starts[7]
	for _, field := range fields {
		from, to := data.From(int(field.offset)), (*[8][wordBytes]byte)(unsafe.Pointer(&field.words[first]))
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
