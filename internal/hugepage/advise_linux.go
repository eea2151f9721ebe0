package hugepage

import "golang.org/x/sys/unix"

// Advise asks for huge pages. Memory that is refused them works all the same.
func Advise(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
