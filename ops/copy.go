package ops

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
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/store"
)

// An activated file is copied at once, and its run reads the copy, so that the next file
// can take its path at any time. Each copy has a folder of its own, and keeps its name.

// copiesName is the folder for the copies, beside the runs' files.
const copiesName = "activated"

// errBeingWritten refuses a file that is not yet whole.
var errBeingWritten = errors.New("is still being written; activate it once its writer has closed it")

// snapshot copies a file as it is now, and fills in the activation's Copy, Checksum and Size.
func (c copier) snapshot(ctx context.Context, file Activation) (Activation, error) {
	storage := bucket.New()
	defer storage.Close()
	before, err := storage.Version(ctx, file.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && store.IsStream(file.Path):
		return file, refuse("there is no file %s (%w)", file.Path, fs.ErrNotExist)
	case err != nil:
		return file, Refused(err)
	case bucket.OpenForWriting(file.Path):
		return file, refuse("%s %w", file.Path, errBeingWritten)
	}
	if file.Copy, err = c.placeForCopy(ctx, file.Path); err != nil {
		return file, err
	}
	file.At, file.Begun, file.Suspect = time.Now(), false, false
	record := unqueuedCopy{c.id, file.Copy, file.At}
	if file.Copy == "" {
		file.Checksum, file.Size, err = checksum(ctx, storage, file.Path, wholeFile)
	} else if err = c.unqueued.Put(ctx, record.key(), record); err == nil {
		file.Checksum, file.Size, err = storage.Copy(ctx, file.Path, file.Copy)
	}
	if after, _ := storage.Version(ctx, file.Path); err == nil && after != before {
		err = refuse("%s %w", file.Path, errBeingWritten)
	}
	if err != nil {
		discardCopies(ctx, file)
	}
	return file, err
}

// placeForCopy returns the path for a new copy. It returns "" if the runs' files are on another
// machine's disk. The run then reads the original, and checks before publishing that it has not changed.
func (c *Client) placeForCopy(ctx context.Context, path string) (string, error) {
	files, err := c.settings.GetOr(ctx, filesSetting, "")
	if c.Folder != "" && files == "" {
		files = c.Folder.Path("files")
	}
	if _, unreachable := os.Stat(files); err != nil || c.Folder == "" && !store.IsURL(files) && unreachable != nil {
		return "", err
	}
	return store.Join(files, copiesName, rand.Text(), filepath.Base(path)), nil
}

const wholeFile = 1 << 62

// checksum returns the checksum of a file's first bytes, and the size of the whole file.
func checksum(ctx context.Context, storage *bucket.Storage, path string, bytes int64) (sum string, size int64, err error) {
	input, err := storage.Open(ctx, path)
	if err != nil {
		return "", 0, err
	}
	defer input.Close()
	sum, err = store.Sum(ctx, io.LimitReader(input, bytes))
	return sum, input.Size(), err
}

// grown reports whether the file now starts with the activated bytes, and has more after them.
func (a Activation) grown(ctx context.Context, storage *bucket.Storage) bool {
	if size, err := storage.Size(ctx, a.Path); err != nil || size <= a.Size || a.Checksum == "" {
		return false
	}
	sum, _, _ := checksum(ctx, storage, a.Path, a.Size)
	return sum == a.Checksum
}

