package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/gofrs/flock"
)

// FileSystem is every operation that Local makes, so that a test can fail each in turn.
type FileSystem interface {
	OpenFile(name string, flag int, perm fs.FileMode) (Handle, error)
	Stat(name string) (fs.FileInfo, error)
	Lstat(name string) (fs.FileInfo, error)
	EvalSymlinks(name string) (string, error)
	ReadDir(name string) ([]fs.DirEntry, error)
	MkdirAll(name string, perm fs.FileMode) error
	Chmod(name string, mode fs.FileMode) error
	Chgrp(name string, group int) error
	Rename(from, to string) error
	Remove(name string) error
	RemoveAll(name string) error
	// SyncDir makes a folder's entries durable.
	SyncDir(name string) error
	// Lock creates a file and locks it, or returns ErrBusy. Unlocking removes the file.
	Lock(name string) (unlock func(), err error)
}

// Handle is an open file of a FileSystem.
type Handle interface {
	io.ReadWriteCloser
	io.ReaderAt
	io.WriterAt
	Stat() (fs.FileInfo, error)
	Sync() error
}

// OS is the operating system's file system.
var OS FileSystem = osFileSystem{}

type osFileSystem struct{}

func (osFileSystem) Stat(name string) (fs.FileInfo, error)        { return os.Stat(name) }
func (osFileSystem) Lstat(name string) (fs.FileInfo, error)       { return os.Lstat(name) }
func (osFileSystem) EvalSymlinks(name string) (string, error)     { return filepath.EvalSymlinks(name) }
func (osFileSystem) ReadDir(name string) ([]fs.DirEntry, error)   { return os.ReadDir(name) }
func (osFileSystem) MkdirAll(name string, perm fs.FileMode) error { return os.MkdirAll(name, perm) }
func (osFileSystem) Chmod(name string, mode fs.FileMode) error    { return os.Chmod(name, mode) }
func (osFileSystem) Chgrp(name string, group int) error           { return os.Lchown(name, -1, group) }
func (osFileSystem) Rename(from, to string) error                 { return os.Rename(from, to) }
func (osFileSystem) Remove(name string) error                     { return os.Remove(name) }
func (osFileSystem) RemoveAll(name string) error                  { return os.RemoveAll(name) }

func (osFileSystem) OpenFile(name string, flag int, perm fs.FileMode) (Handle, error) {
	file, err := os.OpenFile(name, flag, perm)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (osFileSystem) SyncDir(name string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows cannot sync a folder.
	}
	dir, err := os.Open(name)
	if err != nil {
		return err
	}
	if err = dir.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // Nor can some network file systems.
	}
	return errors.Join(err, dir.Close())
}

func (osFileSystem) Lock(name string) (func(), error) {
	for {
		lock := flock.New(name)
		locked, err := lock.TryLock()
		if errors.Is(err, fs.ErrPermission) && exists(name) {
			return nil, fmt.Errorf("%w: it is another user's; if that user's run has ended, remove it", err)
		}
		if err != nil {
			return nil, err
		}
		if !locked {
			return nil, ErrBusy
		}
		// The previous holder removes the file as it unlocks, so this lock may be on a file that is gone.
		held, err := lock.Stat()
		if err != nil {
			return nil, errors.Join(err, lock.Unlock())
		}
		if named, err := os.Stat(name); err == nil && os.SameFile(held, named) {
			_ = share(OS, name, ownerOnly) // It is shared already if a killed run left it.
			return func() {
				removed := os.Remove(name) == nil
				_ = lock.Unlock()
				if !removed {
					_ = os.Remove(name) // Windows removes only what nobody has open.
				}
			}, nil
		}
		if err := lock.Unlock(); err != nil {
			return nil, err
		}
	}
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// absent reports whether an error says only that there is no such file.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// unlessAbsent drops the error of acting on a file that is not there.
func unlessAbsent(err error) error {
	if absent(err) {
		return nil
	}
	return err
}

func readFile(fsys FileSystem, name string) ([]byte, error) {
	file, err := fsys.OpenFile(name, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(file)
	return content, errors.Join(err, file.Close())
}

// appendDurably appends to one of the run's own files, creating the file if needed, and syncs it.
func appendDurably(fsys FileSystem, name string, content []byte) error {
	file, err := fsys.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, ownerOnly)
	if err != nil {
		return err
	}
	if err = share(fsys, name, ownerOnly); err == nil {
		_, err = file.Write(content)
	}
	if err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// DraftPrefix starts the name of a file that ReplaceFile has yet to rename. A kill may leave one behind.
const DraftPrefix = ".draft-"

// ReplaceFile replaces a small local file atomically and durably. Only the owner can read the new file.
func ReplaceFile(path string, content []byte) error {
	draft, err := os.CreateTemp(filepath.Dir(path), DraftPrefix)
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	if err = cmp.Or(err, draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return OS.SyncDir(filepath.Dir(path))
}

const (
	ownerOnly    fs.FileMode = 0o600
	ownerOnlyDir fs.FileMode = 0o700
)
