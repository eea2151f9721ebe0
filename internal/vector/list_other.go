//go:build !amd64

package vector

func list(m *Mask, room *[Size]uint16) int { return m.listGo(room) }
