package keys

import "github.com/onepass/onepass/internal/vector"

const batchSize = vector.Size

// These use only what every amd64 processor has.

//go:noescape
func aim(slots []slot, low *[batchSize]int64, high *[batchSize]uint32, rows vector.Rows, next *slotNumbers)

//go:noescape
func probe(slots []slot, low *[batchSize]int64, high *[batchSize]uint32, rows vector.Rows, next *slotNumbers, ids *IDs, pending *[batchSize]uint16) int

//go:noescape
func seek(slots []slot, low *[batchSize]int64, high *[batchSize]uint32, rows vector.Rows, next *slotNumbers, ids *IDs, pending *[batchSize]uint16) int

//go:noescape
func markFound(ids *IDs, found *vector.Mask)
