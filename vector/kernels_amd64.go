//go:build !purego

package vector

import "golang.org/x/sys/cpu"

// A check of the processor around each of these would cost as much as they do, so
// all but count use only what every amd64 processor has. They spell out 256 bytes.
var _ [256 / 8]uint64 = Mask{}

//go:noescape
func unite(dst, a, b *Mask) bool

//go:noescape
func intersect(dst, a, b *Mask) bool

//go:noescape
func subtract(dst, a, b *Mask) bool

//go:noescape
func exceeds(a, b *Mask) bool

//go:noescape
func list(m *Mask, room *[Size]uint16) int

func count(m *Mask) int {
	if cpu.X86.HasPOPCNT {
		return countPOPCNT(m)
	}
	return countGo(m)
}

//go:noescape
func countPOPCNT(m *Mask) int
