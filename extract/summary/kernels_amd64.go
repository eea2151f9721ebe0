//go:build !purego

package summary

import (
	"github.com/onepass/onepass/internal/assembly"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

const batchSize = vector.Size

func init() {
	if !assembly.Supported {
		return
	}
	spell = func(dst, high *keys.IDs, radix int32, digits *keys.IDs, rows vector.Rows) {
		if len(rows) > batchSize/12 {
			spellAVX2(dst, high, radix, digits)
		} else {
			spellGo(dst, high, radix, digits, rows)
		}
	}
}

func spellAVX2(dst, high *keys.IDs, radix int32, digits *keys.IDs)
