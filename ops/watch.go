package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/stamp"
	"github.com/onepass/onepass/pipeline"
)

// DefaultSettle is how long a watched file must stay the same before it is taken to be whole.
const DefaultSettle = 30 * time.Second

// mostSettles is how many such times a writer may keep an unchanged file open, before that is a problem.
const mostSettles = 10

// watchedFile is a version of a watched file. Once the file has been dealt with, the store
// keeps this record for as long as the file exists.
type watchedFile struct {
	Path    string `json:"Path"`
	Version string `json:"Version"`
	// Checksum and Size are those of what was activated. They are set only in the store.
	Checksum string `json:"Checksum"`
	Size     int64  `json:"Size"`
}

// watcher activates the files that land in the services' watched folders.
type watcher struct {
	*Manager
	storage *bucket.Storage
	// folders is keyed by a service's ID and name.
	folders map[[2]string]*watchedFolder
}

type watchedFolder struct {
	// done has the version of each file that has been dealt with, by its path.
	done map[string]string
	// seen has when each version of the other files was first seen.
	seen map[watchedFile]time.Time
	// changing has the paths of those other files.
	changing map[string]bool
	// next is when to look again.
	next time.Time
}

func (w *watcher) scan(ctx context.Context) error {
	services, err := w.Client.Services(ctx)
	if err != nil {
		return err
	}
	for _, s := range services {
		if s.Watch != "" && s.mayUse(w.Server) {
			if fault := w.scanFor(ctx, &s); fault != nil {
				err = errors.Join(err, fmt.Errorf("service %s: %w", s.Name, fault))
			}
		}
	}
	return err
}

func (w *watcher) scanFor(ctx context.Context, s *Service) (faults error) {
	records, settle := w.Client.watched.Within(s.Name), cmp.Or(s.Settle, DefaultSettle)
	f := w.folders[[2]string{s.ID, s.Name}]
	if f == nil {
		known, err := records.All(ctx)
		if err != nil {
			return err
		}
		f = &watchedFolder{done: map[string]string{}}
		for _, file := range known {
			f.done[file.Path] = file.Version
		}
		w.folders[[2]string{s.ID, s.Name}] = f
	}
	now := time.Now()
	if now.Before(f.next) {
		return nil
	}
	paths, err := w.storage.Glob(ctx, s.Watch)
	if err != nil {
		return err
	}
	gone, seen, changing := maps.Clone(f.done), map[watchedFile]time.Time{}, map[string]bool{}
	for _, path := range paths {
		delete(gone, path)
		version, err := w.storage.Version(ctx, path)
		file := watchedFile{Path: path, Version: version}
		if err == nil && f.done[path] != version {
			seen[file] = cmp.Or(f.seen[file], time.Now())
			if f.done[path] != "" && !f.changing[path] { // The earlier results need not wait for the writer to finish.
				err = w.outdateIfGrown(ctx, s, path)
			}
			changing[path] = err == nil
			if err == nil && now.Sub(seen[file]) >= settle && len(s.Queue) < maxQueue {
				err = w.activate(ctx, s, f, file)
				changing[path] = err != nil // Once it is activated, any change is a new one.
			}
		}
		if errors.Is(err, errBeingWritten) && now.Sub(seen[file]) > mostSettles*settle {
			err = fmt.Errorf("%s has not changed since %s, but its writer still has it open", path, seen[file].Format(time.DateTime))
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errBeingWritten) {
			faults = errors.Join(faults, err)
		}
	}
	f.seen, f.changing = seen, changing
	for path := range gone {
		delete(f.done, path)
		faults = errors.Join(faults, records.Delete(ctx, digest(path)))
	}
	if faults == nil {
		f.next = now.Add(min(settle/4, 5*time.Second))
	}
	return faults
}

func (w *watcher) activate(ctx context.Context, s *Service, f *watchedFolder, file watchedFile) error {
	records, key := w.Client.watched.Within(s.Name), digest(file.Path)
	known, err := records.GetOr(ctx, key, watchedFile{})
	if err != nil {
		return err
	}
	if known.Version != file.Version { // Another server's manager may have been first.
		copier, err := w.Client.newCopier()
		if err != nil {
			return err
		}
		defer copier.close(ctx)
		taken, err := copier.snapshot(ctx, Activation{Path: file.Path, Watched: true})
		if err != nil {
			return err
		}
		if w.grown(ctx, s, known) {
			taken.Extends = known.Checksum
		}
		file.Checksum, file.Size = taken.Checksum, taken.Size
		repeats, err := w.Client.activateCopies(ctx, s.Name, taken)
		if err != nil {
			return err
		}
		if repeats == nil {
			w.Log.Info(file.Path+" has landed, and is activated", "service", s.Name)
		} else {
			w.Log.Warn(file.Path+" is passed over, as the same bytes have been activated before", "service", s.Name)
		}
		if err := records.Put(ctx, key, file); err != nil {
			return err
		}
	}
	f.done[file.Path] = file.Version
	return nil
}

// grown reports whether a file has grown since it was activated, which suggests that its
// writer had only paused. For a service with Overwrite, growth is normal and grown is false.
func (w *watcher) grown(ctx context.Context, s *Service, known watchedFile) bool {
	return !s.Overwrite && known.Size > 0 && Activation{Path: known.Path, Checksum: known.Checksum, Size: known.Size}.grown(ctx, w.storage)
}

func (w *watcher) outdateIfGrown(ctx context.Context, s *Service, path string) error {
	known, err := w.Client.watched.Within(s.Name).GetOr(ctx, digest(path), watchedFile{})
	if err != nil || !w.grown(ctx, s, known) {
		return err
	}
	run, err := w.Client.outdateShortRun(ctx, w.storage, s.Name, path, known.Checksum)
	if run != "" {
		w.Log.Error(path+" has grown since it was published, so that run's results are marked as outdated", "service", s.Name, "run", run)
	}
	return err
}

// outdateShortRun finds the last run that published the first part of a file that has since
// grown, and marks its outputs as outdated. It returns that run's stamp, or "" if there is none.
func (c *Client) outdateShortRun(ctx context.Context, storage *bucket.Storage, service, path, checksum string) (stamp.Stamp, error) {
	outcomes, err := c.ended.All(ctx)
	for _, o := range slices.Backward(outcomes) {
		if o.Run.Service != service || !o.Published() || o.Run.Activation == nil || o.Run.Activation.Checksum != checksum || o.Run.Activated != path {
			continue
		}
		cause := fmt.Errorf("%s has grown since run %s read its first %s, so that run's results lack the rest of it",
			path, o.Run.Stamp, control.Plural(o.Run.Activation.Size, "byte"))
		for _, pass := range o.Run.Passes {
			out := pass.Absolute().Out
			report, readErr := control.Read(ctx, storage, out)
			if readErr == nil && report.Started.Equal(o.Run.Stamp.Time()) {
				err = errors.Join(err, report.Outdate(ctx, storage, out, cause, pipeline.ExitFailed))
			} else if IsTransient(readErr) { // After any other error, the outputs have been taken away.
				err = errors.Join(err, readErr)
			}
		}
		return o.Run.Stamp, err
	}
	return "", err
}
