package link

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/onepass/onepass/store"
)

// The store's files are for its owner alone. Imported files follow the umask, as outputs do.
const (
	privateFolder, privateFile = 0o700, 0o600
	sharedFolder, sharedFile   = 0o777, 0o666
)

func readJSON(path string, v any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, v); err != nil {
		return fmt.Errorf("%s %w: %w", path, errDamaged, err)
	}
	return nil
}

// writeJSON replaces a private file in one step, and durably.
func writeJSON(path string, v any) error {
	content, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return store.ReplaceFile(path, append(content, '\n'))
}

// copyFile makes a new, durable file from another, by way of a function that looks at what passes.
func copyFile(from, to string, mode os.FileMode, through func(io.Reader, io.Writer) error) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return errors.Join(through(source, &eagerWriter{file: target}), target.Sync(), target.Close())
}

// eagerWriter has the disk start on each write at once, so that the sync at the end has little to wait for.
type eagerWriter struct {
	file            *os.File
	started, length int64
}

func (w *eagerWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	if w.length += int64(n); w.length-w.started >= 8<<20 {
		startWriteback(w.file, w.started, int(w.length-w.started))
		w.started = w.length
	}
	return n, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func writeAt(path string, content []byte, offset int64) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(content, offset)
	startWriteback(f, offset, len(content))
	return errors.Join(err, f.Close())
}

func readAt(path string, content []byte, offset int64) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.ReadFull(io.NewSectionReader(f, offset, int64(len(content))), content)
	return errors.Join(err, f.Close())
}
