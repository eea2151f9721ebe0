package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"
)

const (
	workName      = ".onepass"
	journalName   = "journal"
	elsewhereName = "elsewhere"

	// parallelSyncs lets the disk serve many files with one flush.
	parallelSyncs = 64
)

// folder is a local Folder.
type folder struct {
	Catalog
	ctx    context.Context
	fs     FileSystem
	stdout io.Writer
	// root is absolute, and free of symbolic links.
	root   string
	unlock func()
	inputs inputSet
	syncs  errgroup.Group

	mutex   sync.Mutex
	outputs []*output
	// stagings maps a folder to the staging folder within it.
	stagings map[string]string
	// committed is set while a journal may exist. Close must then keep the staged files, which the journal refers to.
	committed bool
}

// OpenFolder implements Storage. It creates the folder if needed.
func (l *Local) OpenFolder(ctx context.Context, path string) (Folder, error) {
	if IsURL(path) || path == StandardStream {
		return nil, Refuse(path, "--out takes a local folder; gvbsvc publishes to S3, and --dd VIEW=- sends one output to standard output")
	}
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
	f := &folder{ctx: ctx, fs: l.FS, stdout: l.Stdout, root: root, inputs: inputSet{}}
	f.Find = f.find
	f.FoldCase = runtime.GOOS == "windows" || runtime.GOOS == "darwin" // as their usual file systems do
	f.stagings = map[string]string{root: f.workPath()}
	f.syncs.SetLimit(parallelSyncs)
	if f.unlock, err = l.FS.Lock(filepath.Join(root, LockName)); err != nil {
		return nil, err
	}
	if err = f.recoverKilledRun(); err == nil {
		err = f.makePrivate(f.workPath())
	}
	if err != nil {
		f.unlock()
		return nil, err
	}
	return f, nil
}

// Settle implements Storage. It writes nothing unless it finds a journal.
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

// workPath returns a path within the run's private folder.
func (f *folder) workPath(name ...string) string {
	return filepath.Join(append([]string{f.root, workName}, name...)...)
}

func (f *folder) Expect(inputs []string, targets []Target) error {
	if err := f.inputs.add(f.fs, inputs); err != nil {
		return err
	}
	return f.Plan(targets)
}

func (f *folder) Create(target Target) (Output, error) {
	p, err := f.Locate(target)
	if err != nil {
		return nil, err
	}
	return f.create(target, p)
}

func (f *folder) create(target Target, p Destination) (Output, error) {
	entry, err := f.Register(target, p)
	if err != nil {
		return nil, err
	}
	out := &output{Entry: entry, ctx: f.ctx, syncs: &f.syncs}
	err = f.add(out)
	switch {
	case err != nil:
	case p.Path == StandardStream:
		out.stream = f.stdout
	case p.stream:
		out.handle, err = interruptible(f.ctx, func() (Handle, error) { return f.fs.OpenFile(p.Path, os.O_WRONLY|os.O_APPEND, 0) })
		out.stream = out.handle
	default:
		out.handle, err = f.fs.OpenFile(out.staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, ownerOnly)
	}
	if err != nil {
		return nil, out.explain(err)
	}
	return out, nil
}

// add lists an output, and gives a file the name that it is staged under.
func (f *folder) add(out *output) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.outputs = append(f.outputs, out)
	if out.Destination.stream {
		return nil
	}
	staging, err := f.stagingIn(out.Destination.existingDir)
	out.staged = filepath.Join(staging, strconv.Itoa(len(f.outputs)))
	return err
}

// stagingIn returns the staging folder within dir, creating it if needed. A file is staged as
// near as possible to its final path, because a rename cannot cross from one disk to another.
func (f *folder) stagingIn(dir string) (string, error) {
	if staging, ok := f.stagings[dir]; ok {
		return staging, nil
	}
	staging := filepath.Join(dir, workName+"-"+rand.Text())
	if err := appendDurably(f.fs, f.workPath(elsewhereName), []byte(f.shortPath(staging)+"\x00")); err != nil {
		return "", err
	}
	if err := f.makePrivate(staging); err != nil {
		return "", err
	}
	f.stagings[dir] = staging
	return staging, nil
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
	f.outputs, f.entries, f.syncs = nil, nil, errgroup.Group{}
}
