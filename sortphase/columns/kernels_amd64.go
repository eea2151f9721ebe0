//go:build !purego

package columns

import (
	"github.com/onepass/onepass/internal/assembly"
	"github.com/onepass/onepass/internal/raw"
)

func init() {
	if !assembly.Supported {
		return
	}
	deposit = func(s *slot, planes *[2]plane, numbers []int64) { depositAVX2(s, planes, &numbers[0], len(numbers)) }
	extract = func(s *slot, planes *[2]plane, numbers []int64) bool {
		return extractAVX2(s, planes, &numbers[0], len(numbers))
	}
	loadChunk = func(rows raw.Bytes, at []uint32, chunk *[chunkPlanes]plane, _ int) {
		fours := len(at) &^ 3
		if fours > 0 {
			loadAVX2(rows.Byte(0), &at[0], fours, chunk)
		}
		loadChunkGo(rows, at, chunk, fours)
	}
	compareShort = func(keys raw.Bytes, starts []uint32, keysWithin *[shortKeys + 1]uint8, shared []uint8) {
		if len(starts) > 1 {
			compareAVX2(keys.Byte(0), &starts[0], len(starts), keysWithin, &shared[0])
		}
	}
}

func depositAVX2(s *slot, planes *[2]plane, numbers *int64, n int)
func extractAVX2(s *slot, planes *[2]plane, numbers *int64, n int) bool
func loadAVX2(rows *byte, at *uint32, n int, planes *[chunkPlanes]plane)
func compareAVX2(keys *byte, starts *uint32, n int, keysWithin *[shortKeys + 1]uint8, shared *uint8)
