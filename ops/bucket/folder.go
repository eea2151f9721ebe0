package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/store"
)

const parallelUploads = 4

// OpenFolder takes an output folder, here or in S3.
func (s *Storage) OpenFolder(ctx context.Context, place string) (store.Folder, error) {
	if !store.IsURL(place) {
		folder, err := s.Local.OpenFolder(ctx, place)
		if err != nil {
			return nil, err
		}
		return localFolder{folder}, nil
	}
	if err := Check(place); err != nil {
		return nil, fmt.Errorf("%w %w", store.ErrTarget, err)
	}
	root, err := s.locate(ctx, store.Join(place))
	if err != nil {
		return nil, err
	}
	f := &folder{storage: s, root: root.url(), scratch: s.Scratch(cmp.Or(s.Temp, os.TempDir())), inputs: map[string]bool{}}
	f.Find = f.find
	if f.lock, err = lockFolder(ctx, root); err != nil {
		return nil, fmt.Errorf("%s: %w", place, err)
	}
	return f, nil
}

func errMixed(target store.Target) error {
	return store.Refuse(target.Path, "--out and the outputs that --dd sends elsewhere must be all in S3, or all outside it")
}

// localFolder keeps a URL from being taken for a path.
type localFolder struct{ store.Folder }

func (f localFolder) Expect(inputs []string, targets []store.Target) error {
	if i := slices.IndexFunc(targets, func(t store.Target) bool { return store.IsURL(t.Path) }); i >= 0 {
		return errMixed(targets[i])
	}
	return f.Folder.Expect(slices.DeleteFunc(slices.Clone(inputs), store.IsURL), targets)
}

// folder is one in S3. It stages files on the local disk, and uploads them only to publish.
type folder struct {
	store.Catalog
	storage *Storage
	// root is a URL that ends in a slash.
	root    string
	lock    *lock
	scratch store.Scratch
	inputs  map[string]bool

	mutex   sync.Mutex
	outputs []*output
	// disturbed is set once the last good run has begun to be replaced.
	disturbed bool
}

func (f *folder) find(target store.Target) (store.Destination, error) {
	url := cmp.Or(target.Path, f.root+path.Clean(target.Name))
	if !strings.HasPrefix(url, scheme) {
		return store.Destination{}, errMixed(target)
	}
	if name, key, _ := strings.Cut(strings.TrimPrefix(url, scheme), "/"); name == "" || key == "" || strings.HasSuffix(key, "/") {
		return store.Destination{}, store.Refuse(url, "name one object, as s3://BUCKET/KEY")
	}
	place := store.Destination{Path: url, ShortPath: strings.TrimPrefix(url, f.root)}
	if f.inputs[url] {
		place.Input = url
	}
	return place, nil
}

func (f *folder) Expect(inputs []string, targets []store.Target) error {
	for _, input := range inputs {
		f.inputs[input] = true
	}
	return f.Plan(targets)
}

func (f *folder) Create(target store.Target) (store.Output, error) {
	place, err := f.Locate(target)
	if err != nil {
		return nil, err
	}
	out := &output{}
	if out.Entry, err = f.Register(target, place); err != nil {
		return nil, err
	}
	if out.temp, err = f.scratch.Temp(); err != nil {
		return nil, err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.outputs = append(f.outputs, out)
	return out, nil
}

// Publish removes the old report first and uploads the new one last, so that a folder that has one is whole.
func (f *folder) Publish(report []store.Document) error {
	stale, sets, err := f.ReplaceSets(func(name string) ([]byte, error) { return f.storage.ReadFile(f.lock.held, f.root+name) })
	if err = cmp.Or(f.lock.check(), err, f.CheckFinished()); err != nil {
		return err
	}
	var reports []string
	for _, document := range slices.Backward(report) {
		reports = append(reports, store.ReportName+document.Extension, store.FailedReportName+document.Extension)
	}
	if err = f.replace(slices.Concat(reports, stale), sets); err == nil {
		err = f.writeReport(store.ReportName, report)
	}
	if errors.Is(f.lock.check(), errLapsed) {
		f.withdrawIfMixed(report)
		return errLapsed
	}
	if err != nil {
		return f.lock.explain(err)
	}
	return nil
}

// replace removes the named objects, and then uploads the outputs and any list of sets.
func (f *folder) replace(stale []string, sets []byte) error {
	root, err := f.storage.locate(f.lock.held, f.root)
	if err != nil {
		return err
	}
	own := map[string]bool{}
	for _, name := range stale {
		if err := f.clear(root.at(root.key + name)); err != nil {
			return err
		}
		own[f.root+name], f.disturbed = true, true
	}
	prefixes := []object{root}
	for _, out := range f.outputs {
		own[out.Destination.Path] = true
		if o, err := f.storage.locate(f.lock.held, out.Destination.Path); err == nil && !strings.HasPrefix(out.Destination.Path, f.root) {
			prefixes = append(prefixes, o)
		}
	}
	for _, prefix := range prefixes {
		prefix.abortUploads(f.lock.held, func(url string) bool { return own[url] && f.lock.check() == nil })
	}
	return f.upload(f.outputs, sets)
}

func (f *folder) upload(outputs []*output, sets []byte) error {
	uploads, uploading := errgroup.WithContext(f.lock.held)
	uploads.SetLimit(parallelUploads)
	for _, out := range outputs {
		uploads.Go(func() error {
			if uploading.Err() != nil {
				return uploading.Err()
			}
			return f.put(uploading, out.Destination.Path, io.NewSectionReader(out.temp, 0, out.Size()))
		})
	}
	if sets != nil {
		uploads.Go(func() error { return f.put(uploading, f.root+store.SetsName, section(sets)) })
	}
	return uploads.Wait()
}

func (f *folder) Fail(report []store.Document) error {
	if f.disturbed {
		return fmt.Errorf("%s may now hold some new outputs and some old, and has no control report; run the pass again", f.root)
	}
	err := f.upload(slices.DeleteFunc(slices.Clone(f.outputs), func(out *output) bool { return !out.KeptOnFailure() }), nil)
	if err == nil {
		err = f.writeReport(store.FailedReportName, report)
	}
	if err != nil {
		return f.lock.explain(err)
	}
	return nil
}

func (f *folder) writeReport(name string, report []store.Document) error {
	for _, document := range report {
		if err := f.put(f.lock.held, f.root+name+document.Extension, section(document.Content)); err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) Close() {
	for _, out := range f.outputs {
		_ = out.temp.Close()
	}
	f.lock.release()
}

// output is a file that waits to be uploaded.
type output struct {
	*store.Entry
	temp store.Temp
}

func (o *output) Write(p []byte) (int, error) { return store.WriteReserved(o, p) }

func (o *output) Reserve(p []byte) func() error {
	offset := o.Add(p)
	return func() error {
		_, err := o.temp.WriteAt(p, offset)
		return err
	}
}
