package reference

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// integers is a number for each hit, in as few bytes as the largest needs: 1, 2, 4 or 8.
// Eight bytes can be read from the start of any of them.
type integers struct {
	cells        []byte
	stride, size int
}

// sideBySide allocates an uninitialised column of n integers for each magnitude. The columns are interleaved, so that
// reading all of a record's values misses the cache only once.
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

func (a *integers) at(hit int32) int64 {
	switch cell := a.cells[int(hit)*a.stride:]; a.size {
	case 1:
		return int64(int8(cell[0]))
	case 2:
		return int64(int16(binary.NativeEndian.Uint16(cell)))
	case 4:
		return int64(int32(binary.NativeEndian.Uint32(cell)))
	default:
		return int64(binary.NativeEndian.Uint64(cell))
	}
}

func (a *integers) put(hit int, n int64) {
	switch cell := a.cells[hit*a.stride:]; a.size {
	case 1:
		cell[0] = byte(n)
	case 2:
		binary.NativeEndian.PutUint16(cell, uint16(n))
	case 4:
		binary.NativeEndian.PutUint32(cell, uint32(n))
	default:
		binary.NativeEndian.PutUint64(cell, uint64(n))
	}
}

func (a *integers) fill(p *piece, s *pieceColumn, recoded []int32) {
	for i := range p.rows {
		n := s.number(i)
		if recoded != nil {
			n = int64(recoded[n])
		}
		a.put(p.first+i, n)
	}
}

var fetchNumbers, fetchCodes = fetchGo[int64], fetchGo[int32]

// fetchGo gives each row the number of its hit.
func fetchGo[T int32 | int64](a *integers, dst *[vector.Size]T, hits *keys.IDs, rows vector.Rows) {
	switch a.size {
	case 1:
		fetchAs[int8](a, dst, hits, rows)
	case 2:
		fetchAs[int16](a, dst, hits, rows)
	case 4:
		fetchAs[int32](a, dst, hits, rows)
	default:
		fetchAs[int64](a, dst, hits, rows)
	}
}

// fetchAs keeps its loop short, so that the processor reaches the next rows' cache misses while it waits for one.
//
//go:noinline
func fetchAs[Stored int8 | int16 | int32 | int64, T int32 | int64](a *integers, dst *[vector.Size]T, hits *keys.IDs, rows vector.Rows) {
	cells, stride := unsafe.Pointer(&a.cells[0]), a.stride
	_, _ = dst[0], hits[0]
	for _, row := range rows {
		i := uint(row) % vector.Size
		dst[i] = T(*(*Stored)(unsafe.Add(cells, int(hits[i])*stride)))
	}
}
