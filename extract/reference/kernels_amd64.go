//go:build !purego

package reference

import (
	"github.com/onepass/onepass/internal/assembly"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// cachedCells is the size of array, in bytes, from which the fetch kernels prefetch.
const cachedCells = 128 << 10 //nolint:unused // The assembly uses it.

func init() {
	if assembly.Supported {
		fetchNumbers, fetchCodes, countVersions = fetchNumbersAMD64, fetchCodesAMD64, countVersionsAMD64
	}
}

func fetchNumbersAMD64(a *integers, dst *[vector.Size]int64, hits *keys.IDs, rows vector.Rows)
func fetchCodesAMD64(a *integers, dst, hits *keys.IDs, rows vector.Rows)
func countVersionsAMD64(all []fewVersions, asOf *[vector.Size]int64, mirror int64, rows vector.Rows, hits *keys.IDs) (crowded bool)
