package function

import (
	"math/bits"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// The loops here take text eight bytes at a time. On short fields of mixed lengths, most of
// the time of a loop over bytes goes to the branch that ends it, which cannot be foreseen.

// Unpadded is text without its trailing blanks. The evaluator puts it between a field and
// the functions that read it, so that they find its end once between them.
var Unpadded = &Function{
	Name: "UNPADDED", Params: []Param{aText}, result: likeFirst,
	kernel: func(c *Call) views.RoutineFunc {
		blank := c.Args[0].Type.Charset.Blank()
		return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
			unpad(dst, args[0], rows, blank)
		}
	},
}

//go:noinline
func unpad(dst, src *vector.Vector, rows vector.Rows, blank byte) {
	const longest = 64 // past this, it is quicker to start at the end
	dst.Data = src.Data
	data, starts, width, blanks := raw.Of(src.Data), src.Start, uint32(src.Fixed), raw.EachByte*uint64(blank)
	if width < 8 || width > longest {
		for _, row := range rows {
			i := row % vector.Size
			dst.Start[i], dst.Len[i] = starts[i], uint32(len(value.Trim(src.Data[starts[i]:][:src.Len[i]], blank)))
		}
		return
	}
	for _, row := range rows {
		i := row % vector.Size
		start, length := starts[i], uint32(0)
		for next := uint32(0); next < width; next += 8 {
			at := min(next, width-8)
			used := uint32(bits.Len64(data.Little(start+at)^blanks)+7) / 8
			length = max(length, (at+used)&-raw.One[uint32](used != 0))
		}
		dst.Start[i], dst.Len[i] = start, length
	}
}

//go:noinline
func trimLeft(dst, src *vector.Vector, rows vector.Rows, blank byte) {
	dst.Data = src.Data
	data := raw.Of(src.Data)
	for _, row := range rows {
		i := row % vector.Size
		start, length := src.Start[i], src.Len[i]
		for length > 0 && *data.Byte(start) == blank {
			start, length = start+1, length-1
		}
		dst.Start[i], dst.Len[i] = start, length
	}
}

// splitAt finds the n-th piece, from 1, between separators of one byte.
//
//go:noinline
func splitAt(dst, src *vector.Vector, rows vector.Rows, separator, blank byte, n int) {
	dst.Data = src.Data
	data, separators := raw.Of(src.Data), raw.EachByte*uint64(separator)
	for _, row := range rows {
		i := row % vector.Size
		start := src.Start[i]
		end := start + uint32(len(trim(src.Data[start:][:src.Len[i]], blank)))
		next := find(data, start, end, separators)
		for left := n - 1; left > 0 && start < end; left-- {
			start = min(next+1, end)
			next = find(data, start, end, separators)
		}
		dst.Start[i], dst.Len[i] = start, next-start
	}
}

// find returns the place of the first of some bytes that is the one which fills a word, or else their end.
func find(data raw.Bytes, at, end uint32, sought uint64) uint32 {
	for ; at < end; at += 16 {
		a, b := data.Little(at)^sought, data.Little(at+8)^sought
		first, second := bits.TrailingZeros64((a-raw.EachByte)&^a&raw.HighBits), bits.TrailingZeros64((b-raw.EachByte)&^b&raw.HighBits)
		if offset := uint32(first+second&-(first>>6)) / 8; offset < 16 {
			return min(at+offset, end)
		}
	}
	return end
}

// translate copies some rows, and changes each byte through a table. If asked, it reports whether any is beyond ASCII.
func translate(dst, src *vector.Vector, rows vector.Rows, table *[256]byte, checkASCII bool) (beyond bool) {
	first := dst.Reserve(0)
	dst.CopyRows(rows, src, rows)
	text := dst.Data[first:dst.Reserve(0)]
	for i := 0; checkASCII && !beyond && i < len(text); i += 8 {
		beyond = raw.Of(text).Little(uint32(i))&raw.FirstBytes(len(text)-i)&raw.HighBits != 0
	}
	raw.Translate(text, table)
	return beyond
}
