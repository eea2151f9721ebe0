package bucket

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"mime"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"gocloud.dev/blob"
	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/internal/store"
)

// setsName lists the members of each set, as it does in a local folder.
const setsName = ".onepass-sets"

// OpenFolder takes an output folder. One in S3 has no lock, so two runs must not share it.
func (s *Storage) OpenFolder(ctx context.Context, place string) (store.Folder, error) {
	if !IsURL(place) {
		folder, err := s.Local.OpenFolder(ctx, place)
		if err != nil {
			return nil, err
		}
		return localFolder{folder}, nil
	}
	if err := Check(place); err != nil {
		return nil, fmt.Errorf("%w %w", store.ErrTarget, err)
	}
	return &folder{
		ctx: ctx, storage: s, root: strings.TrimSuffix(place, "/") + "/", scratch: s.Scratch(cmp.Or(s.Temp, os.TempDir())),
		inputs: map[string]bool{}, outputs: map[string]*output{}, sets: map[string][]string{},
	}, nil
}

func errMixed(target store.Target) error {
	return fmt.Errorf("%w %s: --out and the outputs that --dd sends elsewhere must be all in S3, or all outside it", store.ErrTarget, target.Path)
}

// localFolder keeps a URL from being taken for a path.
type localFolder struct{ store.Folder }

func (f localFolder) Expect(inputs []string, targets []store.Target) error {
	if i := slices.IndexFunc(targets, func(t store.Target) bool { return IsURL(t.Path) }); i >= 0 {
		return errMixed(targets[i])
	}
	return f.Folder.Expect(slices.DeleteFunc(slices.Clone(inputs), IsURL), targets)
}

// folder stages files on the local disk, and uploads them only to publish.
type folder struct {
	ctx     context.Context
	storage *Storage
	root    string
	scratch store.Scratch
	inputs  map[string]bool

	mutex sync.Mutex
	// outputs are keyed by URL.
	outputs map[string]*output
	// sets holds the new members of each set that this run replaces.
	sets map[string][]string
	// disturbed is set once the last good run has begun to be replaced.
	disturbed bool
}

func (f *folder) locate(target store.Target) (url string, err error) {
	name := path.Clean(target.Name)
	switch url = cmp.Or(target.Path, f.root+name); {
	case !strings.HasPrefix(url, scheme):
		return "", errMixed(target)
	case target.Path == "" && (!fs.ValidPath(name) || name == "."):
		return "", fmt.Errorf("%w %q: the name leads out of the output folder", store.ErrTarget, target.Name)
	case url == f.root+setsName || slices.Contains([]string{store.ReportName, store.FailedReportName}, strings.TrimPrefix(strings.TrimSuffix(url, path.Ext(url)), f.root)):
		return "", fmt.Errorf("%w %s: the name is kept for the run's own use", store.ErrTarget, url)
	case f.inputs[url]:
		return "", fmt.Errorf("%w %s: the pass reads it; choose another --out, or another name", store.ErrTarget, url)
	}
	return url, nil
}

func (f *folder) Expect(inputs []string, targets []store.Target) error {
	for _, input := range inputs {
		f.inputs[input] = true
	}
	for _, target := range targets {
		if target.Set != "" {
			f.sets[target.Set] = nil
		} else if _, err := f.locate(target); err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) Create(target store.Target) (store.Output, error) {
	url, err := f.locate(target)
	if err != nil {
		return nil, err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.outputs[url] != nil {
		return nil, fmt.Errorf("%w %s: two outputs go there; give one of them another name", store.ErrTarget, url)
	}
	temp, err := f.scratch.Temp()
	if err != nil {
		return nil, err
	}
	out := &output{temp: temp, file: store.File{Path: strings.TrimPrefix(url, f.root), Target: target}}
	if f.outputs[url] = out; target.Set != "" {
		f.sets[target.Set] = append(f.sets[target.Set], out.file.Path)
	}
	return out, nil
}

func (f *folder) Files() (files []store.File) {
	for _, out := range f.outputs {
		if out.file.Checksum != "" {
			files = append(files, out.file)
		}
	}
	slices.SortFunc(files, func(a, b store.File) int { return cmp.Compare(a.Path, b.Path) })
	return files
}

// Publish removes the old report first and uploads the new one last, so that a folder that has one is whole.
func (f *folder) Publish(report []store.Document) error {
	stale, sets, err := f.replaceSets()
	if err != nil {
		return err
	}
	for _, document := range report {
		stale = append([]string{store.ReportName + document.Extension, store.FailedReportName + document.Extension}, stale...)
	}
	for _, name := range stale {
		o, err := f.storage.locate(f.ctx, f.root+name)
		if err == nil {
			err = o.remove(f.ctx)
		}
		if err != nil {
			return err
		}
		f.disturbed = true
	}
	var uploads errgroup.Group
	uploads.SetLimit(4)
	for url, out := range f.outputs {
		uploads.Go(func() error { return f.upload(url, out.temp, out.file.Bytes) })
	}
	if sets != nil {
		uploads.Go(func() error { return f.upload(f.root+setsName, bytes.NewReader(sets), int64(len(sets))) })
	}
	if err := uploads.Wait(); err != nil {
		return err
	}
	return f.uploadReport(store.ReportName, report)
}

// replaceSets returns the old members that must go, and the new list of the folder's sets.
func (f *folder) replaceSets() (stale []string, list []byte, err error) {
	if len(f.sets) == 0 {
		return nil, nil, nil
	}
	sets := map[string][]string{}
	input, err := f.storage.Open(f.ctx, f.root+setsName)
	if err == nil {
		err = cmp.Or(json.NewDecoder(input).Decode(&sets), input.Close())
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	for set, names := range sets {
		sets[set] = slices.DeleteFunc(names, func(name string) bool {
			url, err := f.locate(store.Target{Name: name})
			return err != nil || f.outputs[url] != nil
		})
		if _, replaced := f.sets[set]; replaced {
			stale = append(stale, sets[set]...)
		}
	}
	maps.Copy(sets, f.sets)
	list, err = json.Marshal(sets)
	return stale, list, err
}

func (f *folder) Fail(report []store.Document) error {
	if f.disturbed {
		return fmt.Errorf("%s may now hold some new outputs and some old, and has no control report; run the pass again", f.root)
	}
	return f.uploadReport(store.FailedReportName, report)
}

func (f *folder) uploadReport(name string, report []store.Document) error {
	for _, document := range report {
		if err := f.upload(f.root+name+document.Extension, bytes.NewReader(document.Content), int64(len(document.Content))); err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) upload(url string, content io.ReaderAt, size int64) error {
	o, err := f.storage.locate(f.ctx, url)
	if err != nil {
		return err
	}
	const leastPart, mostParts = 8 << 20, 9000
	return o.explain(o.bucket.Upload(f.ctx, o.key, io.NewSectionReader(content, 0, size), &blob.WriterOptions{
		ContentType: cmp.Or(mime.TypeByExtension(path.Ext(url)), "application/octet-stream"), BufferSize: int(max(leastPart, size/mostParts)),
	}))
}

func (f *folder) Close() {
	for _, out := range f.outputs {
		_ = out.temp.Close()
	}
}

type output struct {
	temp     store.Temp
	file     store.File
	checksum store.Checksum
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
	return func() error {
		_, err := o.temp.WriteAt(p, offset)
		return err
	}
}

func (o *output) Finish(records int64) error {
	o.file.Records, o.file.Checksum = records, o.checksum.String()
	return nil
}
