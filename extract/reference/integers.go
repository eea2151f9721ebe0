package reference

import (
	"encoding/binary"
	"math/bits"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// integers is a number for each hit, little-endian, in as few bytes as the largest
// needs. Eight bytes can be read from the start of any of them.
type integers struct {
	cells        []byte
	stride, size int
}

// sideBySide makes n integers for each magnitude, with those of one hit together:
// reading all of a record's values then misses the cache once, not once for each. They are yet to be set.
func sideBySide(n int, magnitudes []int64) []integers {
	all, stride := make([]integers, len(magnitudes)), 0
	for i, magnitude := range magnitudes {
		all[i].size = 1 << bits.Len(uint(bits.Len64(uint64(magnitude))/8))
		stride += all[i].size
	}
	cells := hugepage.Unset[byte](n*stride + 8)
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

// fetchGo keeps its loop short, so that the processor reaches the next rows' cache misses while it waits for one.
func fetchGo[T int32 | int64](a *integers, dst *[vector.Size]T, hits *keys.IDs, rows vector.Rows) {
	cells, stride, surplus := raw.Of(a.cells), a.stride, a.surplus()
	_, _ = dst[0], hits[0]
	for _, row := range rows {
		i := row % vector.Size
		dst[i] = T(int64(cells.From(int(hits[i])*stride).Little(0)) << (surplus % 64) >> (surplus % 64))
	}
}
