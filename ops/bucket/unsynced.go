package bucket

import (
	"io/fs"

	"github.com/onepass/onepass/store"
)

// SkipSyncs is for a storage whose local files are of no use after a crash.
func (s *Storage) SkipSyncs() { s.FS = unsynced{s.FS} }

type unsynced struct{ store.FileSystem }

func (unsynced) SyncDir(string) error { return nil }

func (u unsynced) OpenFile(name string, flag int, perm fs.FileMode) (store.Handle, error) {
	handle, err := u.FileSystem.OpenFile(name, flag, perm)
	if err != nil {
		return nil, err
	}
	return unsyncedFile{handle}, nil
}

type unsyncedFile struct{ store.Handle }

func (unsyncedFile) Sync() error { return nil }
