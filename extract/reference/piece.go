package reference

import (
	"math"

	"github.com/onepass/onepass/internal/offheap"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// piece is a copy of one batch.
type piece struct {
	unit vector.Unit
	keys *keys.List
	// first is the hit of the piece's first row, once all are in.
	first, rows int
	columns     []pieceColumn
	writer      *writer
	// mark is where the piece's columns end in the writer's arena.
	mark offheap.Mark
}

// pieceColumn is one column of a piece. It holds numbers, codes in its writer's dictionary, or text that is not worth
// coding.
type pieceColumn struct {
	// The numbers are in small if they fit 32 bits, and otherwise in low and high. Consecutive numbers, from first, are
	// not stored.
	small     []int32
	low, high []int64
	first     int64
	// magnitude is the OR of the numbers' magnitudes, which says how many bits they need.
	magnitude int64
	empty     *vector.Mask
	// text holds uncoded values end to end, and ends has where each ends. They go at offset in the table's dictionary,
	// with codes from first.
	text   []byte
	ends   []uint32
	offset int
}

func copyCodes(codes *keys.IDs, rows vector.Rows, arena *offheap.Arena) pieceColumn {
	s := pieceColumn{small: offheap.Take[int32](arena, len(rows))}
	for i, row := range rows {
		s.small[i] = codes[row%vector.Size]
	}
	return s
}

func copyText(v *vector.Vector, rows vector.Rows, interner *keys.Interner, arena *offheap.Arena) pieceColumn {
	s, size := pieceColumn{ends: offheap.Take[uint32](arena, len(rows))}, 0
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

func copyNumbers(v *vector.Vector, rows vector.Rows, arena *offheap.Arena) pieceColumn {
	first, low := v.Low[rows[0]], v.Low
	var magnitude, skipped int64
	for i, row := range rows {
		n := low[row%vector.Size]
		magnitude, skipped = magnitude|(n^n>>63), skipped|(n-first-int64(i))
	}
	s := pieceColumn{first: first, magnitude: magnitude}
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

func (s *pieceColumn) noteEmpty(v *vector.Vector, rows vector.Rows) {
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

// memory estimates the most bytes that the rows take, here or in the table.
func (s *pieceColumn) memory(rows int) int64 {
	return int64(160 + max(4*rows, 8*len(s.low)) + 8*len(s.high) + len(s.text) + 4*len(s.ends))
}

// read copies the column into a vector, which must have been reset. codes has the dictionary, if the column holds text.
func (s *pieceColumn) read(v *vector.Vector, rows int, codes *keys.Interner) {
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

func (s *pieceColumn) number(i int) int64 {
	switch {
	case s.small != nil:
		return int64(s.small[i])
	case s.low != nil:
		return s.low[i]
	}
	return s.first + int64(i)
}
