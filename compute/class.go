package compute

import (
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

func bindIsFilled(n *Node) {
	with := n.Expr.Filler
	fill := raw.EachByte * uint64(with)
	n.bindClassTest(fill, 0, with == n.Args[0].Column.Charset.Blank())
}

func bindIsNumeric(n *Node) {
	format := n.Expr.Format
	if format.Usage == value.Text {
		n.bindClassTest(raw.EachByte*uint64(format.Charset.Zero()), 9, false)
		return
	}
	n.bindTextTest(func(text *vector.Vector, rows vector.Rows) vector.Mask {
		var numeric vector.Flags
		for _, row := range rows {
			numeric.Set(row, format.IsNumeric(text.Bytes(int(row))))
		}
		return numeric.Mask()
	})
}

// bindClassTest binds a test that every byte is in a character class: the byte XOR base is at most span. base has the
// same value in all its bytes. Text of no length passes if orNothing is set.
func (n *Node) bindClassTest(base, span uint64, orNothing bool) {
	n.bindTextTest(func(text *vector.Vector, rows vector.Rows) vector.Mask {
		if column := transposedWords(text); column != nil && span == 0 {
			return n.graph.matchWords(column, raw.FirstBytes(text.Fixed), base, &n.graph.live)
		}
		return inClass(text, rows, base, raw.EachByte*(0x7F-span), orNothing)
	})
}

// inClass is the loop of a class test. Adding carry sets the high bit of each byte that is past the span.
func inClass(text *vector.Vector, rows vector.Rows, base, carry uint64, orNothing bool) vector.Mask {
	var passed vector.Flags
	data, starts, lengths := raw.Of(text.Data), text.Start, text.Len
	if text.Fixed > 0 && text.Fixed <= 8 {
		keep := raw.FirstBytes(text.Fixed) & raw.HighBits
		for _, row := range rows {
			word := data.Little(starts[row%vector.Size]) ^ base
			passed.Set(row, (word+carry|word)&keep == 0)
		}
		return passed.Mask()
	}
	for _, row := range rows {
		start, length := starts[row%vector.Size], lengths[row%vector.Size]
		word := data.Little(start) ^ base
		outside := (word+carry|word)&raw.HighBits&raw.FirstBytes(int(length)) | raw.One[uint64](length == 0)&^raw.One[uint64](orNothing)
		for at := uint32(8); at < length && outside == 0; at += 8 {
			word = data.Little(start+at) ^ base
			outside = (word + carry | word) & raw.HighBits & raw.FirstBytes(int(length-at))
		}
		passed.Set(row, outside == 0)
	}
	return passed.Mask()
}
