//go:build !purego

package columns

import (
	"golang.org/x/sys/cpu"

	"github.com/onepass/onepass/internal/raw"
)

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1

func deposit(s *slot, planes *[2]plane, numbers []int64) {
	if !useAVX2 {
		depositGo(s, planes, numbers)
		return
	}
	depositAVX2(s, planes, &numbers[0], len(numbers))
}

func extract(s *slot, planes *[2]plane, numbers []int64) bool {
	if !useAVX2 {
		return extractGo(s, planes, numbers)
	}
	return extractAVX2(s, planes, &numbers[0], len(numbers))
}

func reach(numbers []int64, bias uint64) uint64 {
	fours := len(numbers) &^ 3
	if !useAVX2 || fours == 0 {
		return reachGo(numbers, bias)
	}
	return reachAVX2(&numbers[0], fours, bias) | reachGo(numbers[fours:], bias)
}

// storeLoosely is storeGo, except that it may spoil up to a chunk after each row's segment.
// It works from the last chunk to the first, so what it spoils of the next segment is written afterwards.
func storeLoosely(rows raw.Bytes, at []uint32, planes []plane, size int) {
	fours := 0
	if useAVX2 && len(at) >= 4 && size > 0 {
		fours = len(at) &^ 3
		for p := (size - 1) / 8 &^ (chunkPlanes - 1); p >= 0; p -= chunkPlanes {
			storeAVX2(rows.Byte(uint32(8*p)), &at[0], fours, (*[chunkPlanes]plane)(planes[p:]))
		}
	}
	storeGo(rows, at, planes, size, fours)
}

func load(rows raw.Bytes, at []uint32, planes []plane, size int) {
	fours := 0
	if useAVX2 && len(at) >= 4 {
		fours = len(at) &^ 3
		for p := 0; 8*p < size; p += chunkPlanes {
			loadAVX2(rows.Byte(uint32(8*p)), &at[0], fours, (*[chunkPlanes]plane)(planes[p:]))
		}
	}
	loadGo(rows, at, planes, size, fours)
}

func compareShort(keys raw.Bytes, starts []uint32, keysWithin *[shortKeys + 1]uint8, shared []uint8) {
	if !useAVX2 || len(starts) < 2 {
		compareShortGo(keys, starts, keysWithin, shared)
		return
	}
	compareAVX2(keys.Byte(0), &starts[0], len(starts), keysWithin, &shared[0])
}

//go:noescape
func depositAVX2(s *slot, planes *[2]plane, numbers *int64, n int)

//go:noescape
func extractAVX2(s *slot, planes *[2]plane, numbers *int64, n int) bool

//go:noescape
func reachAVX2(numbers *int64, n int, bias uint64) uint64

//go:noescape
func storeAVX2(rows *byte, at *uint32, n int, planes *[chunkPlanes]plane)

//go:noescape
func loadAVX2(rows *byte, at *uint32, n int, planes *[chunkPlanes]plane)

//go:noescape
func compareAVX2(keys *byte, starts *uint32, n int, keysWithin *[shortKeys + 1]uint8, shared *uint8)
