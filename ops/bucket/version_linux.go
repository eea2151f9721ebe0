package bucket

import (
	"errors"
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

// changeTime shows a change even if its maker has set the file's time back, as cp -p does.
func changeTime(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Ctim.Nano() }

// OpenForWriting reports whether a process on this machine is known to have a file open for writing.
// Linux then refuses a read lease. It tells only the file's owner and root, and only on a local disk.
func OpenForWriting(path string) bool {
	file, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(file) //nolint:errcheck // Nothing was written.
	var system unix.Statfs_t
	if unix.Fstatfs(file, &system) != nil {
		return false
	}
	switch uint32(system.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return false // These refuse a lease for reasons of their own.
	}
	_, err = unix.FcntlInt(uintptr(file), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}
