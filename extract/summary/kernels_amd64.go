//go:build !purego

package summary

import (
	"golang.org/x/sys/cpu"

	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

const batchSize = vector.Size

func spell(dst, high *keys.IDs, radix int32, digits *keys.IDs, rows vector.Rows) {
	if cpu.X86.HasAVX2 && len(rows) > batchSize/12 {
		spellAVX2(dst, high, radix, digits)
	} else {
		spellGo(dst, high, radix, digits, rows)
	}
}

//go:noescape
func spellAVX2(dst, high *keys.IDs, radix int32, digits *keys.IDs)

//go:noescape
func lookUp(array []int32, places *keys.IDs, rows vector.Rows, groups *keys.IDs) (all bool)
