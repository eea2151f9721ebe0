package store

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// MountPoint is the folder in which a Mount shows its files. Messages and control reports
// therefore tell <fs>/journal.csv from a journal.csv in the working folder.
const MountPoint = "<fs>"

// Mount is the operating system's file system, with a Go program's fs.FS at MountPoint. The zero value has nothing there.
type Mount struct {
	osFileSystem
	FS fs.FS
}

// IsMounted reports whether a path starts at MountPoint.
func IsMounted(path string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(path), "/")
	return first == MountPoint
}

// Within joins a folder and a relative path. A path that climbs out of a mount
// stays as it is written, so that it names no file, rather than one in the working folder.
func Within(folder, relative string) string {
	joined := filepath.Join(folder, relative)
	if IsMounted(folder) && !IsMounted(joined) {
		return folder + string(filepath.Separator) + relative
	}
	return joined
}

// dispatch calls mounted for a path under MountPoint, and local for any other path.
func dispatch[T any](m Mount, path string, local func(string) (T, error), mounted func(fs.FS, string) (T, error)) (none T, _ error) {
	if m.FS == nil || !IsMounted(path) {
		return local(path)
	}
	_, name, _ := strings.Cut(filepath.ToSlash(path), "/")
	if name = cmp.Or(name, "."); !fs.ValidPath(name) {
		return none, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	return mounted(m.FS, name)
}

// Open opens a file for reading.
func (m Mount) Open(path string) (fs.File, error) {
	return dispatch(m, path, func(path string) (fs.File, error) { return os.Open(path) }, fs.FS.Open)
}

// Stat is as os.Stat.
func (m Mount) Stat(path string) (fs.FileInfo, error) { return dispatch(m, path, os.Stat, fs.Stat) }

// Lstat is as os.Lstat.
func (m Mount) Lstat(path string) (fs.FileInfo, error) { return dispatch(m, path, os.Lstat, fs.Lstat) }

// ReadDir is as os.ReadDir.
func (m Mount) ReadDir(path string) ([]fs.DirEntry, error) {
	return dispatch(m, path, os.ReadDir, fs.ReadDir)
}

// Over returns a storage that reads mounted paths from the fs.FS, and leaves all others to the one beneath.
func (m Mount) Over(beneath Storage) Storage {
	if m.FS == nil {
		return beneath
	}
	return mountedStorage{beneath, m}
}

type mountedStorage struct {
	Storage
	mount Mount
}

func (s mountedStorage) Glob(ctx context.Context, pattern string) ([]string, error) {
	switch {
	case !IsMounted(pattern):
		return s.Storage.Glob(ctx, pattern)
	case !IsMounted(filepath.Clean(pattern)):
		return nil, nil
	}
	return (&Local{FS: s.mount}).Glob(ctx, pattern)
}

func (s mountedStorage) Size(ctx context.Context, path string) (int64, error) {
	if !IsMounted(path) {
		return s.Storage.Size(ctx, path)
	}
	input, err := s.Open(ctx, path)
	if err != nil {
		return 0, err
	}
	return input.Size(), input.Close()
}

// Open gives as a stream any file that cannot be read at an offset, such as a member of a zip archive.
func (s mountedStorage) Open(ctx context.Context, path string) (Input, error) {
	if !IsMounted(path) {
		return s.Storage.Open(ctx, path)
	}
	file, err := s.mount.Open(path)
	if err != nil {
		return nil, err
	}
	return inputOf(ctx, path, file)
}

func (s mountedStorage) OpenFolder(ctx context.Context, path string) (Folder, error) {
	folder, err := s.Storage.OpenFolder(ctx, path)
	if err != nil {
		return nil, err
	}
	return mountedFolder{folder, s.mount}, nil
}

// mountedFolder keeps outputs from replacing mounted files that are also on disk, as those of os.DirFS are.
type mountedFolder struct {
	Folder
	mount Mount
}

func (f mountedFolder) Expect(inputs []string, targets []Target) error {
	var stored []string
	for _, path := range inputs {
		if !IsMounted(path) {
			stored = append(stored, path)
		} else if file, err := f.mount.Open(path); err == nil {
			if onDisk, is := file.(*os.File); is {
				stored = append(stored, onDisk.Name())
			}
			_ = file.Close() // Nothing was read.
		}
	}
	return f.Folder.Expect(stored, targets)
}
