package offheap

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/onepass/onepass/internal/hugepage"
)

// Map returns a block in huge pages, which are far cheaper to touch first.
func Map(size int) (memory []byte, unmap func(), err error) {
	mapping, err := unix.Mmap(-1, 0, size+hugepage.Size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, nil, err
	}
	memory = mapping[-uintptr(unsafe.Pointer(&mapping[0]))%hugepage.Size:][:size:size]
	hugepage.Advise(memory)
	count(size)
	return memory, func() {
		_ = unix.Munmap(mapping)
		count(-size)
	}, nil
}

func count(change int) {
	mu.Lock()
	defer mu.Unlock()
	mapped += int64(change)
	if limit > 0 && (mapped > counted || mapped < counted-limit/16) {
		limitHeap()
	}
}
