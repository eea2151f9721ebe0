package compute

import (
	"fmt"
	"unicode/utf8"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// recode appends text in another charset, and reports whether that has all its characters.
func recode(dst, text []byte, from, to value.Charset) ([]byte, bool) {
	switch {
	case from == to:
		return append(dst, text...), true
	case to == value.UTF8:
		return from.AppendUTF8(dst, text), true
	case from != value.UTF8:
		var room [64]byte
		text = from.AppendUTF8(room[:0], text)
	}
	return to.AppendEncoded(dst, text)
}

func bindRecode(n *Node) {
	g, x := n.graph, n.Args[0]
	from, to := x.Column.Charset, n.Column.Charset
	if d := x.Column.Dictionary; d != nil {
		n.Column.Dictionary = share(g, n.Expr, "dictionary", func() *vector.Dictionary { return recodeDictionary(d, from, to) })
	}
	n.Vector = vector.New(n.Column)
	if n.Column.Dictionary != nil {
		n.Vector.Code = x.Vector.Code
		n.Run = n.passEmpty
		return
	}
	reason := fmt.Sprintf("the text has a character that %s lacks", to)
	keepBlanks := keepsBlanks(x)
	var scratch []byte
	var rest vector.Mask
	n.Run = func(rows *vector.Mask) {
		var lacking vector.Mask
		if rest = *rows; to == value.UTF8 && from != value.UTF8 && x.Vector.Fixed > 0 && x.Column.Dictionary == nil && !keepBlanks {
			rest = recodeASCII(n.Vector, x.Vector, g.Rows(rows), from)
		}
		for _, r := range g.Rows(&rest) {
			row, text, ok := int(r), x.Vector.Bytes(int(r)), false
			if !keepBlanks {
				text = value.Trim(text, from.Blank())
			}
			if scratch, ok = recode(scratch[:0], text, from, to); !ok {
				lacking.Set(row)
			}
			n.Vector.SetBytes(row, scratch)
		}
		n.passEmpty(rows)
		n.fault(Fault{Rows: lacking, Blame: x, Reason: reason})
	}
}

// recodeASCII recodes and trims text of one length a byte for a byte, which takes a
// third of the time. It returns the rows that need more than that in UTF-8.
func recodeASCII(dst, src *vector.Vector, rows vector.Rows, from value.Charset) (rest vector.Mask) {
	runes, blank := from.Runes(), from.Blank()
	at := dst.Reserve(src.Fixed * len(rows))
	for _, row := range rows {
		text, all := value.Trim(src.Data[src.Start[row]:][:src.Fixed], blank), rune(0)
		room := dst.Data[at:][:len(text)]
		for i, b := range text {
			room[i], all = byte(runes[b]), all|runes[b]
		}
		dst.Start[row], dst.Len[row] = uint32(at), uint32(len(text))
		if at += len(text); all >= utf8.RuneSelf {
			rest.Set(int(row))
		}
	}
	return rest
}

// recodeDictionary returns the same entries under the same codes, or nil if the charset lacks a character.
func recodeDictionary(d *vector.Dictionary, from, to value.Charset) *vector.Dictionary {
	recoded := vector.NewDictionary()
	var text []byte
	for code := int32(1); int(code) < d.Len(); code++ {
		var ok bool
		if text, ok = recode(text[:0], d.Bytes(code), from, to); !ok {
			return nil
		}
		recoded.Add(text)
	}
	return recoded
}

// keepsBlanks reports whether the node's trailing blanks are part of it when it is joined to other text.
func keepsBlanks(n *Node) bool {
	switch n.Expr.Op {
	case views.OpRecode:
		return keepsBlanks(n.Args[0])
	case views.OpConstant, views.OpPad, views.OpConcat:
		return true
	}
	return n.Column.Kind == value.KindBytes
}

func bindRetype(n *Node) {
	x := n.Args[0]
	if n.Column.Kind == value.KindText && x.Column.Kind == value.KindText {
		n.Column.Charset = x.Column.Charset
	}
	n.Vector, n.borrowed = new(vector.Vector), true
	room := new(vector.Vector)
	n.Run = func(rows *vector.Mask) { *n.Vector = *x.Vector.Spans(n.graph.Rows(rows), room) }
}

// characters counts in text what the string functions count.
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
			text, skip := x.Bytes(int(row)), e.Index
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

// adoptCharset gives a node its argument's charset, which a leaf may have settled only now.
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

// longestJoined bounds text whose type does not, since each join of a chain can double it.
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
				if scratch = append(scratch, text...); len(scratch) > longestJoined && n.Column.Kind == value.KindText {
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
		dst, data, starts, length := v.Data[first:], piece.Vector.Data, piece.Vector.Start, piece.Column.Width
		for i, row := range rows {
			if src := data[starts[row%vector.Size]:]; length <= vector.Slack {
				vector.CopyBlock(dst[i*stride:], src)
			} else {
				copy(dst[i*stride:], src[:length])
			}
		}
		first += length
	}
}
