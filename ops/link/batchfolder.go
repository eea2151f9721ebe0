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

// entriesFile lists a batch's entries, in the folder where each file is kept under its index.
const entriesFile = "lines.json"

// batchFolder is the folder in the store that holds one batch's files.
type batchFolder string

func (s batchFolder) file(entry int) string { return filepath.Join(string(s), strconv.Itoa(entry)) }

func (s batchFolder) entries() (entries []Entry, err error) {
	err = readJSON(filepath.Join(string(s), entriesFile), &entries)
	return entries, err
}

// label records the entries. It also makes the names of their files durable.
func (s batchFolder) label(entries []Entry) error {
	if err := writeJSON(filepath.Join(string(s), entriesFile), entries); err != nil {
		return err
	}
	return store.OS.SyncDir(filepath.Dir(string(s)))
}

func (s batchFolder) clear() error { return os.RemoveAll(string(s)) }

// fill copies files to an empty folder, and describes them.
func (s batchFolder) fill(ctx context.Context, files []file) ([]Entry, error) {
	if err := cmp.Or(s.clear(), os.Mkdir(string(s), privateFolder)); err != nil {
		return nil, err
	}
	entries := make([]Entry, len(files))
	for i, f := range files {
		entries[i] = Entry{Name: f.name, Private: f.private, Settings: f.settings}
		if err := copyFile(f.path, s.file(i), privateFile, func(r io.Reader, w io.Writer) error { return entries[i].measure(ctx, r, w) }); err != nil {
			return nil, err
		}
		if f.checksum != "" && f.checksum != entries[i].Checksum {
			return nil, fmt.Errorf("%s has changed: its checksum is %s, and the control report says %s", f.path, entries[i].Checksum, f.checksum)
		}
	}
	return entries, s.label(entries)
}

// prepare gives each entry a file of its size, for the pieces to fill. It has the mode that it will be imported
// with, as the folder itself keeps others out.
func (s batchFolder) prepare(entries []Entry) error {
	if err := cmp.Or(s.clear(), os.MkdirAll(string(s), privateFolder)); err != nil {
		return err
	}
	for i, entry := range entries {
		if err := cmp.Or(os.WriteFile(s.file(i), nil, entry.mode()), os.Truncate(s.file(i), entry.Bytes)); err != nil {
			return err
		}
	}
	return s.label(entries)
}

// check verifies every file, and makes it durable.
func (s batchFolder) check(ctx context.Context) error {
	entries, err := s.entries()
	if err != nil {
		return err
	}
	for i, entry := range entries {
		f, err := os.OpenFile(s.file(i), os.O_RDWR, 0)
		if err != nil {
			return err
		}
		synced := make(chan error, 1)
		go func() { synced <- f.Sync() }()
		if err := errors.Join(entry.verify(ctx, f, io.Discard), <-synced, f.Close()); err != nil {
			return err
		}
	}
	return nil
}

// copyOut makes a new folder of the batch's files, checking each once more as it goes.
func (s batchFolder) copyOut(ctx context.Context, folder string) error {
	entries, err := s.entries()
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the batch %w: its files are gone", errDamaged)
	}
	if err := cmp.Or(err, os.RemoveAll(folder)); err != nil {
		return err
	}
	folders := map[string]bool{}
	for i, entry := range entries {
		if !exists(s.file(i)) {
			return fmt.Errorf("%s %w: it is gone", entry.Name, errDamaged)
		}
		path := filepath.Join(folder, entry.Name)
		if err := os.MkdirAll(filepath.Dir(path), sharedFolder); err != nil {
			return err
		}
		if err := entry.copy(ctx, s.file(i), path); err != nil {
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

// copy gives the entry's file a new name, by a hard link if that can serve, and checks it.
func (l Entry) copy(ctx context.Context, from, to string) error {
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
func (l Entry) mode() fs.FileMode {
	if l.Private {
		return privateFile
	}
	return sharedFile
}
