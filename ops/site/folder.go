// Package site is the ground that gvbsvc stands on: the store folder, the NATS
// server embedded on it, and the connection to that server or to another.
//
// A store folder is its owner's alone, and holds:
//
//	format        the version of this layout, and of the records in the server
//	credential    an NKey seed; only its public key ever leaves the process
//	setup.lock    locked while the store is being made
//	manager.lock  locked while a manager lives
//	run.lock      locked as well if that manager is only one for direct runs
//	server.lock   locked while a server has jetstream/ open, as two would lose writes
//	address       where that server listens
//	cluster       present once the server has been one of a cluster
//	jetstream/    the server's streams
//	stamp         the last stamp drawn, under stamp.lock
//	exchange/     the files of package link
//	logs/         one file for each start of an agent, and the server's own
//	files/        the runs' files, unless the manager puts them elsewhere
package site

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

	"github.com/gofrs/flock"

	"github.com/onepass/onepass/store"
)

// Format is the version of the store that this program writes. It also reads version 1, and upgrades it.
const Format = "2"

const (
	formatFile     = "format"
	credentialFile = "credential"
	addressFile    = "address"
	clusterFile    = "cluster"
	setupLock      = "setup.lock"
	managerLock    = "manager.lock"
	runLock        = "run.lock"
	serverLock     = "server.lock"
)

// ErrManaged says that a store already has its manager.
var ErrManaged = errors.New("another manager is using this store")

// Folder is the absolute path of a store.
type Folder string

// OpenFolder opens a store, and makes one of a folder that is missing or empty.
func OpenFolder(ctx context.Context, path string) (Folder, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	f := Folder(path)
	version, err := os.ReadFile(f.Path(formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		if err = f.create(ctx); err == nil {
			version, err = os.ReadFile(f.Path(formatFile))
		}
	}
	if err != nil {
		return "", err
	}
	return f, CheckFormat("the store "+path, string(version))
}

// CheckFormat refuses a version that this program cannot read.
func CheckFormat(what, version string) error {
	if found := strings.TrimSpace(version); found != Format && found != "1" {
		return fmt.Errorf("%s has format version %.20q, and this program reads versions up to %s", what, found, Format)
	}
	return nil
}

// upgrade marks the store as being of this release. The caller holds the server's lock.
func (f Folder) upgrade() error {
	if version, err := os.ReadFile(f.Path(formatFile)); err != nil || strings.TrimSpace(string(version)) == Format {
		return err
	}
	return f.Write(formatFile, []byte(Format+"\n"))
}

// Path returns the path of something within the store.
func (f Folder) Path(names ...string) string {
	return filepath.Join(string(f), filepath.Join(names...))
}

func (f Folder) has(name string) bool {
	_, err := os.Stat(f.Path(name))
	return err == nil
}

// create keeps a credential that was put there beforehand, as on the further machines of a cluster.
func (f Folder) create(ctx context.Context) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(string(f))
	if err != nil {
		return err
	}
	foreign := func(entry fs.DirEntry) bool {
		ours := []string{setupLock, credentialFile, formatFile, "lost+found"}
		return !slices.Contains(ours, entry.Name()) && !strings.HasPrefix(entry.Name(), store.DraftPrefix)
	}
	if slices.ContainsFunc(entries, foreign) && !f.has(formatFile) {
		return fmt.Errorf("%s holds other files, and is not a store; give --store a new or empty folder", f)
	}
	lock, err := Lock(ctx, f.Path(setupLock))
	if err != nil {
		return err
	}
	defer lock.Close()
	if f.has(formatFile) {
		return nil
	}
	if err := os.Chmod(string(f), 0o700); err != nil {
		return err
	}
	if f.has(credentialFile) {
		err = os.Chmod(f.Path(credentialFile), 0o600)
	} else {
		err = f.createCredential()
	}
	if err != nil {
		return err
	}
	return f.Write(formatFile, []byte(Format+"\n"))
}

// Write replaces a file of the store as a whole, for its owner's eyes only.
func (f Folder) Write(name string, content []byte) error {
	return store.ReplaceFile(f.Path(name), content)
}

// Lock waits for a lock that the system frees if the process dies. Closing it lets it go.
func Lock(ctx context.Context, path string) (io.Closer, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, err
	}
	return lock, nil
}

// LogPath returns the path of a log.
func (f Folder) LogPath(name string) string { return f.Path("logs", filepath.Base(name)) }

// OpenLog opens a log to add to it.
func (f Folder) OpenLog(name string) (*os.File, error) {
	if err := os.MkdirAll(f.Path("logs"), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(f.LogPath(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// Manage makes the caller the store's one manager, or else returns ErrManaged. It waits for a manager that is only for direct runs.
func (f Folder) Manage(ctx context.Context) (io.Closer, error) {
	turn, err := Lock(ctx, f.Path(runLock))
	if err != nil {
		return nil, err
	}
	defer turn.Close()
	return f.tryLock(managerLock)
}

// ManageRuns is Manage for a manager that lasts only as long as there are direct runs. It does not wait.
func (f Folder) ManageRuns() (io.Closer, error) {
	turn, err := f.tryLock(runLock)
	if err != nil {
		return nil, err
	}
	lock, err := f.tryLock(managerLock)
	if err != nil {
		return nil, errors.Join(err, turn.Close())
	}
	return bothLocks{lock, turn}, nil
}

type bothLocks [2]io.Closer

func (l bothLocks) Close() error { return errors.Join(l[0].Close(), l[1].Close()) }

func (f Folder) tryLock(name string) (io.Closer, error) {
	lock := flock.New(f.Path(name))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, err
	case !locked:
		return nil, fmt.Errorf("%s: %w", f, ErrManaged)
	}
	return lock, nil
}
