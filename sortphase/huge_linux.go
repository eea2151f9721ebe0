package sortphase

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/onepass/onepass/internal/hugepage"
)

// mapHuge returns memory in huge pages, which are far cheaper to touch
// first. It is off the heap, so the collector does not allow for its doubling.
func mapHuge(size int) (memory []byte, unmap func(), err error) {
	mapping, err := unix.Mmap(-1, 0, size+hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, nil, err
	}
	memory = mapping[-uintptr(unsafe.Pointer(&mapping[0]))%hugePage:][:size:size]
	hugepage.Advise(memory)
	return memory, func() { _ = unix.Munmap(mapping) }, nil
}
