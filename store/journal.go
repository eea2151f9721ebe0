package store

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// journal lists the removals and renames that publish a run. Every step is idempotent, so
// recovery replays the journal from the top. Paths are as shortPath writes them.
type journal struct {
	Remove []string
	Files  []move
	Report []move
}

type move struct {
	From, To journalPath
	Mode     fs.FileMode
}

// journalPath is a path whose bytes survive JSON. A path that is not UTF-8 is written as a zero byte and then hex.
type journalPath string

func (p journalPath) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(p)) {
		return []byte(p), nil
	}
	return hex.AppendEncode([]byte{0}, []byte(p)), nil
}

func (p *journalPath) UnmarshalText(text []byte) (err error) {
	if digits, inHex := bytes.CutPrefix(text, []byte{0}); inHex {
		text, err = hex.AppendDecode(nil, digits)
	}
	*p = journalPath(text)
	return err
}

// recoverKilledRun replays the journal of a killed run, if there is one, and removes what that run staged.
func (f *folder) recoverKilledRun() error {
	info, err := f.fs.Lstat(f.workPath())
	if err != nil {
		return unlessAbsent(err)
	}
	if !info.IsDir() {
		return f.fs.Remove(f.workPath())
	}
	content, err := readFile(f.fs, f.workPath(journalName))
	if err == nil {
		var j journal
		if json.Unmarshal(content, &j) != nil || !f.isSafe(j) {
			return fmt.Errorf("%s is damaged; remove %s and run the pass again", f.workPath(journalName), f.workPath())
		}
		if err := f.replay(j); err != nil {
			return fmt.Errorf("completing the publication of an earlier run: %w", err)
		}
	} else if errors.Is(err, fs.ErrPermission) {
		if f.fs.Remove(f.workPath()) == nil { // The run was killed before it could share the folder, so the folder is empty.
			return nil
		}
		return fmt.Errorf("%w: another user's run was killed here; that user, or root, must run gvbmr95 verify on the folder and then remove %s", err, f.workPath())
	} else if !absent(err) {
		return err
	}
	return f.clear()
}

// isSafe reports whether a journal does only what a run could do. The output folder may have been
// copied from elsewhere, so the journal is not trusted. Each move must go from a staging folder to
// a path below that folder's parent, and each removal must be within the output folder.
func (f *folder) isSafe(j journal) bool {
	for _, m := range slices.Concat(j.Files, j.Report) {
		staging := filepath.Dir(f.fullPath(string(m.From)))
		to, err := f.resolve(f.fullPath(string(m.To)))
		if err != nil || !isStaging(staging) {
			return false
		}
		if below, err := filepath.Rel(filepath.Dir(staging), to.Path); err != nil || !filepath.IsLocal(below) {
			return false
		}
	}
	return !slices.ContainsFunc(j.Remove, func(name string) bool {
		_, err := f.locateName(name)
		return err != nil || checkName(name) != nil
	})
}

func isStaging(path string) bool { return strings.HasPrefix(filepath.Base(path), workName) }

// replay carries out a journal, and then removes it.
func (f *folder) replay(j journal) error {
	if err := f.fs.SyncDir(f.workPath()); err != nil {
		return err
	}
	for _, m := range slices.Backward(j.Report) {
		// Remove the old report. If the staged report is gone, an earlier replay has put the new
		// report in place, and that must stay.
		_, err := f.fs.Lstat(f.fullPath(string(m.From)))
		if err == nil {
			err = f.fs.Remove(f.fullPath(string(m.To)))
		}
		if err = unlessAbsent(err); err != nil {
			return err
		}
	}
	if err := f.fs.SyncDir(f.root); err != nil {
		return err
	}
	for _, name := range j.Remove {
		if err := unlessAbsent(f.fs.Remove(f.fullPath(name))); err != nil {
			return err
		}
	}
	if err := f.move(j.Files); err != nil {
		return err
	}
	if err := f.move(j.Report); err != nil {
		return err
	}
	return f.fs.Remove(f.workPath(journalName))
}

// move renames the files that are still staged, and makes that durable.
func (f *folder) move(moves []move) error {
	changed := map[string]bool{f.root: true}
	for _, m := range moves {
		from, to := f.fullPath(string(m.From)), f.fullPath(string(m.To))
		if err := f.fs.Chmod(from, m.Mode.Perm()); absent(err) { // A power cut may have undone the Chmod in moves.
			continue
		} else if err != nil && !lacksModes(err) {
			return err
		}
		if dir := filepath.Dir(to); !changed[dir] {
			if err := f.makePublic(dir); err != nil {
				return err
			}
			// Sync every folder from dir up to the one that holds the staging folder, since any of them may be new.
			anchor := filepath.Dir(filepath.Dir(from))
			changed[anchor] = true
			for ; !changed[dir] && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
				changed[dir] = true
			}
		}
		if err := f.fs.Rename(from, to); err != nil {
			return err
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(changed)) {
		if err := f.fs.SyncDir(dir); err != nil {
			return err
		}
	}
	return nil
}

// lacksModes reports whether an error is what Chmod or Chgrp gives on a file system without
// Unix modes, such as FAT or SMB.
func lacksModes(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported)
}

// clear removes everything that was staged.
func (f *folder) clear() error {
	list, err := readFile(f.fs, f.workPath(elsewhereName))
	if err = unlessAbsent(err); err != nil {
		return err
	}
	stagings := strings.Split(string(list), "\x00")
	for _, staging := range stagings[:len(stagings)-1] { // An entry without its closing zero byte was cut short, so its folder was never made.
		if isStaging(staging) {
			// Another user's run may have staged files where this one cannot write.
			if err := f.fs.RemoveAll(f.fullPath(staging)); err != nil && !errors.Is(err, fs.ErrPermission) {
				return err
			}
		}
	}
	return f.fs.RemoveAll(f.workPath())
}
