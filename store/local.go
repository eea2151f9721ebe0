package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Local is Storage on a file system.
type Local struct {
	FS FileSystem
	// Stdin and Stdout stand behind the path "-".
	Stdin  io.Reader
	Stdout io.Writer
}

// NewLocal returns the storage of this process.
func NewLocal() *Local {
	l := &Local{FS: OS, Stdin: os.Stdin, Stdout: os.Stdout}
	if wasClosed(os.Stdin) {
		l.Stdin = closedStream{}
	}
	if wasClosed(os.Stdout) {
		l.Stdout = closedStream{}
	}
	return l
}

// closedStream stands for a standard stream that the process was started without.
type closedStream struct{}

func (closedStream) Read([]byte) (int, error) {
	return 0, errors.New("standard input is closed, or is the null device; for an input with no records, bind DUMMY")
}

func (closedStream) Write([]byte) (int, error) {
	return 0, errors.New("it is closed, or is the null device; to drop an output, bind DUMMY")
}

// IsPattern reports whether a path has wildcards.
func IsPattern(path string) bool { return strings.ContainsAny(path, "*?[") }

// IsStream reports whether a path means something to this process alone, or is a pipe or a device.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	return namesStream(path) || err == nil && isPipeOrDevice(info)
}

// namesStream reports whether a path names one of this process's descriptors, even if that
// descriptor is a regular file.
func namesStream(path string) bool {
	return path == StandardStream || strings.HasPrefix(path, "/dev/std") || strings.HasPrefix(path, "/dev/fd/")
}

func isPipeOrDevice(info fs.FileInfo) bool { return !info.Mode().IsRegular() && !info.IsDir() }

// Glob matches files as a shell does, so a wildcard skips hidden names. But if a file has
// exactly the pattern's name, brackets and all, only that file matches.
func (l *Local) Glob(_ context.Context, pattern string) ([]string, error) {
	paths, err := l.match(filepath.Clean(pattern), false)
	slices.Sort(paths)
	return paths, err
}

// match finds the files that fit a clean pattern, or the folders if folders is set.
func (l *Local) match(pattern string, folders bool) ([]string, error) {
	if !IsPattern(pattern) {
		return l.appendIfKind(nil, pattern, folders)
	}
	dirs, err := l.match(filepath.Dir(pattern), true)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, dir := range dirs {
		names, err := l.matchIn(dir, filepath.Base(pattern))
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if paths, err = l.appendIfKind(paths, filepath.Join(dir, name), folders); err != nil {
				return nil, err
			}
		}
	}
	return paths, nil
}

func (l *Local) matchIn(dir, pattern string) ([]string, error) {
	if !IsPattern(pattern) {
		return []string{pattern}, nil
	}
	entries, err := l.FS.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == pattern }) {
		return []string{pattern}, nil
	}
	var names []string
	for _, entry := range entries {
		matched, err := filepath.Match(pattern, entry.Name())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", pattern, err)
		}
		if matched && (entry.Name()[0] != '.' || pattern[0] == '.') {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// appendIfKind appends path if it is a file, or if it is a folder and folders is set. A broken link
// counts as a file, so that a partition that has gone causes an error and is not silently left out.
func (l *Local) appendIfKind(paths []string, path string, folders bool) ([]string, error) {
	info, err := l.FS.Stat(path)
	if absent(err) {
		info, err = l.FS.Lstat(path)
	}
	if err == nil && info.IsDir() == folders {
		paths = append(paths, path)
	}
	return paths, unlessAbsent(err)
}

// Size implements Storage. A folder is an error.
func (l *Local) Size(_ context.Context, path string) (int64, error) {
	if path == StandardStream {
		return -1, nil
	}
	info, err := l.FS.Stat(path)
	if err != nil {
		return 0, err
	}
	return sizeOf(path, info)
}

func sizeOf(path string, info fs.FileInfo) (int64, error) {
	switch {
	case info.IsDir():
		return 0, fmt.Errorf("%s is a folder; name its files, as in %s", path, filepath.Join(path, "*"))
	case info.Mode().IsRegular():
		return info.Size(), nil
	}
	return -1, nil
}

// Open opens a file, or as a stream a pipe or device.
func (l *Local) Open(ctx context.Context, path string) (Input, error) {
	if path == StandardStream || path == "/dev/stdin" && l.Stdin == (closedStream{}) {
		return &streamInput{ctx, io.NopCloser(l.Stdin)}, nil
	}
	// Opening a named pipe waits for its writer.
	handle, err := interruptible(ctx, func() (Handle, error) { return l.FS.OpenFile(path, os.O_RDONLY, 0) })
	if err != nil {
		return nil, err
	}
	return inputOf(ctx, path, handle)
}

// inputOf makes an Input of an open file, or closes the file.
func inputOf(ctx context.Context, path string, file fs.File) (Input, error) {
	var size int64
	info, err := file.Stat()
	if err == nil {
		size, err = sizeOf(path, info)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	handle, ranged := file.(rangedFile)
	if size < 0 || !ranged {
		return &streamInput{ctx, file}, nil
	}
	return &fileInput{handle: handle, path: path, size: size, modified: info.ModTime()}, nil
}

type rangedFile interface {
	io.ReaderAt
	io.Closer
}

// fileInput reads a regular file up to the size that the file had when it was opened.
type fileInput struct {
	handle   rangedFile
	path     string
	size     int64
	modified time.Time
	// next is where Read goes on.
	next int64
}

func (f *fileInput) Size() int64         { return f.size }
func (f *fileInput) Modified() time.Time { return f.modified }
func (f *fileInput) Close() error        { return f.handle.Close() }

func (f *fileInput) ReadAt(p []byte, offset int64) (int, error) {
	want := int(max(0, min(int64(len(p)), f.size-offset)))
	n, err := f.handle.ReadAt(p[:want], min(offset, f.size))
	if n == want {
		err = nil // A ReaderAt may report the end along with the last bytes.
	}
	switch {
	case errors.Is(err, io.EOF):
		return n, Shrank(f.path, f.size, offset+int64(n))
	case err == nil && n < len(p):
		return n, io.EOF
	}
	return n, err
}

// Shrank is the error of an input that was cut short while a run was using it.
func Shrank(path string, before, now int64) error {
	return fmt.Errorf("%s shrank during the run: it had %d bytes, and now has no more than %d", path, before, now)
}

func (f *fileInput) Read(p []byte) (int, error) {
	n, err := f.ReadAt(p, f.next)
	f.next += int64(n)
	if n > 0 && errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

type streamInput struct {
	ctx context.Context
	io.ReadCloser
}

func (*streamInput) Size() int64                       { return -1 }
func (*streamInput) ReadAt([]byte, int64) (int, error) { return 0, errors.ErrUnsupported }

func (s *streamInput) Read(p []byte) (int, error) {
	return interruptible(s.ctx, func() (int, error) { return s.ReadCloser.Read(p) })
}

// interruptible makes a call that may block for ever on a pipe, and abandons the call if ctx is cancelled.
func interruptible[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var none, result T
	if ctx.Err() != nil {
		return none, context.Cause(ctx)
	}
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
