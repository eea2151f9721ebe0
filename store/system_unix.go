//go:build unix

package store

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func groupOf(info fs.FileInfo) int {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return int(stat.Gid)
	}
	return noGroup
}

// isForeignGroup reports whether a change of group failed as it does in a container that does not map the group.
func isForeignGroup(err error) bool { return errors.Is(err, syscall.EINVAL) }

// wasClosed reports whether the process was started without one of its standard streams. The Go runtime then
// opens the null device in its place, for both reading and writing, which a shell's < and > never do.
func wasClosed(file *os.File) bool {
	info, err := file.Stat()
	null, nullErr := os.Stat(os.DevNull)
	if err != nil || nullErr != nil || !os.SameFile(info, null) {
		return false
	}
	flags, err := unix.FcntlInt(file.Fd(), unix.F_GETFL, 0)
	return err == nil && flags&unix.O_ACCMODE == unix.O_RDWR
}
