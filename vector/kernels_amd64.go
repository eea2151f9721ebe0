//go:build !purego

package vector

import "github.com/onepass/onepass/internal/assembly"

func init() {
	if assembly.Supported {
		list = func(m Mask, room *[Size]uint16) int { return listAMD64(&m, room) }
	}
}

//go:noescape
func listAMD64(m *Mask, room *[Size]uint16) int
