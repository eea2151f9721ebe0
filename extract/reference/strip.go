package reference

import (
	"math"

	"github.com/onepass/onepass/internal/offheap"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// strip is one column of a piece: numbers, codes in its writer's dictionary, or text that is not worth coding.
type strip struct {
	// A strip has small or low, or neither if its numbers count up from first.
	small     []int32
	low, high []int64
	first     int64
	// magnitude has every bit that any of the numbers needs.
	magnitude int64
	empty     *vector.Mask
	// text, cut at the ends, takes the place of numbers. It goes at offset in the table's dictionary, with codes from first.
	text   []byte
	ends   []uint32
	offset int
}

func stripOfCodes(codes *keys.IDs, rows vector.Rows, arena *offheap.Arena) strip {
	s := strip{small: offheap.Take[int32](arena, len(rows))}
	for i, row := range rows {
		s.small[i] = codes[row%vector.Size]
	}
	return s
}

func stripOfText(v *vector.Vector, rows vector.Rows, interner *keys.Interner, arena *offheap.Arena) strip {
	s, size := strip{ends: offheap.Take[uint32](arena, len(rows))}, 0
	for i, row := range rows {
		size += len(interner.Entry(v.Bytes(int(row))))
		s.ends[i] = uint32(size)
	}
	s.text = offheap.Take[byte](arena, size)
	var start uint32
	for i, row := range rows {
		copy(s.text[start:s.ends[i]], v.Bytes(int(row)))
		start = s.ends[i]
	}
	return s
}

func stripOfNumbers(v *vector.Vector, rows vector.Rows, arena *offheap.Arena) strip {
	first, low := v.Low[rows[0]], v.Low
	var magnitude, skipped int64
	for i, row := range rows {
		n := low[row%vector.Size]
		magnitude, skipped = magnitude|(n^n>>63), skipped|(n-first-int64(i))
	}
	s := strip{first: first, magnitude: magnitude}
	switch {
	case v.Form == vector.Wide:
		s.low, s.high, s.magnitude = listed[int64](low, rows, arena), listed[int64](v.High, rows, arena), math.MaxInt64
	case skipped == 0:
	case magnitude <= math.MaxInt32:
		s.small = listed[int32](low, rows, arena)
	default:
		s.low = listed[int64](low, rows, arena)
	}
	return s
}

func listed[T int32 | int64](numbers *[vector.Size]int64, rows vector.Rows, arena *offheap.Arena) []T {
	list := offheap.Take[T](arena, len(rows))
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

// memory returns about the most bytes that so many rows take, here or in the table.
func (s *strip) memory(rows int) int64 {
	return int64(160 + max(4*rows, 8*len(s.low)) + 8*len(s.high) + len(s.text) + 4*len(s.ends))
}

// read sets the first rows of a vector, which has been reset. The dictionary is that of the codes, if there are any.
func (s *strip) read(v *vector.Vector, rows int, codes *keys.Interner) {
	var start uint32
	for i := range rows {
		switch {
		case s.ends != nil:
			v.SetBytes(i, s.text[start:s.ends[i]])
			start = s.ends[i]
		case codes != nil:
			v.SetBytes(i, codes.Dictionary.Bytes(s.small[i]))
		case s.high != nil:
			v.SetInt(i, value.Int128{Low: uint64(s.low[i]), High: s.high[i]})
		default:
			v.Low[i] = s.number(i)
		}
	}
	if s.empty != nil {
		v.Empty = *s.empty
	}
}

func (s *strip) number(i int) int64 {
	switch {
	case s.small != nil:
		return int64(s.small[i])
	case s.low != nil:
		return s.low[i]
	}
	return s.first + int64(i)
}
