package decode

import (
	"bytes"
	"slices"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
)

// blankPadded gives a stage its text with blanks in place of any X'00' that pads it. Most files have
// none, and their text stays where it lies. From the first X'00' on, every row is copied.
func blankPadded(f value.Format, decode stage) stage {
	var copied *vector.Vector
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
			if !hasLowValue(src, rows) {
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

// hasLowValue reports whether any byte of the rows is X'00'.
func hasLowValue(src *vector.Vector, rows vector.Rows) bool {
	if src.Fixed == 0 {
		return slices.ContainsFunc(rows, func(row uint16) bool { return bytes.IndexByte(src.Bytes(int(row)), 0) >= 0 })
	}
	for at := 0; at < src.Fixed; at += 8 {
		if lowValuesIn(raw.Of(src.Data).From(at), src.Start, rows)&raw.FirstBytes(src.Fixed-at)&raw.HighBits != 0 {
			return true
		}
	}
	return false
}

// lowValuesIn looks at a word of each row. In the result, the lowest byte with its high bit set is the first that is zero in any.
func lowValuesIn(data raw.Bytes, starts *[vector.Size]uint32, rows vector.Rows) (found uint64) {
	zeros := func(start uint32) uint64 {
		word := data.Little(start)
		return (word - raw.EachByte) &^ word
	}
	if rows.Dense() {
		whole := len(rows) &^ 3
		for row := 0; row < whole; row += 4 {
			four := (*[4]uint32)(starts[row%vector.Size&^3:])
			found |= zeros(four[0]) | zeros(four[1]) | zeros(four[2]) | zeros(four[3])
		}
		rows = rows[whole:]
	}
	for _, row := range rows {
		found |= zeros(starts[row%vector.Size])
	}
	return found
}
