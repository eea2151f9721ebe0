package store

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// maxNameLength is the most bytes that common file systems allow in one name.
const maxNameLength = 255

// place is where a target will be published.
type place struct {
	// path is absolute and free of links but for its last name, or "-".
	path string
	// anchor is the nearest folder on the way to path that exists already.
	anchor string
	// mode is that of the file being replaced, or 0.
	mode   fs.FileMode
	stream bool
}

func (p place) String() string {
	if p.path == "-" {
		return "standard output"
	}
	return p.path
}

func refuse(what any, why string) error { return fmt.Errorf("%w %v: %s", ErrTarget, what, why) }

// checkName refuses a name that, as it is spelt, is no file within the output folder.
func checkName(name string) error {
	switch parts := strings.Split(name, "/"); {
	case !filepath.IsLocal(name) || filepath.Clean(name) == ".":
		return refuse(fmt.Sprintf("%q", name), "the name leads out of the output folder; use --dd to send a file elsewhere")
	case strings.ContainsRune(name, 0):
		return refuse(fmt.Sprintf("%q", name), "a file's name cannot hold a zero byte")
	case slices.ContainsFunc(parts, func(part string) bool { return len(part) > maxNameLength }):
		return refuse(name, fmt.Sprintf("a file's name is limited to %d bytes", maxNameLength))
	}
	return nil
}

// locate works out a target's place, and refuses whatever could make its rename fail or do harm.
func (f *folder) locate(target Target) (p place, err error) {
	if target.Path != "" {
		p, err = f.locatePath(target.Path)
	} else {
		p, err = f.locateName(target.Name)
	}
	if err != nil || p.stream {
		return p, err
	}
	if name := strings.ToLower(f.brief(p.path)); strings.HasPrefix(name, workName) || isReportName(name) {
		return p, refuse(p, "the name is kept for the run's own use")
	}
	return p, f.inspect(&p)
}

func isReportName(name string) bool {
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	return stem == ReportName || stem == FailedReportName
}

// locateName places a name within the folder. If the name itself is a link,
// the link is replaced, so only links to folders could lead out.
func (f *folder) locateName(name string) (place, error) {
	if err := checkName(name); err != nil {
		return place{}, err
	}
	p, err := f.resolve(filepath.Join(f.root, name))
	if err == nil && !filepath.IsLocal(f.brief(p.path)) {
		err = refuse(name, "a symbolic link leads out of the output folder; use --dd to send a file elsewhere")
	}
	return p, err
}

// locatePath places a file wherever the user sent it, through any links.
func (f *folder) locatePath(path string) (place, error) {
	switch {
	case path == "-" || path == "/dev/stdout":
		return place{path: "-", stream: true}, nil
	case path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/"):
		return place{path: path, stream: true}, nil
	}
	info, err := f.fs.Stat(path)
	if err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return place{path: path, stream: true}, nil
	}
	if err == nil {
		path, err = f.fs.EvalSymlinks(path)
	} else {
		err = unlessAbsent(err)
	}
	if err != nil {
		return place{}, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return place{}, err
	}
	return f.resolve(path)
}

// resolve follows the links in as much of a path's folder as exists.
func (f *folder) resolve(path string) (place, error) {
	dir, rest := filepath.Dir(path), filepath.Base(path)
	for dir != f.root {
		_, err := f.fs.Lstat(dir)
		if absent(err) && dir != filepath.Dir(dir) {
			dir, rest = filepath.Dir(dir), filepath.Join(filepath.Base(dir), rest)
			continue
		}
		if err != nil {
			return place{}, err
		}
		info, err := f.fs.Stat(dir)
		if absent(err) || err == nil && !info.IsDir() {
			return place{}, refuse(path, dir+" is not a folder")
		}
		if err != nil {
			return place{}, err
		}
		if dir, err = f.fs.EvalSymlinks(dir); err != nil {
			return place{}, err
		}
		break
	}
	return place{path: filepath.Join(dir, rest), anchor: dir}, nil
}

// inspect looks at the file that a place holds now.
func (f *folder) inspect(p *place) error {
	info, err := f.fs.Lstat(p.path)
	if err != nil {
		return unlessAbsent(err)
	}
	if info.IsDir() {
		return refuse(p, "it is a folder")
	}
	if info.Mode().IsRegular() {
		p.mode = info.Mode().Perm()
	}
	if input, ok := f.inputs.find(info); ok {
		return refuse(p, "the pass reads it, as "+input+"; choose another --out, or another name")
	}
	return nil
}

// brief spells a path with slashes, and relative to the folder if it lies within.
func (f *folder) brief(path string) string {
	if relative, err := filepath.Rel(f.root, path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return filepath.ToSlash(path)
}

// full undoes brief.
func (f *folder) full(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(f.root, path)
}

// inputSet knows a run's inputs by identity, whatever path leads to them. It is keyed by size.
type inputSet map[int64][]inputFile

type inputFile struct {
	path string
	info fs.FileInfo
}

func (s *inputSet) add(fsys FileSystem, paths []string) error {
	if *s == nil {
		*s = inputSet{}
	}
	for _, path := range paths {
		// Replacing a link to an input would lose it as surely as replacing the file.
		for _, stat := range []func(string) (fs.FileInfo, error){fsys.Stat, fsys.Lstat} {
			info, err := stat(path)
			if err == nil {
				(*s)[info.Size()] = append((*s)[info.Size()], inputFile{path, info})
			} else if !absent(err) {
				return err
			}
		}
	}
	return nil
}

func (s inputSet) find(info fs.FileInfo) (path string, ok bool) {
	for _, input := range s[info.Size()] {
		if os.SameFile(input.info, info) {
			return input.path, true
		}
	}
	return "", false
}

// claims tells the paths that a run's files take (true) from the new folders above them (false).
type claims map[string]bool

func (c claims) take(p place) error {
	if p.stream && p.path != "-" {
		return nil
	}
	if _, taken := c[claimKey(p.path)]; taken {
		return refuse(p, "two outputs go there; give one of them another name")
	}
	for dir := filepath.Dir(p.path); !p.stream && dir != p.anchor; dir = filepath.Dir(dir) {
		if c[claimKey(dir)] {
			return refuse(p, dir+" is another output")
		}
		c[claimKey(dir)] = false
	}
	c[claimKey(p.path)] = true
	return nil
}

// claimKey is the same for paths that the platform's usual file systems take for one.
func claimKey(path string) string {
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return strings.ToLower(path)
	}
	return path
}
