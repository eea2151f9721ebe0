// Package offheap maps large blocks outside Go's heap, so that the collector does
// not allow for their doubling, and keeps them and the heap within one limit.
package offheap

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

var (
	mu sync.Mutex
	// limit is 0 until it is set. Counted is what the heap's own limit allows for: a little more than is mapped.
	limit, mapped, counted int64
	// live is what the heap held after the latest collection.
	live int64
)

// Limit holds the heap and all mapped blocks together to about so many bytes.
// Until it is called, the heap's own limit is left alone.
func Limit(bytes int64) {
	mu.Lock()
	defer mu.Unlock()
	if limit == 0 {
		afterCollection()
	}
	limit = bytes
	limitHeap()
}

// afterCollection notes, after each collection from now on, what the heap still holds.
func afterCollection() {
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		mu.Lock()
		defer mu.Unlock()
		before := live
		live = int64(sample[0].Value.Uint64())
		if max(before, live) > limit-limit/8 {
			limitHeap()
		}
		afterCollection()
	}, struct{}{})
}

// limitHeap leaves room for more blocks, because each change of the limit stops every thread.
func limitHeap() {
	counted = mapped + limit/32
	heap := max(limit-counted, limit/8)
	// Huge definitions can take it all. The limit then gives way, for the collector would run without end and free nothing.
	if live > limit-limit/8 {
		heap = live + live/2
	}
	debug.SetMemoryLimit(heap)
}
