//go:build !purego

package aggregate

import (
	"github.com/onepass/onepass/internal/assembly"
	"github.com/onepass/onepass/vector"
)

// The assembly prefetches so many rows ahead, unless the cells are few.
const ahead = 24 //nolint:unused // The assembly uses it.

func init() {
	if !assembly.Supported {
		return
	}
	add = func(cells []int64, stride int, rows vector.Rows, groups []int32, values [together]numbers, n int) (ok bool) {
		// Three values are added as four, so the last group must have that many cells.
		if n == 3 && (len(cells)-1)%stride < 3 {
			return addGo(cells, stride, rows, groups, values, n)
		}
		return addAVX2(cells, stride, rows, groups, values[:n])&(1<<n-1) == 0
	}
}

// addAVX2 returns a bit for each cell of which it wrote a negative one. There must be a row.
//
//go:noescape
func addAVX2(cells []int64, stride int, rows vector.Rows, groups []int32, values []numbers) (negative int)
