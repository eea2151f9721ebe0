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

// Catalog lists a run's outputs, and holds the rules that every kind of Folder shares: which
// targets are refused, what is recorded about each file, and how sets are replaced. It does
// no I/O itself. Locate and Register are safe from several threads at once.
type Catalog struct {
	// Find says where a target goes. It is only given names that have passed checkName.
	Find func(Target) (Destination, error)
	// FoldCase says that paths that differ only in case name one file.
	FoldCase bool

	mutex   sync.Mutex
	claims  claims
	entries []*Entry
	// sets holds the new members of each set that this run replaces.
	sets map[string][]string
}

// Locate returns a target's destination, or an error if a run must not write there.
func (r *Catalog) Locate(target Target) (Destination, error) {
	if target.Path == "" {
		if err := checkName(target.Name); err != nil {
			return Destination{}, err
		}
	}
	p, err := r.Find(target)
	switch {
	case err != nil || p.stream:
		return p, err
	case isReserved(p.ShortPath):
		return p, Refuse(p, "the name is kept for the run's own use")
	}
	return p, p.refuseIfInput()
}

// Plan checks the targets that are known beforehand, as Folder.Expect describes.
func (r *Catalog) Plan(targets []Target) error {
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

// Register adds an output to the catalog, unless its destination collides with another output's.
func (r *Catalog) Register(target Target, p Destination) (*Entry, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.claims == nil {
		r.claims = claims{}
	}
	if err := r.claim(r.claims, p); err != nil {
		return nil, err
	}
	if target.Set != "" && !p.stream {
		r.addToSet(target.Set, p.ShortPath)
	}
	entry := &Entry{Destination: p, file: File{Path: p.ShortPath, Target: target, Stream: p.stream}}
	r.entries = append(r.entries, entry)
	return entry, nil
}

// Files implements Folder.
func (r *Catalog) Files() (files []File) {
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
func (r *Catalog) CheckFinished() error {
	for _, entry := range r.entries {
		if !entry.finished {
			return fmt.Errorf("%s was never finished", entry.Destination)
		}
	}
	return nil
}

// claims maps the path of each output to true, and each folder above an output to false.
type claims map[string]bool

func (r *Catalog) claim(c claims, p Destination) error {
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
func (r *Catalog) key(path string) string {
	if r.FoldCase {
		return strings.ToLower(path)
	}
	return path
}

func (r *Catalog) addToSet(set string, members ...string) {
	if r.sets == nil {
		r.sets = map[string][]string{}
	}
	r.sets[set] = append(r.sets[set], members...)
}

// ReplaceSets returns the files that earlier runs left in the sets that this run replaces, which
// must be removed. It also returns the new content of SetsName, or nil if the run has no set.
func (r *Catalog) ReplaceSets(read func(name string) ([]byte, error)) (stale []string, list []byte, err error) {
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

// Entry is one file of a Catalog. An Output passes all its bytes to Add, which keeps the size and the checksum.
type Entry struct {
	Destination Destination
	file        File
	checksum    Checksum
	finished    bool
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

// Finish implements Output. It never fails.
func (e *Entry) Finish(records int64) error {
	e.file.Records, e.file.Checksum, e.finished = records, e.checksum.String(), true
	return nil
}

// KeptOnFailure reports whether Folder.Fail publishes the file.
func (e *Entry) KeptOnFailure() bool { return e.finished && e.file.Target.KeptOnFailure }
