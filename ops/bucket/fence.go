package bucket

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/onepass/onepass/store"
)

// A process may be stopped at any point, and wake when its lock has long been another run's. The request
// that it was sending then still arrives. So a folder changes an object only by requests that such a delay
// makes void: it deletes the version that it saw while it held the lock, and creates the object only if there is none.

// clear removes an object of the folder.
func (f *folder) clear(o object) error {
	for {
		found, err := o.stat(f.lock.held)
		if errors.Is(err, fs.ErrNotExist) {
			return f.lock.check()
		}
		if err == nil {
			err = f.lock.check()
		}
		if err == nil {
			err = o.remove(f.lock.held, found.etag)
		}
		if !errors.Is(err, errChanged) {
			return err
		}
		if again, _ := o.stat(f.lock.held); again.etag == found.etag {
			return err // Nothing has changed, so no further try would fare better.
		}
	}
}

// put replaces an object of the folder. If another appears meanwhile, that is a
// late write of an earlier run, or this run's own request after its answer was lost.
func (f *folder) put(ctx context.Context, url string, content *io.SectionReader) error {
	o, err := f.storage.locate(ctx, url)
	if err != nil {
		return err
	}
	for range 3 {
		if err = f.clear(o); err == nil {
			err = o.upload(ctx, content, f.lock.name)
		}
		if !errors.Is(err, errChanged) {
			break
		}
	}
	return err
}

// withdrawIfMixed is for a server that ignores conditions. After its lock has lapsed, a run looks whether
// a write of its own has landed among another run's files. If so it removes the report, which says that they are whole.
func (f *folder) withdrawIfMixed(report []store.Document) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(f.lock.held), time.Minute)
	defer cancel()
	var urls []string
	for _, document := range report {
		urls = append(urls, f.root+store.ReportName+document.Extension)
	}
	reports := len(urls)
	for _, out := range f.outputs {
		urls = append(urls, out.Destination.Path)
	}
	var ours, theirs bool
	var removals []func() error
	for i, url := range urls {
		o, err := f.storage.locate(ctx, url)
		if err != nil {
			return
		}
		found, err := o.stat(ctx)
		if err != nil {
			continue
		}
		ours, theirs = ours || found.writer == f.lock.name, theirs || found.writer != f.lock.name
		if i < reports {
			removals = append(removals, func() error { return o.remove(ctx, found.etag) })
		}
	}
	for i := 0; ours && theirs && i < len(removals); i++ {
		_ = removals[i]() // The run has failed already, and says that the folder may be mixed.
	}
}
