package store

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// IsURL tells a URL from a local path.
func IsURL(place string) bool { return strings.Contains(place, "://") }

// Join is filepath.Join for a folder or a URL. It keeps the two slashes of a URL.
func Join(place string, names ...string) string {
	if IsURL(place) {
		return strings.TrimSuffix(place, "/") + "/" + path.Join(names...)
	}
	return filepath.Join(place, filepath.Join(names...))
}

// Destination is where a target will be published.
type Destination struct {
	// Path is a URL, a stream, or an absolute path in which only the last name may be a symbolic link.
	Path string
	// ShortPath is Path in the form of File.Path.
	ShortPath string
	// Input is set if the file now at Path is one of the pass's inputs. It is the path by which
	// the pass reads that file.
	Input string

	stream bool
	// existingDir is the nearest ancestor of a local Path that exists already.
	existingDir string
	// access is that of the local file being replaced, if there is one.
	access access
}

func (p Destination) String() string {
	if p.Path == StandardStream {
		return "standard output"
	}
	return p.Path
}

// Refuse returns an ErrTarget.
func Refuse(what any, why string) error { return fmt.Errorf("%w %v: %s", ErrTarget, what, why) }

func (p Destination) refuseIfInput() error {
	if p.Input != "" {
		return Refuse(p, "the pass reads it, as "+p.Input+"; choose another --out, or another name")
	}
	return nil
}

// MaxNameLength is the most bytes that common file systems allow in one name.
const MaxNameLength = 255

// checkName refuses a name that cannot be a file within the output folder. It looks only at the text, not at links.
func checkName(name string) error {
	switch parts := strings.Split(name, "/"); {
	case !filepath.IsLocal(name) || filepath.Clean(name) == ".":
		return Refuse(fmt.Sprintf("%q", name), "the name leads out of the output folder; use --dd to send a file elsewhere")
	case strings.ContainsRune(name, 0):
		return Refuse(fmt.Sprintf("%q", name), "a file's name cannot hold a zero byte")
	case slices.ContainsFunc(parts, func(part string) bool { return len(part) > MaxNameLength }):
		return Refuse(name, fmt.Sprintf("a file's name is limited to %d bytes", MaxNameLength))
	}
	return nil
}

// isReserved reports whether a name in the output folder is reserved for the run's own files. Case is ignored.
func isReserved(name string) bool {
	name = strings.ToLower(name)
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	return strings.HasPrefix(name, workName) || stem == ReportName || stem == FailedReportName
}

// find works out a target's destination, and refuses any destination that could make the rename fail.
func (f *folder) find(target Target) (p Destination, err error) {
	if target.Path != "" {
		p, err = f.locatePath(target.Path)
	} else {
		p, err = f.locateName(target.Name)
	}
	if err != nil || p.stream {
		return p, err
	}
	return f.inspect(p)
}

// locateName resolves a name within the output folder. If the name itself is a symbolic
// link, publishing replaces the link. So only a link to a folder could lead outside.
func (f *folder) locateName(name string) (Destination, error) {
	p, err := f.resolve(filepath.Join(f.root, name))
	if err == nil && !filepath.IsLocal(p.ShortPath) {
		err = Refuse(name, "a symbolic link leads out of the output folder; use --dd to send a file elsewhere")
	}
	return p, err
}

// locatePath resolves a path that the user gave with --dd, following any symbolic links.
func (f *folder) locatePath(path string) (Destination, error) {
	if IsURL(path) {
		return Destination{}, Refuse(path, "--dd takes a local path; gvbsvc publishes a whole output folder to S3")
	}
	if path == "/dev/stdout" {
		path = StandardStream
	}
	stream := Destination{Path: path, ShortPath: f.shortPath(path), stream: true}
	if namesStream(path) {
		return stream, nil
	}
	info, err := f.fs.Stat(path)
	if err == nil && isPipeOrDevice(info) {
		return stream, nil
	}
	if err == nil {
		path, err = f.fs.EvalSymlinks(path)
	} else {
		err = unlessAbsent(err)
	}
	if err != nil {
		return Destination{}, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return Destination{}, err
	}
	return f.resolve(path)
}

// resolve follows the links in as much of a path's folder as exists.
func (f *folder) resolve(path string) (Destination, error) {
	dir, rest, err := f.splitAtExisting(path)
	if err != nil {
		return Destination{}, err
	}
	if dir != f.root {
		info, err := f.fs.Stat(dir)
		if absent(err) || err == nil && !info.IsDir() {
			return Destination{}, Refuse(path, dir+" is not a folder")
		}
		if err != nil {
			return Destination{}, err
		}
		if dir, err = f.fs.EvalSymlinks(dir); err != nil {
			return Destination{}, err
		}
	}
	path = filepath.Join(dir, rest)
	return Destination{Path: path, ShortPath: f.shortPath(path), existingDir: dir}, nil
}

// splitAtExisting splits a path into its nearest existing ancestor and the rest.
func (f *folder) splitAtExisting(path string) (dir, rest string, err error) {
	dir, rest = filepath.Dir(path), filepath.Base(path)
	for dir != f.root {
		if _, err := f.fs.Lstat(dir); !absent(err) || dir == filepath.Dir(dir) {
			return dir, rest, err
		}
		dir, rest = filepath.Dir(dir), filepath.Join(filepath.Base(dir), rest)
	}
	return dir, rest, nil
}

// inspect records, if a file is already at the destination, that file's access and whether it is an input.
func (f *folder) inspect(p Destination) (Destination, error) {
	info, err := f.fs.Lstat(p.Path)
	if err != nil {
		return p, unlessAbsent(err)
	}
	if info.IsDir() {
		return p, Refuse(p, "it is a folder")
	}
	if info.Mode().IsRegular() {
		p.access = accessOf(info)
	}
	p.Input = f.inputs.find(info)
	return p, nil
}

// shortPath writes a path with slashes, and relative to the output folder if it lies within.
func (f *folder) shortPath(path string) string {
	if relative, err := filepath.Rel(f.root, path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return filepath.ToSlash(path)
}

// fullPath undoes brief.
func (f *folder) fullPath(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(f.root, path)
}

// inputSet recognises a run's input files by identity, whatever path leads to them. The key is the file's size.
type inputSet map[int64][]inputFile

type inputFile struct {
	path string
	info fs.FileInfo
}

func (s inputSet) add(fsys FileSystem, paths []string) error {
	for _, path := range paths {
		// Replacing a link to an input would lose it as surely as replacing the file.
		for _, stat := range []func(string) (fs.FileInfo, error){fsys.Stat, fsys.Lstat} {
			info, err := stat(path)
			if err == nil {
				s[info.Size()] = append(s[info.Size()], inputFile{path, info})
			} else if !absent(err) {
				return err
			}
		}
	}
	return nil
}

// find returns the path by which a file is an input, or "".
func (s inputSet) find(info fs.FileInfo) string {
	for _, input := range s[info.Size()] {
		if os.SameFile(input.info, info) {
			return input.path
		}
	}
	return ""
}
