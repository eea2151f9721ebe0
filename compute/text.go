package compute

import (
	"fmt"
	"unicode/utf8"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/function"
)

// keepsBlanks reports whether the node's trailing blanks are part of it when it is joined to other text.
func keepsBlanks(n *Node) bool {
	switch n.Expr.Op {
	case views.OpRecode:
		return keepsBlanks(n.Args[0])
	case views.OpConstant, views.OpConcat:
		return true
	case views.OpCall:
		return n.Expr.Function == function.RightPad.Name
	}
	return n.Column.Kind == value.KindBytes
}

// characters counts characters for the text functions: runes in UTF-8 text, and otherwise bytes.
type characters struct{ multibyte bool }

func charactersOf(t value.Type) characters {
	return characters{t.Kind == value.KindText && t.Charset == value.UTF8}
}

// skip returns the bytes that the first n characters take, and how many characters that is.
func (c characters) skip(text []byte, n int) (bytes, skipped int) {
	if !c.multibyte {
		return min(n, len(text)), min(n, len(text))
	}
	for ; skipped < n && bytes < len(text); skipped++ {
		_, size := utf8.DecodeRune(text[bytes:])
		bytes += size
	}
	return bytes, skipped
}

// bindSubstring binds SUBSTR, LEFT and RIGHT, which point into their argument.
func bindSubstring(n *Node) {
	g, e := n.graph, n.Expr
	if n.Column.Kind == value.KindBytes {
		bindSlice(n)
		return
	}
	n.Args[0] = g.Uncoded(n.Args[0])
	x := n.Args[0].Vector
	n.adoptCharset()
	count, blank := charactersOf(n.Column.Type), n.Column.Charset.Blank()
	n.Vector = vector.New(n.Column)
	n.Run = func(rows *vector.Mask) {
		v := n.Vector
		v.Data = x.Data
		for _, row := range g.Rows(rows) {
			text, skip := x.Bytes(int(row)), e.Offset
			if e.Op == views.OpRight {
				text = value.Trim(text, blank)
				_, all := count.skip(text, len(text))
				skip = max(all-e.Length, 0)
			}
			start, _ := count.skip(text, skip)
			length, _ := count.skip(text[start:], e.Length)
			v.Start[row], v.Len[row] = x.Start[row]+uint32(start), uint32(length)
		}
		n.passEmpty(rows)
	}
}

// adoptCharset gives a node its argument's charset, since a leaf's charset may differ from its expression's.
func (n *Node) adoptCharset() {
	if charset := n.Args[0].Column.Charset; charset != n.Column.Charset {
		n.Column.Charset, n.Column.Width = charset, 0
	}
}

func bindPad(n *Node) {
	x, length := n.Args[0], n.Expr.Length
	n.adoptCharset()
	count, blank := charactersOf(n.Column.Type), n.Column.Charset.Blank()
	reason := fmt.Sprintf("the text is longer than %d characters", length)
	n.Vector = vector.New(n.Column)
	n.Run = func(rows *vector.Mask) {
		var cut vector.Mask
		for _, r := range n.graph.Rows(rows) {
			row, text := int(r), x.Vector.Bytes(int(r))
			size, kept := count.skip(text, length)
			if size < len(text) && len(value.Trim(text, blank)) > size {
				cut.Set(row)
			}
			room := n.Vector.Room(row, size+length-kept)
			for i := copy(room, text[:size]); i < len(room); i++ {
				room[i] = blank
			}
		}
		if n.runs == 0 && !count.multibyte {
			n.Vector.Fixed = length * raw.One[int](!n.Column.Optional)
		}
		n.passEmpty(rows)
		n.fault(Fault{Rows: cut, Blame: x, Reason: reason})
	}
}

// longestJoined limits the bytes of joined text, since each & in a chain can double its length.
const longestJoined = 128 << 10

func bindConcat(n *Node) {
	g, blank := n.graph, n.Column.Charset.Blank()
	whole := make([]bool, len(n.Args))
	for i := range n.Args {
		n.Args[i] = g.Uncoded(g.Convert(n.Args[i], n.Column.Type))
		whole[i] = keepsBlanks(n.Args[i])
	}
	v := vector.New(n.Column)
	n.Vector = v
	var scratch []byte
	n.Run = func(rows *vector.Mask) {
		list := g.Rows(rows)
		if n.Column.Kind == value.KindBytes && n.Column.Width > 0 && !n.Column.Optional {
			n.concatFixed(list)
			return
		}
		var tooLong vector.Mask
		for _, row := range list {
			scratch = scratch[:0]
			for i, piece := range n.Args {
				text := piece.Vector.Bytes(int(row))
				if !whole[i] {
					text = value.Trim(text, blank)
				}
				scratch = append(scratch, text...)
				if len(scratch) > longestJoined && n.Column.Kind == value.KindText {
					tooLong.Set(int(row))
					scratch = scratch[:0]
					break
				}
			}
			v.SetBytes(int(row), scratch)
		}
		n.fault(Fault{Rows: tooLong, Reason: "joined text has at most 128 KB: take a part of it with LEFT"})
		n.passEmpty(rows)
	}
}

// concatFixed builds records a piece at a time. A short piece is moved as a
// whole block, whose surplus the next piece overwrites.
func (n *Node) concatFixed(rows vector.Rows) {
	v, width := n.Vector, n.Column.Width
	stride := width + vector.Slack
	first := v.Reserve(stride * len(rows))
	for i, row := range rows {
		v.Start[row], v.Len[row] = uint32(first+i*stride), uint32(width)
	}
	v.Fixed = width
	for _, piece := range n.Args {
		dst := v.Data[first:]
		data := piece.Vector.Data
		starts := piece.Vector.Start
		length := piece.Column.Width
		for i, row := range rows {
			vector.CopyText(dst[i*stride:], data[starts[row%vector.Size]:][:length])
		}
		first += length
	}
}
