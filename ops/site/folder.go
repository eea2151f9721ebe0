// Package site is the ground that gvbsvc stands on: the store folder, the NATS
// server embedded on it, and the connection to that server or to another.
//
// A store folder is its owner's alone, and holds:
//
//	format        the version of this layout, and of the records in the server
//	credential    an NKey seed; only its public key ever leaves the process
//	manager.lock  locked while a manager lives
//	server.lock   locked while a server has jetstream/ open, as two would lose writes
//	address       where that server listens
//	cluster       present once the server has been one of a cluster
//	jetstream/    the server's streams
//	stamp         the last stamp drawn, under stamp.lock
//	logs/         one file for each start of an agent, and the server's own
//	files/        the runs' files, unless the manager puts them elsewhere
package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nkeys"
)

// Format is the version of the store that this program reads and writes.
const Format = "1"

const (
	formatFile     = "format"
	credentialFile = "credential"
	addressFile    = "address"
	clusterFile    = "cluster"
	setupLock      = "setup.lock"
	managerLock    = "manager.lock"
	serverLock     = "server.lock"

	lockPoll = 20 * time.Millisecond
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

// CheckFormat refuses a version that is not Format.
func CheckFormat(what, version string) error {
	if found := strings.TrimSpace(version); found != Format {
		return fmt.Errorf("%s has format version %.20q, and this program reads version %s", what, found, Format)
	}
	return nil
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
		return !slices.Contains([]string{setupLock, credentialFile, formatFile, "lost+found"}, strings.TrimSuffix(entry.Name(), draftSuffix))
	}
	if slices.ContainsFunc(entries, foreign) && !f.has(formatFile) {
		return fmt.Errorf("%s holds other files, and is not a store; give --store a new or empty folder", f)
	}
	lock := flock.New(f.Path(setupLock))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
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

func (f Folder) createCredential() error {
	pair, err := nkeys.CreateUser()
	if err != nil {
		return err
	}
	seed, seedErr := pair.Seed()
	public, err := pair.PublicKey()
	if err = cmp.Or(seedErr, err); err != nil {
		return err
	}
	return f.Write(credentialFile, fmt.Appendf(nil, "# Keep this file secret. Its public key is %s\n%s\n", public, seed))
}

const draftSuffix = ".draft"

// Write replaces a file of the store as a whole, for its owner's eyes only. The caller keeps other writers away.
func (f Folder) Write(name string, content []byte) error {
	draft, err := os.OpenFile(f.Path(name+draftSuffix), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), f.Path(name))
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

// Manage makes the caller the store's one manager, or else returns ErrManaged.
func (f Folder) Manage() (release func(), err error) {
	lock := flock.New(f.Path(managerLock))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("%s: %w", f, ErrManaged)
	}
	return func() { _ = lock.Close() }, err
}

// credential is a key pair. The server knows its public half.
type credential struct {
	nkeys.KeyPair
	public string
}

func readCredential(path string) (credential, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return credential{}, fmt.Errorf("reading the credential: %w", err)
	}
	pair, err := nkeys.ParseDecoratedUserNKey(content)
	if err != nil {
		return credential{}, fmt.Errorf("%s is not a credential; copy the file of that name from a manager's store (%w)", path, err)
	}
	public, err := pair.PublicKey()
	return credential{pair, public}, err
}
