package reference

import (
	"encoding/binary"
	"math/bits"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/internal/keys"
	"github.com/onepass/onepass/internal/vector"
)

// integers is a number for each hit, little-endian, in as few bytes as the largest
// needs. Eight bytes can be read from the start of any of them.
type integers struct {
	cells        []byte
	stride, size int
}

// sideBySide makes n integers for each magnitude, with those of one hit together:
// reading all of a record's values then misses the cache once, not once for each.
func sideBySide(n int, magnitudes []int64) []integers {
	all, stride := make([]integers, len(magnitudes)), 0
	for i, magnitude := range magnitudes {
		all[i].size = 1 << bits.Len(uint(bits.Len64(uint64(magnitude))/8))
		stride += all[i].size
	}
	cells := hugepage.Make[byte](n*stride + 8)
	for i := range all {
		all[i].cells, all[i].stride, cells = cells, stride, cells[all[i].size:]
	}
	return all
}

func (a *integers) memory() int64 { return int64(len(a.cells) / a.stride * a.size) }

// surplus is how many bits of a word are not the number's.
func (a *integers) surplus() uint { return uint(64-8*a.size) % 64 }

func (a *integers) at(hit int32) int64 {
	return int64(binary.LittleEndian.Uint64(a.cells[int(hit)*a.stride:])) << a.surplus() >> a.surplus()
}

func (a *integers) put(hit int, n int64) {
	switch cell := a.cells[hit*a.stride:]; a.size {
	case 1:
		cell[0] = byte(n)
	case 2:
		binary.LittleEndian.PutUint16(cell, uint16(n))
	case 4:
		binary.LittleEndian.PutUint32(cell, uint32(n))
	default:
		binary.LittleEndian.PutUint64(cell, uint64(n))
	}
}

func (a *integers) fill(p *piece, s *strip, recoded []int32) {
	for i := range p.rows {
		n := s.number(i)
		if recoded != nil {
			n = int64(recoded[n])
		}
		a.put(p.first+i, n)
	}
}

func fetchNumbersGo(a *integers, dst *[vector.Size]int64, hits *keys.IDs, rows vector.Rows) {
	for _, row := range rows {
		dst[row%vector.Size] = a.at(hits[row%vector.Size])
	}
}

func fetchCodesGo(a *integers, dst, hits *keys.IDs, rows vector.Rows) {
	for _, row := range rows {
		dst[row%vector.Size] = int32(a.at(hits[row%vector.Size]))
	}
}
