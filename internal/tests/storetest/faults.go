// Package storetest has stores for tests: Memory, which keeps files in memory, and
// Hook, which puts faults in the way of the local store. Plant and Tree write and
// read whole folders.
package storetest

import (
	"io/fs"

	"github.com/onepass/onepass/store"
)

// Hook is the operating system's file system, with a function that is called
// before each operation, from any thread. If that returns an error, the
// operation is not made and fails with it.
type Hook func(op, path string) error

func (h Hook) do(op, path string, operation func() error) error {
	if err := h(op, path); err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return operation()
}

func call[T any](h Hook, op, path string, operation func(string) (T, error)) (result T, err error) {
	err = h.do(op, path, func() error {
		result, err = operation(path)
		return err
	})
	return result, err
}

// OpenFile opens a file whose own operations are hooked too.
func (h Hook) OpenFile(name string, flag int, perm fs.FileMode) (store.Handle, error) {
	return call(h, "open", name, func(string) (store.Handle, error) {
		file, err := store.OS.OpenFile(name, flag, perm)
		if err != nil {
			return nil, err
		}
		return &handle{file, h, name}, nil
	})
}

func (h Hook) Stat(name string) (fs.FileInfo, error)  { return call(h, "stat", name, store.OS.Stat) }
func (h Hook) Lstat(name string) (fs.FileInfo, error) { return call(h, "lstat", name, store.OS.Lstat) }
func (h Hook) Lock(name string) (func(), error)       { return call(h, "lock", name, store.OS.Lock) }

func (h Hook) EvalSymlinks(name string) (string, error) {
	return call(h, "resolve", name, store.OS.EvalSymlinks)
}

func (h Hook) ReadDir(name string) ([]fs.DirEntry, error) {
	return call(h, "list", name, store.OS.ReadDir)
}

func (h Hook) MkdirAll(name string, perm fs.FileMode) error {
	return h.do("mkdir", name, func() error { return store.OS.MkdirAll(name, perm) })
}

func (h Hook) Chmod(name string, mode fs.FileMode) error {
	return h.do("chmod", name, func() error { return store.OS.Chmod(name, mode) })
}

func (h Hook) Chgrp(name string, group int) error {
	return h.do("chgrp", name, func() error { return store.OS.Chgrp(name, group) })
}

// Rename shows the hook the new name.
func (h Hook) Rename(from, to string) error {
	return h.do("rename", to, func() error { return store.OS.Rename(from, to) })
}

func (h Hook) Remove(name string) error {
	return h.do("remove", name, func() error { return store.OS.Remove(name) })
}

func (h Hook) RemoveAll(name string) error {
	return h.do("remove", name, func() error { return store.OS.RemoveAll(name) })
}

// SyncDir and a file's Sync stop at the hook: no test outlives a loss of power, and disks are slow.
func (h Hook) SyncDir(name string) error { return h.do("sync", name, func() error { return nil }) }

type handle struct {
	file store.Handle
	hook Hook
	name string
}

func (f *handle) Sync() error { return f.hook.SyncDir(f.name) }

func (f *handle) Read(p []byte) (int, error) {
	return call(f.hook, "read", f.name, func(string) (int, error) { return f.file.Read(p) })
}

func (f *handle) ReadAt(p []byte, offset int64) (int, error) {
	return call(f.hook, "read", f.name, func(string) (int, error) { return f.file.ReadAt(p, offset) })
}

func (f *handle) Write(p []byte) (int, error) {
	return call(f.hook, "write", f.name, func(string) (int, error) { return f.file.Write(p) })
}

func (f *handle) WriteAt(p []byte, offset int64) (int, error) {
	return call(f.hook, "write", f.name, func(string) (int, error) { return f.file.WriteAt(p, offset) })
}

func (f *handle) Stat() (fs.FileInfo, error) {
	return call(f.hook, "stat", f.name, func(string) (fs.FileInfo, error) { return f.file.Stat() })
}

// Close lets the file go even when it fails, as the system does.
func (f *handle) Close() error {
	err := f.file.Close()
	return f.hook.do("close", f.name, func() error { return err })
}
