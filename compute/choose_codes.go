package compute

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

func (b *branch) codable() bool { return b.Constant || b.Column.Dictionary != nil || b.blank() }

// blank reports whether the node never has any text, so that code 0 of any dictionary serves for it.
func (n *Node) blank() bool {
	if n.Expr.Op == views.OpFault {
		return n.Args[0].blank()
	}
	return n.Constant && n.Column.Dictionary == nil && len(value.Trim(n.Vector.Bytes(0), n.Column.Charset.Blank())) == 0
}

// mergeDictionaries gives the choice a dictionary of both sides' texts, so that
// a choice between a looked-up name and its default is still coded.
func (n *Node) mergeDictionaries(sides *[2]branch) {
	merged := share(n.graph, n.Expr, "dictionary", func() mergedDictionary { return bothDictionaries(sides, n.Column.Charset) })
	n.Column.Dictionary = merged.Dictionary
	for i := range sides {
		if side := &sides[i]; side.Column.Dictionary != nil {
			side.offset = merged.offsets[i]
		} else {
			side.codes = new([vector.Size]int32)
			fill(side.codes, merged.offsets[i])
		}
	}
}

type mergedDictionary struct {
	*vector.Dictionary
	// offsets has what to add to each side's codes. A constant's code counts as 0.
	offsets [2]int32
}

func bothDictionaries(sides *[2]branch, charset value.Charset) mergedDictionary {
	for i := range sides {
		if d := sides[i].Column.Dictionary; d != nil && sides[1-i].blank() {
			return mergedDictionary{Dictionary: d}
		}
	}
	m := mergedDictionary{Dictionary: vector.NewDictionary()}
	for i := range sides {
		d := sides[i].Column.Dictionary
		if d == nil {
			continue
		}
		// The first dictionary keeps its codes, since every one starts with the same entry.
		if m.Len() > 1 {
			m.offsets[i] = m.Add(nil)
		}
		m.AddAll(d)
	}
	for i := range sides {
		if side := &sides[i]; side.Column.Dictionary == nil && !side.blank() {
			m.offsets[i] = m.Add(value.Trim(side.Vector.Bytes(0), charset.Blank()))
		}
	}
	return m
}

func (n *Node) blendCodes(sides *[2]branch) {
	for i := range sides {
		if side := &sides[i]; side.Column.Dictionary != nil {
			side.codes = side.Vector.Code // A column of a view has its codes in another array for each batch.
		}
	}
	blend(n, n.Vector.Code, [2]*[vector.Size]int32{sides[0].codes, sides[1].codes}, sides)
	for i := range sides {
		if side := &sides[i]; side.offset != 0 {
			for _, row := range n.graph.Rows(&side.rows) {
				n.Vector.Code[row%vector.Size] += side.offset
			}
		}
	}
}
