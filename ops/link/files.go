package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/onepass/onepass/internal/store"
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
	f, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name()) //nolint:errcheck // It is gone if all went well.
	_, err = f.Write(append(content, '\n'))
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return err
	}
	return store.OS.SyncDir(filepath.Dir(path))
}

// copyFile makes a new, durable file from another, by way of a function that looks at what passes.
func copyFile(from, to string, mode os.FileMode, through func(io.Reader, io.Writer) error) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // It was only read.
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return errors.Join(through(source, target), target.Sync(), target.Close())
}

// lock waits for a lock that the system frees if the process dies.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), privateFolder); err != nil {
		return nil, err
	}
	file := flock.New(path)
	if _, err := file.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = file.Unlock() }, nil
}
