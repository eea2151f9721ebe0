package link

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// hardLink gives a batch's file a second name in place of a copy, which spares writing it again. It does
// so only if a new file there would have the same group and permissions, and no access list or label.
func hardLink(from, to string, mode os.FileMode) bool {
	probe, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return false
	}
	wanted, wantedErr := probe.Stat()
	attributes, _ := unix.Flistxattr(int(probe.Fd()), nil)
	_ = probe.Close() // Nothing was written.
	kept, keptErr := os.Stat(from)
	if os.Remove(to) != nil || wantedErr != nil || keptErr != nil || attributes > 0 {
		return false
	}
	return wanted.Mode() == kept.Mode() && wanted.Sys().(*syscall.Stat_t).Gid == kept.Sys().(*syscall.Stat_t).Gid && os.Link(from, to) == nil
}

// startWriteback has the disk start on part of a file. It is only a hint: the sync that follows reports any failure.
func startWriteback(f *os.File, offset int64, length int) {
	_ = unix.SyncFileRange(int(f.Fd()), offset, int64(length), unix.SYNC_FILE_RANGE_WRITE)
}
