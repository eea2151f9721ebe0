package decode

import "github.com/onepass/onepass/vector"

// stage decodes rows, and returns those that it leaves undone.
type stage func(dst, src *vector.Vector, rows vector.Rows) (left vector.Mask)

// These give the stages that come first. In Go, only numerals have one.
var (
	integerLanes  = func(*integer, bool) []stage { return nil }
	numeralLanes  = (*numeral).regularStages
	templateLanes = func(*template) []stage { return nil }
)

// narrow makes a stage of one that writes only the low halves of its results.
func narrow(decode stage) stage {
	return func(dst, src *vector.Vector, rows vector.Rows) vector.Mask {
		left := decode(dst, src, rows)
		dst.Extend(rows)
		return left
	}
}

// ofLength gives a stage only the rows of one length, and leaves the others.
func ofLength(length int, decode stage) stage {
	var room *[vector.Size]uint16
	return func(dst, src *vector.Vector, rows vector.Rows) (left vector.Mask) {
		if src.Fixed != length {
			lengths := src.Len
			for _, row := range rows {
				if lengths[row%vector.Size] != uint32(length) {
					left.Set(int(row))
				}
			}
		}
		if !left.Any() {
			return decode(dst, src, rows)
		}
		if room == nil {
			room = new([vector.Size]uint16)
		}
		whole := rows.Mask()
		whole.Remove(&left)
		rest := decode(dst, src, whole.Rows(room))
		left.Add(&rest)
		return left
	}
}
