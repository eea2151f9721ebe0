//go:build !amd64 || purego

package sortphase

import "github.com/onepass/onepass/internal/raw"

func divide(entries, spare []uint64, limit uint64) int { return divideGo(entries, spare, limit) }

func sortFew(entries []uint64) { sortFewGo(entries) }

func find(f *finder, keys raw.Bytes, at []uint32, counts []uint16) bool {
	return findGo(f, keys, at, counts)
}

func scatter(to, from raw.Bytes, stride uint32, buckets []uint16, next *[mostBuckets]uint32) {
	scatterGo(to, from, stride, buckets, next)
}
