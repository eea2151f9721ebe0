package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"
)

const (
	workName      = ".onepass"
	lockName      = workName + ".lock"
	setsName      = workName + "-sets"
	journalName   = "journal"
	elsewhereName = "elsewhere"

	// parallelSyncs lets the disk serve many files with one flush.
	parallelSyncs = 64
)

// folder is a local Folder.
type folder struct {
	ctx    context.Context
	fs     FileSystem
	stdout io.Writer
	// root is absolute, and free of symbolic links.
	root   string
	unlock func()
	inputs inputSet
	syncs  errgroup.Group

	mutex   sync.Mutex
	claims  claims
	outputs []*output
	// sets holds the new members of each set that this run replaces.
	sets map[string][]string
	// stagings gives the staging folder within each folder that has one.
	stagings map[string]string
	staged   int
	// committed is set while there may be a journal, which needs the staged files.
	committed bool
}

// OpenFolder creates the folder if it must.
func (l *Local) OpenFolder(ctx context.Context, path string) (Folder, error) {
	f, err := l.openFolder(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (l *Local) openFolder(ctx context.Context, path string) (*folder, error) {
	root, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := l.FS.MkdirAll(root, fs.ModePerm); err != nil {
		return nil, err
	}
	if root, err = l.FS.EvalSymlinks(root); err != nil {
		return nil, err
	}
	f := &folder{ctx: ctx, fs: l.FS, stdout: l.Stdout, root: root, claims: claims{}, sets: map[string][]string{}}
	f.stagings = map[string]string{root: f.work()}
	f.syncs.SetLimit(parallelSyncs)
	if f.unlock, err = l.FS.Lock(filepath.Join(root, lockName)); err != nil {
		return nil, err
	}
	if err = f.settle(); err == nil {
		err = l.FS.MkdirAll(f.work(), ownerOnlyDir)
	}
	if err != nil {
		f.unlock()
		return nil, err
	}
	return f, nil
}

// Settle writes nothing unless it finds a journal.
func (l *Local) Settle(ctx context.Context, path string) error {
	if _, err := l.FS.Lstat(filepath.Join(path, workName, journalName)); absent(err) {
		return nil
	}
	f, err := l.OpenFolder(ctx, path)
	if err == nil {
		f.Close()
	}
	return err
}

// work returns a path within the run's private folder.
func (f *folder) work(name ...string) string {
	return filepath.Join(append([]string{f.root, workName}, name...)...)
}

func (f *folder) Expect(inputs []string, targets []Target) error {
	if err := f.inputs.add(f.fs, inputs); err != nil {
		return err
	}
	planned := claims{}
	for _, target := range targets {
		if target.Set != "" {
			f.sets[target.Set] = nil
			if err := checkName(target.Name); err != nil {
				return err
			}
			continue
		}
		place, err := f.locate(target)
		if err != nil {
			return err
		}
		if err := planned.take(place); err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) Create(target Target) (Output, error) {
	place, err := f.locate(target)
	if err != nil {
		return nil, err
	}
	return f.create(target, place)
}

func (f *folder) create(target Target, place place) (*output, error) {
	out := &output{folder: f, place: place, file: File{Path: f.brief(place.path), Target: target, Stream: place.stream}}
	if err := f.enrol(out); err != nil {
		return nil, err
	}
	var err error
	switch {
	case place.path == "-":
		out.stream = f.stdout
	case place.stream:
		out.handle, err = interruptible(f.ctx, func() (Handle, error) { return f.fs.OpenFile(place.path, os.O_WRONLY|os.O_APPEND, 0) })
		out.stream = out.handle
	default:
		out.handle, err = f.fs.OpenFile(out.staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, ownerOnly)
	}
	return out, out.explain(err)
}

// enrol claims an output's path, and gives it a name to be staged under.
func (f *folder) enrol(out *output) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if err := f.claims.take(out.place); err != nil {
		return err
	}
	if !out.place.stream {
		staging, err := f.stagingIn(out.place.anchor)
		if err != nil {
			return out.explain(err)
		}
		f.staged++
		out.staged = filepath.Join(staging, strconv.Itoa(f.staged))
		if set := out.file.Target.Set; set != "" {
			f.sets[set] = append(f.sets[set], out.file.Path)
		}
	}
	f.outputs = append(f.outputs, out)
	return nil
}

// stagingIn returns a private folder within dir. Files are staged as near as can
// be to their places, because a rename cannot cross from one disk to another.
func (f *folder) stagingIn(dir string) (string, error) {
	if staging, ok := f.stagings[dir]; ok {
		return staging, nil
	}
	staging := filepath.Join(dir, workName+"-"+rand.Text())
	if err := appendDurably(f.fs, f.work(elsewhereName), []byte(f.brief(staging)+"\x00")); err != nil {
		return "", err
	}
	if err := f.fs.MkdirAll(staging, ownerOnlyDir); err != nil {
		return "", err
	}
	f.stagings[dir] = staging
	return staging, nil
}

func (f *folder) Files() []File {
	var files []File
	for _, out := range f.outputs {
		if out.finished {
			files = append(files, out.file)
		}
	}
	slices.SortFunc(files, func(a, b File) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Target.Name, b.Target.Name))
	})
	return files
}

func (f *folder) Close() {
	f.abandon()
	if !f.committed {
		_ = f.clear() // The next run clears whatever stays.
	}
	f.unlock()
}

// abandon closes and forgets the outputs so far.
func (f *folder) abandon() {
	_ = f.syncs.Wait()
	for _, out := range f.outputs {
		if out.handle != nil && !out.finished {
			_ = out.handle.Close()
		}
	}
	f.outputs, f.syncs = nil, errgroup.Group{}
}

// output is a staged file or a stream.
type output struct {
	folder   *folder
	place    place
	file     File
	checksum Checksum
	// staged is the file's path until it is published.
	staged string
	// handle is nil for standard output, and stream is nil for a staged file.
	handle   Handle
	stream   io.Writer
	finished bool
}

func (o *output) Write(p []byte) (int, error) {
	if err := o.Reserve(p)(); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (o *output) Reserve(p []byte) func() error {
	offset := o.file.Bytes
	o.file.Bytes += int64(len(p))
	_, _ = o.checksum.Write(p)
	if o.stream != nil {
		_, err := interruptible(o.folder.ctx, func() (int, error) { return o.stream.Write(p) })
		return func() error { return o.explain(err) }
	}
	return func() error {
		_, err := o.handle.WriteAt(p, offset)
		return o.explain(err)
	}
}

// Finish syncs in the background; Publish waits for that.
func (o *output) Finish(records int64) error {
	o.file.Records, o.file.Checksum, o.finished = records, o.checksum.String(), true
	switch {
	case o.handle == nil:
	case o.stream != nil:
		return o.explain(o.handle.Close())
	default:
		o.folder.syncs.Go(func() error { return o.explain(cmp.Or(o.handle.Sync(), o.handle.Close())) })
	}
	return nil
}

// explain puts the name that the user knows in place of the staged one.
func (o *output) explain(err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("writing %s: %w", o.place, err)
}
