// Package offheap maps large blocks outside Go's heap, so that the collector does
// not allow for their doubling, and keeps them and the heap within one limit.
package offheap

import (
	"runtime/debug"
	"sync"
)

var (
	mu sync.Mutex
	// limit is 0 until it is set. Counted is what the heap's own limit allows for: a little more than is mapped.
	limit, mapped, counted int64
)

// Limit holds the heap and all mapped blocks together to about so many bytes.
// Until it is called, the heap's own limit is left alone.
func Limit(bytes int64) {
	mu.Lock()
	defer mu.Unlock()
	limit = bytes
	limitHeap()
}

func count(change int) {
	mu.Lock()
	defer mu.Unlock()
	mapped += int64(change)
	if limit > 0 && (mapped > counted || mapped < counted-limit/16) {
		limitHeap()
	}
}

// limitHeap leaves room for more blocks, because each change of the limit stops every thread.
func limitHeap() {
	counted = mapped + limit/32
	debug.SetMemoryLimit(max(limit-counted, limit/8))
}
