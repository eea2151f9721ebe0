package decode

import (
	"bytes"
	"slices"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// blankPadded gives a stage its text with blanks in place of any X'00' that pads it. Most files have
// none, and their text stays where it lies. From the first X'00' on, every row is copied.
func blankPadded(f value.Format, decode stage) stage {
	var copied *vector.Vector
	var room *[vector.Size]uint32
	stride, blank := max(f.Length, f.Type().Width), f.Charset.Blank()
	copyRow := func(src *vector.Vector, row int) {
		if end := (row+1)*stride + vector.Slack; end > len(copied.Data) {
			copied.Data = slices.Grow(copied.Data, end-len(copied.Data))[:end]
		}
		text := copied.Data[row*stride:][:stride]
		text = text[:copy(text, src.Bytes(row))]
		for i := len(text) - 1; i >= 0 && (text[i] == 0 || text[i] == blank); i-- {
			text[i] = blank
		}
		copied.Start[row] = uint32(row * stride)
	}
	return func(dst, src *vector.Vector, rows vector.Rows) vector.Mask {
		if copied == nil {
			if room == nil && !rows.Dense() {
				room = new([vector.Size]uint32)
			}
			if !hasLowValue(src, rows, room) {
				return decode(dst, src, rows)
			}
			copied = vector.New(vector.Column{})
			for row := range vector.Size { // since some may have been decoded earlier in this batch
				if int(src.Start[row])+int(src.Len[row]) <= len(src.Data) {
					copyRow(src, row)
				}
			}
		}
		for _, row := range rows {
			copyRow(src, int(row))
		}
		copied.Len, copied.Fixed = src.Len, src.Fixed
		return decode(dst, copied, rows)
	}
}

// pairStarts are the places of every second row of a column of words.
var pairStarts = func() (starts [vector.Size / 2]uint32) {
	for i := range starts {
		starts[i] = vector.WordStarts[2*i]
	}
	return starts
}()

// hasLowValue reports whether any byte of the rows is X'00'. It runs for every text field of every batch, so it has a kernel.
func hasLowValue(src *vector.Vector, rows vector.Rows, room *[vector.Size]uint32) bool {
	if src.Fixed == 0 {
		return slices.ContainsFunc(rows, func(row uint16) bool { return bytes.IndexByte(src.Bytes(int(row)), 0) >= 0 })
	}
	data, starts := raw.Of(src.Data), src.Start[:len(rows)]
	if src.Start == &vector.WordStarts && 8*len(rows) > vector.Size {
		// A column of words has every record of the batch, and it is quicker to look at all than to pick some out.
		count := int(rows[len(rows)-1]) + 1
		if !hasZero(data, pairStarts[:count/2], src.Fixed, src.Fixed) && !hasZero(data, src.Start[count&^1:count], src.Fixed, 0) {
			return false
		}
	}
	if !rows.Dense() {
		starts = room[:len(rows)]
		for i, row := range rows {
			starts[i] = src.Start[row%vector.Size]
		}
	}
	for at := 0; at < src.Fixed; at += 16 {
		if rest := min(src.Fixed-at, 16); hasZero(data.From(at), starts, min(rest, 8), max(rest-8, 0)) {
			return true
		}
	}
	return false
}

var hasZero = hasZeroGo

// hasZeroGo reports whether there is a zero among so many first bytes of the first and second word from any start.
func hasZeroGo(data raw.Bytes, starts []uint32, first, second int) bool {
	// Taking one from each byte sets a new high bit only in a zero, or after one.
	var inFirst, inSecond uint64
	if second == 0 {
		for _, start := range starts {
			a := data.Little(start)
			inFirst |= (a - raw.EachByte) &^ a
		}
	} else {
		for _, start := range starts {
			a, b := data.Little(start), data.From(8).Little(start)
			inFirst, inSecond = inFirst|(a-raw.EachByte)&^a, inSecond|(b-raw.EachByte)&^b
		}
	}
	return (inFirst&raw.FirstBytes(first)|inSecond&raw.FirstBytes(second))&raw.HighBits != 0
}
