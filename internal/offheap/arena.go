package offheap

import (
	"runtime"
	"unsafe"
)

// blockSize is that of an arena's blocks. It takes a quarter of that from the heap first, so that a small one maps nothing.
const blockSize = 2 << 20

// Arena holds data that is written once, and then used up in the same order. Its blocks go back
// to the system at once, so copying it all elsewhere takes little more memory than one copy.
// It is for one thread at a time. What it has given out lasts only while the arena itself is reachable.
type Arena struct {
	free   []byte
	onHeap int
	// unmap has a function for each block, and nil for those that are gone.
	unmap *[]func()
}

// Take returns n zero values of a type that holds no pointers. With a nil arena they are on the heap.
func Take[T any](a *Arena, n int) []T {
	var one T
	size := (n*int(unsafe.Sizeof(one)) + 7) &^ 7
	if a == nil || n == 0 || !a.makeRoom(size) {
		return make([]T, n)
	}
	taken := unsafe.Slice((*T)(unsafe.Pointer(&a.free[0])), n)
	a.free = a.free[size:]
	return taken
}

func (a *Arena) makeRoom(size int) bool {
	if size <= len(a.free) {
		return true
	}
	if a.onHeap+size <= blockSize/4 {
		a.onHeap += size
		return false
	}
	block, unmap, err := Map(max(size, blockSize))
	if err != nil {
		return false
	}
	if a.unmap == nil {
		a.unmap = new([]func())
		runtime.AddCleanup(a, func(blocks *[]func()) { unmapAll(*blocks) }, a.unmap)
	}
	a.free, *a.unmap = block, append(*a.unmap, unmap)
	return true
}

// Mark is a place in an arena.
type Mark int

// Mark returns the place that the arena has come to.
func (a *Arena) Mark() Mark {
	if a.unmap == nil {
		return 0
	}
	return Mark(len(*a.unmap) - 1)
}

// FreeTo says that all which was taken before a mark is used up.
func (a *Arena) FreeTo(mark Mark) {
	if a.unmap != nil {
		unmapAll((*a.unmap)[:mark])
	}
}

// Free says that everything is.
func (a *Arena) Free() {
	if a.free = nil; a.unmap != nil {
		unmapAll(*a.unmap)
	}
}

// unmapAll goes backwards, as far as the blocks that went earlier.
func unmapAll(blocks []func()) {
	for i := len(blocks) - 1; i >= 0 && blocks[i] != nil; i-- {
		blocks[i]()
		blocks[i] = nil
	}
}
