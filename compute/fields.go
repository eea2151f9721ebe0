package compute

import (
	"bytes"
	"fmt"

	"github.com/onepass/onepass/codec/decode"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// bindSlice binds a field's bytes within a record. In fixed records the vector points into the record, or into a
// transposed column. In others the field is copied, so that decoders always see values of one length.
func bindSlice(n *Node) {
	n.Args[0] = n.graph.Uncoded(n.Args[0])
	record, offset, length := n.Args[0].Vector, n.Expr.Offset, n.Expr.Length
	v := &vector.Vector{Len: n.graph.lengthsOf(length), Fixed: length}
	n.Vector, n.borrowed = v, true
	var copier *fieldCopier
	pointAtColumn := n.graph.registerSlice(n)
	n.Run = func(rows *vector.Mask) {
		if len(n.Args) == 1 && record.Fixed >= offset+length {
			v.Data, v.Start = record.Data[offset:], record.Start
			pointAtColumn()
		} else {
			if copier == nil {
				copier = newFieldCopier(n)
			}
			copier.copy(rows)
		}
		n.passEmpty(rows)
	}
}

// lengthsOf returns the read-only Len array that all slices of a length share.
func (g *Graph) lengthsOf(length int) *[vector.Size]uint32 {
	if g.lengths[length] == nil {
		g.lengths[length] = new([vector.Size]uint32)
		fill(g.lengths[length], uint32(length))
	}
	return g.lengths[length]
}

// fieldCopier copies a field out of records that vary in length, or in which the field's offset varies.
type fieldCopier struct {
	*Node
	data   []byte
	starts [vector.Size]uint32
	blanks []byte
}

func newFieldCopier(n *Node) *fieldCopier {
	stride := wholeBlocks(n.Expr.Length)
	c := &fieldCopier{Node: n, data: make([]byte, stride*vector.Size+vector.Slack)}
	c.blanks = bytes.Repeat([]byte{n.Column.Charset.Blank()}, n.Expr.Length)
	for row := range c.starts {
		c.starts[row] = uint32(row * stride)
	}
	return c
}

// wholeBlocks rounds a length up to whole blocks, so that vector.CopyBlock does not overwrite the next row.
func wholeBlocks(length int) int { return (length + vector.Slack - 1) / vector.Slack * vector.Slack }

// noShifts is all zeros, for a field that has the same offset in every record.
var noShifts [vector.Size]int64

func (c *fieldCopier) copy(rows *vector.Mask) {
	record, length := c.Args[0].Vector, int64(c.Expr.Length)
	shifts := &noShifts
	if len(c.Args) > 1 {
		shifts = c.Args[1].Vector.Low
	}
	c.Vector.Data, c.Vector.Start = c.data, &c.starts
	var short vector.Mask
	for _, row := range c.graph.Rows(rows) {
		i := row % vector.Size
		offset, have, field := int64(c.Expr.Offset)+shifts[i], int64(record.Len[i]), c.data[c.starts[i]:]
		switch {
		case offset < 0 || offset > have-length:
			short.Set(int(i))
			copy(field, c.blanks)
			if 0 <= offset && offset < have {
				copy(field, record.Bytes(int(i))[offset:])
			}
		default:
			vector.CopyText(field, record.Data[int64(record.Start[i])+offset:][:length])
		}
	}
	if short.Any() {
		for _, arg := range c.Args {
			short.Remove(&arg.Vector.Empty)
		}
		c.fault(Fault{Rows: short, Reason: "the record ends before the field does", explain: func(row int) string {
			return fmt.Sprintf("the field ends at byte %d, but the record has only %d: check the layout, or which records have this field",
				int64(c.Expr.Offset)+shifts[row]+length, record.Len[row])
		}})
	}
}

func bindDecode(n *Node) {
	g := n.graph
	n.Args[0] = g.Uncoded(n.Args[0])
	field, decoder := n.Args[0], decode.New(n.Expr.Format)
	reason := "the bytes are not a valid value of the field's type"
	explain := func(row int) string { return decoder.Explain(field.Vector.Bytes(row)) }
	n.borrowed = n.Column.Kind == value.KindText
	if decoder.Aliases() {
		n.Vector = vector.Borrower(n.Column)
	} else {
		n.Vector = vector.New(n.Column)
	}
	var present vector.Mask
	n.Run = func(rows *vector.Mask) {
		present = rows.Without(&field.Vector.Empty)
		if n.borrowed {
			present = *rows // text points at its bytes, so even an empty row must be given some
		}
		var bad vector.Mask
		var reused bool
		if field.Expr.Op == views.OpInput {
			bad, reused = decoder.Reuse(n.Vector, field.Vector, &present)
		}
		if !reused {
			bad = decoder.Decode(n.Vector, field.Vector, g.Rows(&present))
		}
		n.passEmpty(rows)
		bad.Remove(&field.Vector.Empty)
		n.fault(Fault{Rows: bad, Reason: reason, explain: explain})
	}
}
