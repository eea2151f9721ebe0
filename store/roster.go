package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Roster is the rules that every kind of Folder publishes by: which targets are
// refused, what is said of each file, and how sets are replaced. It touches no
// storage. Locate and Enrol are safe from several threads at once.
type Roster struct {
	// Find says where a target goes. It is given only names that stay within the folder as they are spelt.
	Find func(Target) (Place, error)
	// FoldCase says that paths that differ only in case name one file.
	FoldCase bool

	mutex   sync.Mutex
	claims  claims
	entries []*Entry
	// sets holds the new members of each set that this run replaces.
	sets map[string][]string
}

// Locate returns a target's place, unless a run must not write there.
func (r *Roster) Locate(target Target) (Place, error) {
	if target.Path == "" {
		if err := checkName(target.Name); err != nil {
			return Place{}, err
		}
	}
	p, err := r.Find(target)
	switch {
	case err != nil || p.stream:
		return p, err
	case isReserved(p.Brief):
		return p, Refuse(p, "the name is kept for the run's own use")
	}
	return p, p.spareInput()
}

// Plan does for the targets what Folder.Expect says.
func (r *Roster) Plan(targets []Target) error {
	planned := claims{}
	for _, target := range targets {
		if target.Set != "" {
			if err := checkName(target.Name); err != nil {
				return err
			}
			r.addToSet(target.Set)
			continue
		}
		p, err := r.Locate(target)
		if err != nil {
			return err
		}
		if err := r.claim(planned, p); err != nil {
			return err
		}
	}
	return nil
}

// Enrol gives a place to one file of the run.
func (r *Roster) Enrol(target Target, p Place) (*Entry, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.claims == nil {
		r.claims = claims{}
	}
	if err := r.claim(r.claims, p); err != nil {
		return nil, err
	}
	if target.Set != "" && !p.stream {
		r.addToSet(target.Set, p.Brief)
	}
	entry := &Entry{Place: p, file: File{Path: p.Brief, Target: target, Stream: p.stream}}
	r.entries = append(r.entries, entry)
	return entry, nil
}

// Files is that of Folder.
func (r *Roster) Files() (files []File) {
	for _, entry := range r.entries {
		if entry.finished {
			files = append(files, entry.file)
		}
	}
	slices.SortFunc(files, func(a, b File) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Target.Name, b.Target.Name))
	})
	return files
}

// CheckFinished must pass before anything is published.
func (r *Roster) CheckFinished() error {
	for _, entry := range r.entries {
		if !entry.finished {
			return fmt.Errorf("%s was never finished", entry.Place)
		}
	}
	return nil
}

// claims tells the paths that a run's files take (true) from the folders above them (false).
type claims map[string]bool

func (r *Roster) claim(c claims, p Place) error {
	if p.stream && p.Path != StandardStream {
		return nil // Outputs may share a device.
	}
	if _, taken := c[r.key(p.Path)]; taken {
		return Refuse(p, "two outputs go there; give one of them another name")
	}
	for end, char := range filepath.ToSlash(p.Path) {
		if char != '/' || end == 0 {
			continue
		}
		dir := p.Path[:end]
		if c[r.key(dir)] {
			return Refuse(p, dir+" is another output")
		}
		c[r.key(dir)] = false
	}
	c[r.key(p.Path)] = true
	return nil
}

// key is the same for paths that name one file.
func (r *Roster) key(path string) string {
	if r.FoldCase {
		return strings.ToLower(path)
	}
	return path
}

func (r *Roster) addToSet(set string, members ...string) {
	if r.sets == nil {
		r.sets = map[string][]string{}
	}
	r.sets[set] = append(r.sets[set], members...)
}

// ReplaceSets returns the members of earlier runs' sets that must go, and the new
// content of the folder's SetsName, which is nil if the run has no set.
func (r *Roster) ReplaceSets(read func(name string) ([]byte, error)) (stale []string, list []byte, err error) {
	if len(r.sets) == 0 {
		return nil, nil, nil
	}
	earlier := map[string][]string{}
	if list, err = read(SetsName); err == nil {
		err = json.Unmarshal(list, &earlier)
	}
	if err = unlessAbsent(err); err != nil {
		return nil, nil, fmt.Errorf("the output folder's %s: %w", SetsName, err)
	}
	sets := maps.Clone(r.sets)
	for set, members := range earlier {
		_, replaced := r.sets[set]
		kept := members[:0]
		for _, name := range members {
			p, err := r.Locate(Target{Name: name})
			refused := errors.Is(err, ErrTarget) // It lies outside the folder, or has become an input.
			if err != nil && !refused {
				return nil, nil, err
			}
			switch _, taken := r.claims[r.key(p.Path)]; {
			case taken:
			case !replaced:
				kept = append(kept, name)
			case !refused:
				stale = append(stale, name)
			}
		}
		if !replaced {
			sets[set] = kept
		}
	}
	for _, members := range sets {
		slices.Sort(members)
	}
	list, err = json.Marshal(sets)
	return stale, list, err
}

// Entry is one file of a Roster. An Output tells it of all that it is given.
type Entry struct {
	Place    Place
	file     File
	checksum Checksum
	finished bool
}

// Add counts p as the next bytes of the file, and returns their offset.
func (e *Entry) Add(p []byte) (offset int64) {
	offset = e.file.Bytes
	e.file.Bytes += int64(len(p))
	_, _ = e.checksum.Write(p)
	return offset
}

// Size is the bytes added so far.
func (e *Entry) Size() int64 { return e.file.Bytes }

// Finish is that of Output. It never fails.
func (e *Entry) Finish(records int64) error {
	e.file.Records, e.file.Checksum, e.finished = records, e.checksum.String(), true
	return nil
}

// KeptOnFailure reports whether Folder.Fail publishes the file.
func (e *Entry) KeptOnFailure() bool { return e.finished && e.file.Target.KeptOnFailure }
