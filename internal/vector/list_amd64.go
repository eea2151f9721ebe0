package vector

// list is listGo, with only what every amd64 processor has.
//
//go:noescape
func list(m *Mask, room *[Size]uint16) int
