package aggregate

import (
	"unsafe"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

var add = addGo

// fewCells stay in the cache. The kernels fetch those of a larger table ahead of need.
const fewCells = 2048

// touch brings the groups' cells into the cache. Its loop is short, so many misses are under way at once.
//
//go:noinline
func touch(cells []int64, stride int, groups []int32) (all int64) {
	for _, group := range groups {
		all |= *raw.At(cells, int(group)*stride)
	}
	return all
}

// addGo adds rows[i] of the first n values to the neighbouring cells that start at
// cells[groups[i]*stride]. It reports whether it never wrote a negative one.
// Each n has a loop of its own, which visits a row's group only once.
func addGo(cells []int64, stride int, rows vector.Rows, groups []int32, values [together]numbers, n int) (ok bool) {
	var written int64
	plus := func(first *int64, k int, low numbers, row uint16) int64 {
		cell := (*int64)(unsafe.Add(unsafe.Pointer(first), 8*k))
		*cell += low[uint(row)%vector.Size]
		return *cell
	}
	if len(cells) >= fewCells {
		touch(cells, stride, groups[:len(rows)])
	}
	a, b, c, d := values[0], values[1], values[2], values[3]
	switch groups = groups[:len(rows)]; n {
	case 1:
		_ = a[0]
		for i, row := range rows {
			written |= plus(raw.At(cells, int(groups[i])*stride), 0, a, row)
		}
	case 2:
		_, _ = a[0], b[0]
		for i, row := range rows {
			first := raw.At(cells, int(groups[i])*stride)
			written |= plus(first, 0, a, row) | plus(first, 1, b, row)
		}
	case 3:
		_, _, _ = a[0], b[0], c[0]
		for i, row := range rows {
			first := raw.At(cells, int(groups[i])*stride)
			written |= plus(first, 0, a, row) | plus(first, 1, b, row) | plus(first, 2, c, row)
		}
	default:
		_, _, _, _ = a[0], b[0], c[0], d[0]
		for i, row := range rows {
			first := raw.At(cells, int(groups[i])*stride)
			written |= plus(first, 0, a, row) | plus(first, 1, b, row) | plus(first, 2, c, row) | plus(first, 3, d, row)
		}
	}
	return written >= 0
}
