//go:build !purego

package aggregate

import (
	"golang.org/x/sys/cpu"

	"github.com/onepass/onepass/vector"
)

// The assembly prefetches so many rows ahead, unless the cells are few.
const ahead, fewCells = 24, 2048 //nolint:unused // The assembly uses them.

func add(cells []int64, stride int, rows vector.Rows, groups []int32, values []numbers) (ok bool) {
	// Three values are added as four, so the last group must have that many cells.
	if !cpu.X86.HasAVX2 || len(values) == 3 && (len(cells)-1)%stride < 3 {
		return addGo(cells, stride, rows, groups, values)
	}
	return addAVX2(cells, stride, rows, groups, values)&(1<<len(values)-1) == 0
}

// addAVX2 returns a bit for each cell of which it wrote a negative one. There must be a row.
//
//go:noescape
func addAVX2(cells []int64, stride int, rows vector.Rows, groups []int32, values []numbers) (negative int)

// total uses only what every amd64 processor has.
//
//go:noescape
func total(values numbers, rows vector.Rows) (sum int64, ok bool)
