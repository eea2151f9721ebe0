package offheap

import (
	"math"
	"runtime/debug"
	"testing"
)

func TestMappedBlocksCountAgainstTheHeap(t *testing.T) {
	const whole, block = 1 << 30, 256 << 20
	heapLimit := func() int64 { return debug.SetMemoryLimit(-1) }
	defer debug.SetMemoryLimit(math.MaxInt64)
	Limit(whole)
	memory, unmap, err := Map(block)
	if err != nil {
		t.Fatal(err)
	}
	memory[block-1] = 1
	if got := heapLimit(); got > whole-block || got < whole/2 {
		t.Errorf("with a block mapped, the heap may take %d", got)
	}
	unmap()
	if got := heapLimit(); got > whole || got <= whole-block {
		t.Errorf("with the block gone, the heap may take %d", got)
	}
}
