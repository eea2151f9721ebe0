//go:build !amd64 || purego

package vector

func unite(dst, a, b *Mask) bool           { return uniteGo(dst, a, b) }
func intersect(dst, a, b *Mask) bool       { return intersectGo(dst, a, b) }
func subtract(dst, a, b *Mask) bool        { return subtractGo(dst, a, b) }
func exceeds(a, b *Mask) bool              { return exceedsGo(a, b) }
func count(m *Mask) int                    { return countGo(m) }
func list(m *Mask, room *[Size]uint16) int { return listGo(m, room) }
