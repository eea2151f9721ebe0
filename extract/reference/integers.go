package reference

import (
	"math"
	"unsafe"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/internal/keys"
	"github.com/onepass/onepass/internal/vector"
)

type integer interface{ int8 | int16 | int32 | int64 }

// integers is a number for each hit, in as few bytes as the largest needs.
type integers interface {
	at(hit int32) int64
	put(hit int32, n int64)
	fill(p *piece, s *strip, recoded []int32)
	numbers(dst *[vector.Size]int64, hits *keys.IDs, rows vector.Rows)
	codes(dst, hits *keys.IDs, rows vector.Rows)
	memory() int64
}

// strided is integers that lie among others.
type strided[T integer] struct {
	cells  []T
	stride int
}

// sideBySide makes n integers for each magnitude, with those of one hit together:
// reading all of a record's values then misses the cache once, not once for each.
func sideBySide(n int, magnitudes []int64) []integers {
	sizes, stride, widest := make([]int, len(magnitudes)), 0, 1
	for i, magnitude := range magnitudes {
		for sizes[i] = 1; magnitude > math.MaxInt64>>(64-8*sizes[i]); {
			sizes[i] *= 2
		}
		stride, widest = stride+sizes[i], max(widest, sizes[i])
	}
	stride += -stride & (widest - 1)
	block := unsafe.Pointer(&hugepage.Make[int64]((n+1)*stride/8 + 1)[0])
	all := make([]integers, len(sizes))
	for size := 8; size > 0; size /= 2 {
		for i := range all {
			if sizes[i] == size {
				all[i], block = newIntegers(block, size, stride, n), unsafe.Add(block, size)
			}
		}
	}
	return all
}

func newIntegers(first unsafe.Pointer, size, stride, n int) integers {
	stride /= size
	switch size {
	case 1:
		return &strided[int8]{unsafe.Slice((*int8)(first), n*stride), stride}
	case 2:
		return &strided[int16]{unsafe.Slice((*int16)(first), n*stride), stride}
	case 4:
		return &strided[int32]{unsafe.Slice((*int32)(first), n*stride), stride}
	}
	return &strided[int64]{unsafe.Slice((*int64)(first), n*stride), stride}
}

func (a *strided[T]) memory() int64 {
	return int64(len(a.cells)/a.stride) * int64(unsafe.Sizeof(a.cells[0]))
}

func (a *strided[T]) at(hit int32) int64 { return int64(a.cells[int(hit)*a.stride]) }

func (a *strided[T]) put(hit int32, n int64) { a.cells[int(hit)*a.stride] = T(n) }

func (a *strided[T]) fill(p *piece, s *strip, recoded []int32) {
	dst, stride := a.cells[p.first*a.stride:], a.stride
	if recoded != nil {
		for i, code := range s.small {
			dst[i*stride] = T(recoded[code])
		}
		return
	}
	for i := range p.rows {
		dst[i*stride] = T(s.number(i))
	}
}

func (a *strided[T]) numbers(dst *[vector.Size]int64, hits *keys.IDs, rows vector.Rows) {
	fetch(dst, a.cells, a.stride, hits, rows)
}

func (a *strided[T]) codes(dst, hits *keys.IDs, rows vector.Rows) {
	fetch(dst, a.cells, a.stride, hits, rows)
}

func fetch[To, From integer](dst *[vector.Size]To, from []From, stride int, hits *keys.IDs, rows vector.Rows) {
	_, _ = dst[0], hits[0]
	if rows.Dense() {
		for row, hit := range hits[:len(rows)] {
			dst[row] = To(from[int(hit)*stride])
		}
		return
	}
	for _, row := range rows {
		dst[row%vector.Size] = To(from[int(hits[row%vector.Size])*stride])
	}
}
