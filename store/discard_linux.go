package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// Discard implements Discarder for a file on tmpfs, whose bytes take up memory. It leaves any other
// file alone, because a file system on disk may write the bytes out, and wait, before it frees them.
func (t *temp) Discard(offset, size int64) {
	file, ok := t.Handle.(*os.File)
	var system unix.Statfs_t
	if ok && unix.Fstatfs(int(file.Fd()), &system) == nil && system.Type == unix.TMPFS_MAGIC {
		_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, size) // At worst, Close frees them.
	}
}
