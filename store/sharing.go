package store

import (
	"io/fs"
	"path/filepath"
)

// access is who may use a file. The zero value stands for no file.
type access struct {
	mode fs.FileMode
	// group is noGroup on a system that has none.
	group int
}

const noGroup = -1

func accessOf(info fs.FileInfo) access { return access{info.Mode().Perm(), groupOf(info)} }

const groupBits, otherBits fs.FileMode = 0o070, 0o007

// grant sets the access of one of the run's own files, and returns the resulting mode. If the
// user may not change the file's group, the present group gets no more rights than everyone has.
func grant(fsys FileSystem, path string, to access) (fs.FileMode, error) {
	if to.group != noGroup {
		if err := fsys.Chgrp(path, to.group); lacksModes(err) || isForeignGroup(err) {
			to.mode &= ^groupBits | to.mode&otherBits<<3
		} else if err != nil {
			return 0, err
		}
	}
	if err := fsys.Chmod(path, to.mode); err != nil && !lacksModes(err) {
		return 0, err
	}
	return to.mode, nil
}

// share gives everyone who may write to the parent folder the owner's rights to a file or
// folder that the run has made. Those users can then recover from a killed run. Staged
// outputs are not shared: others can move or remove them, but not read them.
func share(fsys FileSystem, path string, mode fs.FileMode) error {
	above, err := fsys.Stat(filepath.Dir(path))
	if err != nil || !isShared(above) {
		return err
	}
	to := access{mode, noGroup}
	if above.Mode()&0o020 != 0 {
		to = access{mode | mode&0o700>>3, groupOf(above)}
	}
	if above.Mode()&0o002 != 0 {
		to.mode |= mode & 0o700 >> 6
	}
	if mode&0o100 != 0 {
		to.mode |= above.Mode() & fs.ModeSetgid // A folder passes its group on, as the one above does.
	}
	_, err = grant(fsys, path, to)
	return err
}

// isShared reports whether users other than a folder's owner may replace the files in it.
func isShared(dir fs.FileInfo) bool {
	return groupOf(dir) != noGroup && dir.Mode()&0o022 != 0 && dir.Mode()&fs.ModeSticky == 0
}

// makePrivate makes a folder for staged files.
func (f *folder) makePrivate(dir string) error {
	if err := f.fs.MkdirAll(dir, ownerOnlyDir); err != nil {
		return err
	}
	return share(f.fs, dir, ownerOnlyDir)
}

// makePublic makes a folder for published files, and any above it. Others may
// write to a new folder if they may write to the one that it is made in.
func (f *folder) makePublic(dir string) error {
	if _, err := f.fs.Lstat(dir); !absent(err) {
		return err
	}
	if err := f.makePublic(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := f.fs.MkdirAll(dir, fs.ModePerm); err != nil {
		return err
	}
	made, err := f.fs.Stat(dir)
	if err != nil {
		return err
	}
	return share(f.fs, dir, made.Mode().Perm())
}
