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

// journal lists what publishing does. Every step can be made again, so whoever
// finds a journal simply starts it from the top. Paths are brief.
type journal struct {
	Remove []string
	Files  []move
	Report []move
}

type move struct {
	From, To journalPath
	Mode     fs.FileMode
}

// journalPath is a path that keeps its bytes in JSON. One that is not UTF-8 is written in hex, after a zero byte.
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

// settle completes a killed run's journal, if it has one, and clears what it left.
func (f *folder) settle() error {
	info, err := f.fs.Lstat(f.work())
	if err != nil {
		return unlessAbsent(err)
	}
	if !info.IsDir() {
		return f.fs.Remove(f.work())
	}
	content, err := readFile(f.fs, f.work(journalName))
	if err == nil {
		var j journal
		if json.Unmarshal(content, &j) != nil || !f.sound(j) {
			return fmt.Errorf("%s is damaged; remove %s and run the pass again", f.work(journalName), f.work())
		}
		if err := f.complete(j); err != nil {
			return fmt.Errorf("completing the publication of an earlier run: %w", err)
		}
	} else if errors.Is(err, fs.ErrPermission) {
		if f.fs.Remove(f.work()) == nil { // Its run was killed before it could share it, so it is empty.
			return nil
		}
		return fmt.Errorf("%w: another user's run was killed here; that user, or root, must run gvbmr95 verify on the folder and then remove %s", err, f.work())
	} else if !absent(err) {
		return err
	}
	return f.clear()
}

// sound reports whether a journal does only what a run can do, for the folder
// may have come from elsewhere: it moves files from a staging folder to
// somewhere below that folder's parent, and removes none outside the output folder.
func (f *folder) sound(j journal) bool {
	for _, m := range slices.Concat(j.Files, j.Report) {
		staging := filepath.Dir(f.full(string(m.From)))
		to, err := f.resolve(f.full(string(m.To)))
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

// complete carries out a journal, and removes it.
func (f *folder) complete(j journal) error {
	if err := f.fs.SyncDir(f.work()); err != nil {
		return err
	}
	for _, m := range slices.Backward(j.Report) {
		// Once the staged report is gone, the one in its place is the new one.
		_, err := f.fs.Lstat(f.full(string(m.From)))
		if err == nil {
			err = f.fs.Remove(f.full(string(m.To)))
		}
		if err = unlessAbsent(err); err != nil {
			return err
		}
	}
	if err := f.fs.SyncDir(f.root); err != nil {
		return err
	}
	for _, name := range j.Remove {
		if err := unlessAbsent(f.fs.Remove(f.full(name))); err != nil {
			return err
		}
	}
	if err := f.move(j.Files); err != nil {
		return err
	}
	if err := f.move(j.Report); err != nil {
		return err
	}
	return f.fs.Remove(f.work(journalName))
}

// move renames the files that are still staged, and makes that durable.
func (f *folder) move(moves []move) error {
	changed := map[string]bool{f.root: true}
	for _, m := range moves {
		from, to := f.full(string(m.From)), f.full(string(m.To))
		if err := f.fs.Chmod(from, m.Mode.Perm()); absent(err) { // A loss of power may have undone the first.
			continue
		} else if err != nil && !isModeless(err) {
			return err
		}
		if dir := filepath.Dir(to); !changed[dir] {
			if err := f.makePublic(dir); err != nil {
				return err
			}
			// Any folder may be new from there up to the one that the file was staged in.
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

// isModeless reports whether a change of mode failed as it does on file systems that keep none, such as FAT and SMB.
func isModeless(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported)
}

// clear removes everything that was staged.
func (f *folder) clear() error {
	list, err := readFile(f.fs, f.work(elsewhereName))
	if err = unlessAbsent(err); err != nil {
		return err
	}
	stagings := strings.Split(string(list), "\x00")
	for _, staging := range stagings[:len(stagings)-1] { // What follows the last end mark was never made.
		if isStaging(staging) {
			// Another user's run may have staged files where this one cannot write.
			if err := f.fs.RemoveAll(f.full(staging)); err != nil && !errors.Is(err, fs.ErrPermission) {
				return err
			}
		}
	}
	return f.fs.RemoveAll(f.work())
}