// discardCopies deletes the copies of files that will not run. Errors are ignored, because a
// leftover copy only wastes space.
func discardCopies(ctx context.Context, files ...Activation) {
	storage := bucket.New()
	defer storage.Close()
	for _, file := range files {
		if file.Copy != "" {
			_ = storage.RemoveAll(context.WithoutCancel(ctx), file.Copy[:strings.LastIndexAny(file.Copy, `/\`)])
		}
	}
}

// ownCopies leaves out the files whose copies belong to the store that this one was copied from.
func (c *Client) ownCopies(files ...Activation) []Activation {
	return slices.DeleteFunc(slices.Clone(files), func(a Activation) bool { return !c.owns(a.Copy, a.At) })
}

// retireCopy frees the room of a published file's copy. The control report names
// the copy, so a link to the file itself takes its place, for gvbmr95 drill.
func (c *Client) retireCopy(ctx context.Context, a Activation) {
	if !c.owns(a.Copy, a.At) {
		return
	}
	if a.Copy == "" || store.IsURL(a.Copy) || store.IsURL(a.Path) {
		discardCopies(ctx, a)
	} else if os.Remove(a.Copy) == nil {
		_ = os.Symlink(a.Path, a.Copy)
	}
}

// refreshFirstFile copies the first file of a queue again, if its content has changed since it was
// activated. It returns the file's path if that changed the queue. New content that has an activation
// of its own is a different file and not a correction, so it does not replace the old copy.
// Nor can a correction be told from a next file that has yet to be activated, so a replaced copy is kept.
func (m *Manager) refreshFirstFile(ctx context.Context, s *Service) (changed string, err error) {
	c, old := m.Client, s.Queue[0]
	if old.Key != "" {
		return "", nil
	}
	storage := bucket.New()
	defer storage.Close()
	sum, _, err := checksum(ctx, storage, old.Path, wholeFile)
	_, copyErr := storage.Size(ctx, cmp.Or(old.Copy, old.Path)) // A backup may lack the copy.
	if sum == old.Checksum && copyErr == nil || err != nil && !IsTransient(err) {
		return "", nil
	}
	grown := old.grown(ctx, storage)
	// distinct is set if the copy has bytes that exist nowhere else.
	distinct := old.Copy != "" && copyErr == nil && !grown
	if distinct && !old.Suspect {
		return "", nil
	}
	copier, err := c.newCopier()
	if err != nil {
		return "", err
	}
	defer copier.close(ctx)
	file, err := copier.snapshot(ctx, old)
	if err != nil {
		return "", err
	}
	if !old.At.IsZero() {
		file.At = old.At // The run keeps its date.
	}
	var unwanted []Activation
	err = c.updateService(ctx, s.Name, func(s *Service) (bool, error) {
		changed, unwanted = "", []Activation{file}
		if len(s.Queue) == 0 || s.Queue[0].identity() != old.identity() {
			unwanted = nil // This may be a retry that found its own earlier write.
			return false, nil
		}
		seen, err := c.seen(ctx, s.Name, file)
		seen = seen || slices.ContainsFunc(s.Queue[1:], func(a Activation) bool { return a.Checksum == file.Checksum })
		switch {
		case !seen || old.Checksum == "":
			file.Again = file.Again || seen
			if s.Queue[0], unwanted = file, c.ownCopies(old); distinct {
				unwanted = nil
			}
		case grown: // The whole file is activated as well, so its start is not needed.
			s.Queue, unwanted = s.Queue[1:], append(c.ownCopies(old), file)
		default:
			return false, err
		}
		changed = old.Path
		return true, err
	})
	if err == nil {
		discardCopies(ctx, unwanted...)
	}
	if err == nil && changed != "" && distinct {
		m.Log.Warn(old.Path+" has changed, and is taken for a correction; if it is the next file instead, activate the copy of the earlier one",
			"service", s.Name, "copy", old.Copy)
	}
	return changed, err
}

// checkActivated returns an error if the run may not have read the whole activated file,
// because the file has changed or grown.
func (a *attempt) checkActivated(ctx context.Context) error {
	file := a.run.Activation
	if file == nil || file.Checksum == "" || a.task.Pass > 1 {
		return nil
	}
	const advice = "gvbsvc service start %s runs it as it is now"
	if file.Copy == "" {
		sum, _, err := checksum(ctx, a.storage, file.Path, wholeFile)
		if err == nil && sum != file.Checksum {
			err = fmt.Errorf("%s has changed since it was activated; "+advice, file.Path, a.run.Service)
		}
		return err
	}
	if file.Extends != "" {
		// Its records would be published twice, and the earlier results may lack the rest.
		if published, err := a.client.seen(ctx, a.run.Service, Activation{Checksum: file.Extends}); err != nil || published {
			// The watcher has marked those results already, unless their run was still ending when the file grew.
			_, markErr := a.client.outdateShortRun(ctx, a.storage, a.run.Service, file.Path, file.Extends)
			return cmp.Or(err, errors.Join(fmt.Errorf("%s has grown since an earlier run published it, so its writer may only have paused: "+
				"withdraw whatever was made of that run's results, and give the service a longer --settle; "+advice, file.Path, a.run.Service), markErr))
		}
	}
	if !file.grown(ctx, a.storage) {
		return nil
	}
	// A file that is activated again each time that it grows was whole each time.
	s, err := a.client.KnownService(ctx, a.run.Service)
	if err != nil || slices.ContainsFunc(s.Queue, func(later Activation) bool {
		return later.Path == file.Path && later.Size > file.Size && !later.Watched
	}) {
		return err
	}
	return fmt.Errorf("%s has grown since it was activated, so its writer had not finished; "+advice, file.Path, a.run.Service)
}

// A process that is killed between starting a copy and queueing it would leave the copy
// behind for ever. So the process records each copy first, and answers pings until it has
// finished. A manager deletes the copies of a process that no longer answers.

// unqueuedCopy is a copy that is being made, or is about to be queued.
type unqueuedCopy struct {
	Copier string    `json:"Copier"`
	Copy   string    `json:"Copy"`
	At     time.Time `json:"At"`
}

func (u unqueuedCopy) key() string { return u.Copier + "." + digest(u.Copy) }

// copier takes copies of files for an activation queue.
type copier struct {
	*Client
	id    string
	pings *nats.Subscription
}

func copierSubject(id string) string { return "copiers." + id }

func (c *Client) newCopier() (_ copier, err error) {
	made := copier{Client: c, id: rand.Text()}
	made.pings, err = c.Conn.Subscribe(copierSubject(made.id), func(request *nats.Msg) { _ = request.Respond(nil) })
	return made, err
}

// close is called once the copies are queued or deleted.
func (c copier) close(ctx context.Context) {
	_ = c.unqueued.Delete(ctx, c.id+".>") // A manager clears any that stay.
	_ = c.pings.Unsubscribe()
}

// copySweeper deletes the copies whose copiers have gone.
type copySweeper struct {
	*Manager
	// absent has the keys of the copies whose copiers were missing at the last look.
	absent map[string]bool
}

// scan deletes a copy only if its copier is missing twice in a row, since a live copier
// takes a moment to reach a server that has just started.
func (w *copySweeper) scan(ctx context.Context) error {
	c, before := w.Client, w.absent
	w.absent = map[string]bool{}
	copies, err := c.unqueued.All(ctx)
	for _, u := range copies {
		w.absent[u.key()] = errors.Is(c.ping(ctx, copierSubject(u.Copier)), nats.ErrNoResponders)
		if w.absent[u.key()] && before[u.key()] {
			err = errors.Join(err, w.sweep(ctx, u))
		}
	}
	return err
}

func (w *copySweeper) sweep(ctx context.Context, u unqueuedCopy) error {
	c := w.Client
	services, err := c.Services(ctx)
	if err != nil {
		return err
	}
	queued := slices.ContainsFunc(services, func(s Service) bool {
		return slices.ContainsFunc(s.Queue, func(a Activation) bool { return a.Copy == u.Copy })
	})
	info, err := os.Lstat(u.Copy)
	published := err == nil && info.Mode()&fs.ModeSymlink != 0
	if !queued && !published && c.owns(u.Copy, u.At) {
		discardCopies(ctx, Activation{Copy: u.Copy})
		w.Log.Warn("an activation was cut short, so its file is not queued, and its copy is deleted", "copy", u.Copy)
	}
	return c.unqueued.Delete(ctx, u.key())
}
