package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const tempPrefix, tempSuffix = "onepass-", ".spill"

// Scratch implements Storage. Its files are unlinked as soon as they are created, so the system frees them however
// the run ends. A file is left behind only by a kill between those two steps, or by a kill on Windows. Removing such
// files cannot harm a live run: on Unix the run does not need the name, and Windows will not remove an open file.
func (l *Local) Scratch(dir string) Scratch {
	entries, _ := l.FS.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, tempPrefix) && strings.HasSuffix(name, tempSuffix) {
			_ = l.FS.Remove(filepath.Join(dir, name)) // It may be another user's.
		}
	}
	return &scratch{l.FS, dir}
}

type scratch struct {
	fs  FileSystem
	dir string
}

func (s *scratch) Temp() (Temp, error) {
	if err := s.fs.MkdirAll(s.dir, ownerOnlyDir); err != nil {
		return nil, tempError(err)
	}
	name := filepath.Join(s.dir, tempPrefix+rand.Text()+tempSuffix)
	handle, err := s.fs.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, ownerOnly)
	if err != nil {
		return nil, tempError(err)
	}
	file := &temp{Handle: handle, fs: s.fs}
	if s.fs.Remove(name) != nil {
		file.name = name
	}
	return file, nil
}

type temp struct {
	Handle
	fs FileSystem
	// name is set if the file still has one.
	name string
}

func (t *temp) WriteAt(p []byte, offset int64) (int, error) {
	n, err := t.Handle.WriteAt(p, offset)
	if err != nil {
		err = tempError(err)
	}
	return n, err
}

func (t *temp) Close() error {
	err := t.Handle.Close()
	if t.name != "" {
		err = errors.Join(err, unlessAbsent(t.fs.Remove(t.name)))
	}
	return err
}

func tempError(err error) error {
	return fmt.Errorf("temporary file: %w (choose another folder with --temp, or give more --memory)", err)
}
