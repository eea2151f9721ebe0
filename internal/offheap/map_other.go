//go:build !linux

package offheap

// Map returns a block, which on this system is on the heap after all.
func Map(size int) (memory []byte, unmap func(), err error) {
	return make([]byte, size), func() {}, nil
}
