package storetest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"testing/iotest"

	"github.com/onepass/onepass/store"
)

// Memory is a store.Inputs, store.Stage and store.Scratch that keeps its files in
// memory. The zero value is empty, and ready for use. Its methods are safe from
// several threads at once; its fields are for when none is running.
type Memory struct {
	// Files holds the inputs by path, and the outputs by their target's name.
	// An input whose path starts with "pipe" is a stream, which gives short reads.
	Files map[string][]byte
	// Finished describes the outputs that were finished, by their target's name.
	Finished map[string]store.File
	// NowOpen counts the inputs and temporary files that are not closed, and the
	// outputs that are not finished. MostOpen is the most there have been.
	NowOpen, MostOpen int
	// Before, if set, is called before each operation, from any thread.
	// If it returns an error, the operation fails with it.
	Before func(Operation) error

	mutex sync.Mutex
}

// Operation is something that a Memory is about to do.
type Operation struct {
	// Name is open, create, read, write or close. Finishing an output is close.
	Name string
	// Path is empty for a temporary file.
	Path string
	// Offset is where a ranged read or a write starts.
	Offset int64
}

// OneFile returns a Memory that holds one input.
func OneFile(path string, content []byte) *Memory {
	return &Memory{Files: map[string][]byte{path: content}}
}

// do makes an operation under the lock, unless Before fails it.
func (m *Memory) do(op Operation, action func() error) error {
	if m.Before != nil {
		if err := m.Before(op); err != nil {
			return err
		}
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return action()
}

// newFile counts a file as open. The lock is held.
func (m *Memory) newFile(path string) file {
	m.NowOpen++
	m.MostOpen = max(m.MostOpen, m.NowOpen)
	return file{memory: m, path: path}
}

// Glob matches the paths of Files.
func (m *Memory) Glob(_ context.Context, pattern string) ([]string, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.Files)), func(name string) bool {
		matched, _ := path.Match(pattern, name)
		return !matched
	}), nil
}

// Size is that of store.Storage.
func (m *Memory) Size(_ context.Context, path string) (int64, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.size(path)
}

func (m *Memory) size(path string) (int64, error) {
	content, ok := m.Files[path]
	switch {
	case !ok:
		return 0, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	case strings.HasPrefix(path, "pipe"):
		return -1, nil
	}
	return int64(len(content)), nil
}

// Open opens one of Files. Ranged reads see later changes to it.
func (m *Memory) Open(_ context.Context, path string) (opened store.Input, err error) {
	err = m.do(Operation{Name: "open", Path: path}, func() error {
		size, err := m.size(path)
		if err != nil {
			return err
		}
		var reader io.Reader = bytes.NewReader(m.Files[path])
		if size < 0 {
			reader = iotest.DataErrReader(iotest.HalfReader(reader))
		}
		opened = &input{file: m.newFile(path), reader: reader, size: size}
		return nil
	})
	return opened, err
}

// Create refuses a name that Files has.
func (m *Memory) Create(target store.Target) (created store.Output, err error) {
	err = m.do(Operation{Name: "create", Path: target.Name}, func() error {
		if _, taken := m.Files[target.Name]; taken {
			return fmt.Errorf("%w %s: it is created twice", store.ErrTarget, target.Name)
		}
		if m.Files == nil {
			m.Files = map[string][]byte{}
		}
		m.Files[target.Name] = []byte{}
		created = &output{file: m.newFile(target.Name), target: target}
		return nil
	})
	return created, err
}

// Temp makes a file that is not among Files.
func (m *Memory) Temp() (created store.Temp, err error) {
	err = m.do(Operation{Name: "create"}, func() error {
		created = &temp{file: m.newFile("")}
		return nil
	})
	return created, err
}

// file is what the inputs, outputs and temporary files of a Memory share.
type file struct {
	memory *Memory
	path   string
	closed bool
}

func (f *file) do(name string, offset int64, action func() error) error {
	return f.memory.do(Operation{Name: name, Path: f.path, Offset: offset}, func() error {
		if f.closed {
			return fs.ErrClosed
		}
		return action()
	})
}

// Close lets the file go even when it fails, as the system does.
func (f *file) Close() error {
	err := f.do("close", 0, func() error { return nil })
	f.memory.mutex.Lock()
	defer f.memory.mutex.Unlock()
	if !f.closed {
		f.closed = true
		f.memory.NowOpen--
	}
	return err
}

type input struct {
	file
	reader io.Reader
	size   int64
}

func (in *input) Size() int64 { return in.size }

func (in *input) Read(p []byte) (n int, err error) {
	err = in.do("read", 0, func() error {
		n, err = in.reader.Read(p)
		return err
	})
	return n, err
}

func (in *input) ReadAt(p []byte, offset int64) (n int, err error) {
	err = in.do("read", offset, func() error {
		n, err = bytes.NewReader(in.memory.Files[in.path]).ReadAt(p, offset)
		return err
	})
	return n, err
}

type output struct {
	file
	target store.Target
}

func (o *output) Write(p []byte) (int, error) {
	if err := o.Reserve(p)(); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Reserve copies late, so that a buffer reused too soon shows.
func (o *output) Reserve(p []byte) func() error {
	o.memory.mutex.Lock()
	defer o.memory.mutex.Unlock()
	files := o.memory.Files
	offset := len(files[o.path])
	files[o.path] = append(files[o.path], bytes.Repeat([]byte{'?'}, len(p))...)
	return func() error {
		return o.do("write", int64(offset), func() error {
			copy(files[o.path][offset:], p)
			return nil
		})
	}
}

func (o *output) Finish(records int64) error {
	if err := o.Close(); err != nil {
		return err
	}
	m := o.memory
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var checksum store.Checksum
	size, _ := checksum.Write(m.Files[o.path])
	if m.Finished == nil {
		m.Finished = map[string]store.File{}
	}
	m.Finished[o.path] = store.File{Path: o.path, Target: o.target, Records: records, Bytes: int64(size), Checksum: checksum.String()}
	return nil
}

type temp struct {
	file
	content []byte
}

func (t *temp) WriteAt(p []byte, offset int64) (n int, err error) {
	err = t.do("write", offset, func() error {
		missing := max(0, int(offset)+len(p)-len(t.content))
		t.content = append(t.content, make([]byte, missing)...)
		n = copy(t.content[offset:], p)
		return nil
	})
	return n, err
}

func (t *temp) ReadAt(p []byte, offset int64) (n int, err error) {
	err = t.do("read", offset, func() error {
		n, err = bytes.NewReader(t.content).ReadAt(p, offset)
		return err
	})
	return n, err
}

// Discard is a store.Stage whose files keep nothing, for benchmarks.
var Discard store.Stage = discard{}

type discard struct{}

func (discard) Create(store.Target) (store.Output, error) { return discard{}, nil }
func (discard) Write(p []byte) (int, error)               { return len(p), nil }
func (discard) Reserve([]byte) func() error               { return func() error { return nil } }
func (discard) Finish(int64) error                        { return nil }
