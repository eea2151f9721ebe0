package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/onepass/onepass/store"
)

// linesFile lists a batch's lines, on the shelf where each is kept under its index.
const linesFile = "lines.json"

// shelf is the folder in the store that holds one batch's files.
type shelf string

func (s shelf) file(line int) string { return filepath.Join(string(s), strconv.Itoa(line)) }

func (s shelf) lines() (lines []Line, err error) {
	err = readJSON(filepath.Join(string(s), linesFile), &lines)
	return lines, err
}

// label records the lines. It also makes the names of their files durable.
func (s shelf) label(lines []Line) error {
	if err := writeJSON(filepath.Join(string(s), linesFile), lines); err != nil {
		return err
	}
	return store.OS.SyncDir(filepath.Dir(string(s)))
}

func (s shelf) clear() error { return os.RemoveAll(string(s)) }

// fill copies files to an empty shelf, and describes them.
func (s shelf) fill(ctx context.Context, files []file) ([]Line, error) {
	if err := cmp.Or(s.clear(), os.Mkdir(string(s), privateFolder)); err != nil {
		return nil, err
	}
	lines := make([]Line, len(files))
	for i, f := range files {
		lines[i] = Line{Name: f.name, Private: f.private, Settings: f.settings}
		if err := copyFile(f.path, s.file(i), privateFile, func(r io.Reader, w io.Writer) error { return lines[i].measure(ctx, r, w) }); err != nil {
			return nil, err
		}
		if f.checksum != "" && f.checksum != lines[i].Checksum {
			return nil, fmt.Errorf("%s has changed: its checksum is %s, and the control report says %s", f.path, lines[i].Checksum, f.checksum)
		}
	}
	return lines, s.label(lines)
}

// prepare gives each line a file of its size, for the pieces to fill. It has the mode that it will be imported
// with, as the shelf itself keeps others out.
func (s shelf) prepare(lines []Line) error {
	if err := cmp.Or(s.clear(), os.MkdirAll(string(s), privateFolder)); err != nil {
		return err
	}
	for i, line := range lines {
		if err := cmp.Or(os.WriteFile(s.file(i), nil, line.mode()), os.Truncate(s.file(i), line.Bytes)); err != nil {
			return err
		}
	}
	return s.label(lines)
}

// check verifies every file, and makes it durable.
func (s shelf) check(ctx context.Context) error {
	lines, err := s.lines()
	if err != nil {
		return err
	}
	for i, line := range lines {
		f, err := os.OpenFile(s.file(i), os.O_RDWR, 0)
		if err != nil {
			return err
		}
		synced := make(chan error, 1)
		go func() { synced <- f.Sync() }()
		if err := errors.Join(line.verify(ctx, f, io.Discard), <-synced, f.Close()); err != nil {
			return err
		}
	}
	return nil
}

// copyOut makes a new folder of the shelf's files, checking each once more as it goes.
func (s shelf) copyOut(ctx context.Context, folder string) error {
	lines, err := s.lines()
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the batch %w: its files are gone", errDamaged)
	}
	if err := cmp.Or(err, os.RemoveAll(folder)); err != nil {
		return err
	}
	folders := map[string]bool{}
	for i, line := range lines {
		if !exists(s.file(i)) {
			return fmt.Errorf("%s %w: it is gone", line.Name, errDamaged)
		}
		path := filepath.Join(folder, line.Name)
		if err := os.MkdirAll(filepath.Dir(path), sharedFolder); err != nil {
			return err
		}
		if err := line.copy(ctx, s.file(i), path); err != nil {
			return err
		}
		for path != filepath.Dir(folder) {
			path = filepath.Dir(path)
			folders[path] = true
		}
	}
	for path := range folders {
		if err := store.OS.SyncDir(path); err != nil {
			return err
		}
	}
	return nil
}

// copy gives the line's file a new name, by a hard link if that can serve, and checks it.
func (l Line) copy(ctx context.Context, from, to string) error {
	if !hardLink(from, to, l.mode()) {
		return copyFile(from, to, l.mode(), func(r io.Reader, w io.Writer) error { return l.verify(ctx, r, w) })
	}
	f, err := os.Open(to)
	if err != nil {
		return err
	}
	return errors.Join(l.verify(ctx, f, io.Discard), f.Close())
}

// mode is that of the imported file.
func (l Line) mode() fs.FileMode {
	if l.Private {
		return privateFile
	}
	return sharedFile
}
