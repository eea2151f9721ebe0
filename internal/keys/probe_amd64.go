package keys

import "github.com/onepass/onepass/internal/vector"

// These use only what every amd64 processor has.

//go:noescape
func aim(slots []slot, low *[vector.Size]int64, high *[vector.Size]uint32, rows vector.Rows, next *slotNumbers)

//go:noescape
func probe(slots []slot, low *[vector.Size]int64, high *[vector.Size]uint32, rows vector.Rows, next *slotNumbers, ids *IDs, pending *[vector.Size]uint16) int

//go:noescape
func markFound(ids *IDs, found *vector.Mask)
