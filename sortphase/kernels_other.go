//go:build !amd64

package sortphase

func divide(entries, spare []uint64, limit uint64) int { return divideGo(entries, spare, limit) }

func sortFew(entries []uint64) { sortFewGo(entries) }

func descend(tree *[mostBuckets]window, depth, count int, windows *[BatchRows]window, buckets []uint16) {
	descendGo(tree, depth, count, windows, buckets)
}
