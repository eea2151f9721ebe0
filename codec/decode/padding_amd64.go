//go:build !purego

package decode

import (
	"golang.org/x/sys/cpu"

	"github.com/onepass/onepass/internal/raw"
)

// lowValuesAVX2 is lowValuesInGo for a count that is a multiple of eight, and not zero.
//
//go:noescape
func lowValuesAVX2(data raw.Bytes, starts *uint32, count int) uint32

func lowValuesIn(data raw.Bytes, starts []uint32) uint32 {
	whole := len(starts) &^ 7
	if !cpu.X86.HasAVX2 || whole == 0 {
		return lowValuesInGo(data, starts)
	}
	return lowValuesAVX2(data, &starts[0], whole) | lowValuesInGo(data, starts[whole:])
}
