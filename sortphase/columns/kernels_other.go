//go:build !amd64 || purego

package columns

import "github.com/onepass/onepass/internal/raw"

func deposit(s *slot, planes *[2]plane, numbers []int64) { depositGo(s, planes, numbers) }

func extract(s *slot, planes *[2]plane, numbers []int64) bool { return extractGo(s, planes, numbers) }

func reach(numbers []int64, bias uint64) uint64 { return reachGo(numbers, bias) }

func storeLoosely(rows raw.Bytes, at []uint32, planes []plane, size int) {
	storeGo(rows, at, planes, size, 0)
}

func load(rows raw.Bytes, at []uint32, planes []plane, size int) { loadGo(rows, at, planes, size, 0) }

func compareShort(keys raw.Bytes, starts []uint32, keysWithin *[shortKeys + 1]uint8, shared []uint8) {
	compareShortGo(keys, starts, keysWithin, shared)
}
