//go:build !purego

package keys

import "github.com/onepass/onepass/vector"

const batchSize = vector.Size

// These use only what every amd64 processor has.

//go:noescape
func aim(slots []slot, low *[batchSize]int64, high *[batchSize]uint32, rows vector.Rows, first *slotNumbers)

//go:noescape
func probe(slots []slot, low *[batchSize]int64, high *[batchSize]uint32, rows vector.Rows, first *slotNumbers, ids *IDs)

//go:noescape
func markFound(ids *IDs, found *vector.Mask)
