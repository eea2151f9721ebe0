package compute

import (
	"math/bits"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// A branch is the THEN or the ELSE side of a choice, with the rows that take it.
type branch struct {
	*Node
	rows vector.Mask
	// codes and offset give the side's text as codes of the choice's dictionary.
	codes  *[vector.Size]int32
	offset int32
}

// bindChoose binds a choice (IF or CASE). Each side is evaluated for its own rows, and the two are then blended into
// one vector.
func bindChoose(n *Node) {
	g, condition := n.graph, n.Args[0]
	// A leaf's charset may differ from the one in its expression's type.
	n.Column.Type = views.Unify(n.Args[1].Column.Type, n.Args[2].Column.Type)
	n.Column.Optional = n.Expr.Type.Optional
	n.Args[1], n.Args[2] = g.Convert(n.Args[1], n.Column.Type), g.Convert(n.Args[2], n.Column.Type)
	sides := &[2]branch{{Node: n.Args[1]}, {Node: n.Args[2]}}
	blend := n.blendNumbers
	switch {
	case n.Column.Kind == value.KindText && sides[0].codable() && sides[1].codable() && !condition.Constant:
		n.mergeDictionaries(sides)
		blend = n.blendCodes
	case n.Column.Kind == value.KindBytes && n.Column.Width > 0 && n.Column.Width <= 2*vector.Slack && !n.Column.Optional:
		blend = n.blendFixed
	case n.Column.Spanned():
		blend = n.blendText
	}
	n.Vector, n.lazy = vector.New(n.Column), true
	n.computeExact = func(row int) value.Number {
		if condition.Holds.Has(row) {
			return sides[0].Number(row)
		}
		return sides[1].Number(row)
	}
	n.Run = func(rows *vector.Mask) {
		condition.Need(rows)
		for i := range sides {
			side := &sides[i]
			side.rows = n.argumentRows(1+i, rows)
			side.Need(&side.rows)
			if side.Vector.Empty.Any() {
				empty := side.rows.And(&side.Vector.Empty)
				n.Vector.Empty.Add(&empty)
			}
		}
		blend(sides)
	}
}

// bindExtreme binds LEAST or GREATEST as a choice: the first argument if it is empty or wins the comparison, otherwise
// the second.
func bindExtreme(n *Node) {
	a, b := n.Expr.Args[0], n.Expr.Args[1]
	first := n.graph.derived(n, "first", func() *views.Expr { return views.Or(views.Compare(a, n.Expr.Relation, b), views.IsEmpty(a)) })
	n.Args = []*Node{first, n.Args[0], n.Args[1]}
	bindChoose(n)
}

// blend copies each side's rows to dst. The first call in a batch has no earlier rows to preserve, so it takes one
// pass.
func blend[T int32 | int64](n *Node, dst *[vector.Size]T, from [2]*[vector.Size]T, sides *[2]branch) {
	if n.runs == 0 {
		merge(dst, &sides[0].rows, from[0], from[1])
		return
	}
	for i := range sides {
		merge(dst, &sides[i].rows, from[i], dst)
	}
}

// merge sets dst[i] to in[i] for the given rows, and to out[i] for all others. It copies the array that supplies more
// rows whole, and then the other's rows one by one.
func merge[T any](dst *[vector.Size]T, rows *vector.Mask, in, out *[vector.Size]T) {
	var invert uint64
	if dst != out && rows.Count() > vector.Size/2 {
		in, out, invert = out, in, ^invert
	}
	*dst = *out
	for w := range rows {
		to, from := (*[64]T)(dst[64*w:]), (*[64]T)(in[64*w:])
		for word := rows[w] ^ invert; word != 0; word &= word - 1 {
			i := bits.TrailingZeros64(word) % 64
			to[i] = from[i]
		}
	}
}

func (n *Node) blendNumbers(sides *[2]branch) {
	if n.narrow() && sides[0].narrow() && sides[1].narrow() {
		blend(n, n.Vector.Low, [2]int64s{sides[0].Vector.Low, sides[1].Vector.Low}, sides)
		return
	}
	for i := range sides {
		for row := range sides[i].rows.All() {
			if n.Column.Kind == value.KindFraction || sides[i].deferred.Has(row) {
				n.deferred.Set(row)
			} else {
				n.Vector.SetInt(row, sides[i].Vector.Int(row))
			}
		}
	}
}

func (n *Node) blendText(sides *[2]branch) {
	v := n.Vector
	for i := range sides {
		rows := n.graph.Rows(&sides[i].rows)
		v.CopyRows(rows, sides[i].Vector, rows)
	}
	v.Fixed = 0
	if n.Column.Kind == value.KindBytes && !n.Column.Optional {
		v.Fixed = n.Column.Width
	}
}

// blendFixed blends short byte strings of one length. It copies whole blocks, so each row has its own slot.
func (n *Node) blendFixed(sides *[2]branch) {
	v, width := n.Vector, n.Column.Width
	stride := wholeBlocks(width)
	if v.Fixed == 0 {
		v.Data, v.Fixed = make([]byte, stride*vector.Size+vector.Slack), width
		for row := range vector.Size {
			v.Start[row], v.Len[row] = uint32(row*stride), uint32(width)
		}
	}
	for i := range sides {
		data, starts := sides[i].Vector.Data, sides[i].Vector.Start
		for _, row := range n.graph.Rows(&sides[i].rows) {
			from, to := data[starts[row%vector.Size]:], v.Data[int(row)*stride:]
			vector.CopyBlock(to, from)
			if width > vector.Slack {
				vector.CopyBlock(to[vector.Slack:], from[vector.Slack:])
			}
		}
	}
}
