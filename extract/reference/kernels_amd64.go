//go:build !purego

package reference

import (
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// cachedCells is the size in bytes from which fetching prefetches.
const cachedCells = 128 << 10 //nolint:unused // The assembly uses it.

// These use only what every amd64 processor has. Each has a twin in Go.

//go:noescape
func fetchNumbers(a *integers, dst *[vector.Size]int64, hits *keys.IDs, rows vector.Rows)

//go:noescape
func fetchCodes(a *integers, dst, hits *keys.IDs, rows vector.Rows)

//go:noescape
func countVersions(all []fewVersions, asOf *[vector.Size]int64, mirror int64, rows vector.Rows, hits *keys.IDs) (crowded bool)
