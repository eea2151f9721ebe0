package store

import (
	"io/fs"
	"os"
	"path/filepath"
)

// find works out a target's place, and refuses whatever could make its rename fail.
func (f *folder) find(target Target) (p Place, err error) {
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

// locateName places a name within the folder. If the name itself is a link,
// the link is replaced, so only links to folders could lead out.
func (f *folder) locateName(name string) (Place, error) {
	p, err := f.resolve(filepath.Join(f.root, name))
	if err == nil && !filepath.IsLocal(p.Brief) {
		err = Refuse(name, "a symbolic link leads out of the output folder; use --dd to send a file elsewhere")
	}
	return p, err
}

// locatePath places a file wherever the user sent it, through any links.
func (f *folder) locatePath(path string) (Place, error) {
	if IsURL(path) {
		return Place{}, Refuse(path, "--dd takes a local path; gvbsvc publishes a whole output folder to S3")
	}
	if path == "/dev/stdout" {
		path = StandardStream
	}
	stream := Place{Path: path, Brief: f.brief(path), stream: true}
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
		return Place{}, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return Place{}, err
	}
	return f.resolve(path)
}

// resolve follows the links in as much of a path's folder as exists.
func (f *folder) resolve(path string) (Place, error) {
	dir, rest, err := f.splitAtExisting(path)
	if err != nil {
		return Place{}, err
	}
	if dir != f.root {
		info, err := f.fs.Stat(dir)
		if absent(err) || err == nil && !info.IsDir() {
			return Place{}, Refuse(path, dir+" is not a folder")
		}
		if err != nil {
			return Place{}, err
		}
		if dir, err = f.fs.EvalSymlinks(dir); err != nil {
			return Place{}, err
		}
	}
	path = filepath.Join(dir, rest)
	return Place{Path: path, Brief: f.brief(path), anchor: dir}, nil
}

// splitAtExisting returns the nearest name above a path that exists, and the rest of the path.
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

// inspect adds to a place what is known of the file that it holds now.
func (f *folder) inspect(p Place) (Place, error) {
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
