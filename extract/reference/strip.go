package reference

import (
	"math"

	"github.com/onepass/onepass/internal/keys"
	"github.com/onepass/onepass/internal/vector"
)

// strip is one column of a piece: numbers, or codes in its writer's dictionary.
type strip struct {
	// A strip has small or low, or neither if its numbers count up from first.
	small     []int32
	low, high []int64
	first     int64
	// magnitude has every bit that any of the numbers needs.
	magnitude int64
	empty     *vector.Mask
}

func stripOfCodes(codes *keys.IDs, rows vector.Rows) strip {
	s := strip{small: make([]int32, len(rows))}
	for i, row := range rows {
		s.small[i] = codes[row%vector.Size]
	}
	return s
}

func stripOfNumbers(v *vector.Vector, rows vector.Rows) strip {
	first, low := v.Low[rows[0]], v.Low
	var magnitude, skipped int64
	for i, row := range rows {
		n := low[row%vector.Size]
		magnitude, skipped = magnitude|(n^n>>63), skipped|(n-first-int64(i))
	}
	s := strip{first: first, magnitude: magnitude}
	switch {
	case v.Form == vector.Wide:
		s.low, s.high, s.magnitude = listed[int64](low, rows), listed[int64](v.High, rows), math.MaxInt64
	case skipped == 0:
	case magnitude <= math.MaxInt32:
		s.small = listed[int32](low, rows)
	default:
		s.low = listed[int64](low, rows)
	}
	return s
}

func listed[T int32 | int64](numbers *[vector.Size]int64, rows vector.Rows) []T {
	list := make([]T, len(rows))
	for i, row := range rows {
		list[i] = T(numbers[row%vector.Size])
	}
	return list
}

func (s *strip) noteEmpty(v *vector.Vector, rows vector.Rows) {
	if !v.Empty.Any() {
		return
	}
	s.empty = new(vector.Mask)
	for i, row := range rows {
		if v.Empty.Has(int(row)) {
			s.empty.Set(i)
		}
	}
}

func (s *strip) memory() int64 { return int64(64 + 4*len(s.small) + 8*len(s.low) + 8*len(s.high)) }

func (s *strip) number(i int) int64 {
	switch {
	case s.small != nil:
		return int64(s.small[i])
	case s.low != nil:
		return s.low[i]
	}
	return s.first + int64(i)
}
