package ops

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/store"
)

// Activation is a file in an activation queue. Its Key identifies it, or its Checksum if it has no Key.
type Activation struct {
	Path string `json:"Path"`
	// Key, if set, keeps the file from ever being queued again. Such a file belongs to the store, so it needs no copy.
	Key string    `json:"Key,omitempty"`
	At  time.Time `json:"At,omitzero"`
	// Checksum and Size are those of the file when it was activated, and Copy holds those bytes for its run.
	Checksum string `json:"Checksum,omitempty"`
	Size     int64  `json:"Size,omitempty"`
	Copy     string `json:"Copy,omitempty"`
	// Again runs the file even if the same bytes have been run before.
	Again bool `json:"Again,omitempty"`
	// Watched says that a manager found the file in a watched folder, so nobody has confirmed that it is complete.
	Watched bool `json:"Watched,omitempty"`
	// Extends is set if a watched file is an earlier file at the same path with more appended.
	// It is the earlier file's checksum.
	Extends string `json:"Extends,omitempty"`
	// Begun is set once the file has had a run.
	Begun bool `json:"Begun,omitempty"`
	// Suspect is set once its run has been stopped, or has failed for what may be the file's fault.
	// Only then is other content at its path a correction, rather than the next file.
	Suspect bool `json:"Suspect,omitempty"`
}

// maxQueue keeps a service's record well within one message.
const maxQueue = 10_000

// identity returns a string that is equal for duplicate activations, of which only one should run.
func (a Activation) identity() string {
	switch {
	case a.Key != "":
		return "key " + a.Key
	case a.Checksum == "":
		return "path " + a.Path // Version 1 stored only the path.
	case a.Again:
		return fmt.Sprint(a.Checksum, " at ", a.At.UnixNano())
	}
	return a.Checksum
}

// matchesRun reports whether a is the file that the run was given. It is true if the run recorded no Activation.
func (a Activation) matchesRun(run *Run) bool {
	return run.Activation == nil || run.Activation.identity() == a.identity()
}

func contentKeyPrefix(service string) string { return service + ".content." }

// seenKey is the key under which a service remembers that the file has been through its queue.
func (a Activation) seenKey(service string) string {
	if a.Key != "" {
		return service + ".key-" + base64.RawURLEncoding.EncodeToString([]byte(a.Key))
	}
	return contentKeyPrefix(service) + digest(a.Checksum)
}

// digest hashes any text into a name that is safe in a key or as a file name.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func errNoQueue(name string) error {
	return refuse("service %s has no activation queue; define it with --input", name)
}

// ActivateFiles copies files as they are now, and queues the copies as Activate does. If
// again is set, it also queues files that have run before.
func (c *Client) ActivateFiles(ctx context.Context, name string, again bool, paths ...string) (repeats []Activation, err error) {
	service, err := c.KnownService(ctx, name)
	if err != nil {
		return nil, err
	}
	if service.Input == "" {
		return nil, errNoQueue(name)
	}
	copier, err := c.newCopier()
	if err != nil {
		return nil, err
	}
	defer copier.close(ctx)
	var files []Activation
	for _, path := range paths {
		file, err := copier.snapshot(ctx, Activation{Path: path, Again: again})
		if err != nil {
			discardCopies(ctx, files...)
			return nil, err
		}
		files = append(files, file)
	}
	return c.activateCopies(ctx, name, files...)
}

// activateCopies is Activate for files that have been copied. It deletes the copies that it does not queue.
func (c *Client) activateCopies(ctx context.Context, name string, files ...Activation) ([]Activation, error) {
	repeats, err := c.Activate(ctx, name, files...)
	if err == nil {
		discardCopies(ctx, repeats...)
	} else if pipeline.ExitCode(err) == pipeline.ExitRefused { // After any other error they may have been queued.
		discardCopies(ctx, files...)
	}
	return repeats, err
}

// Activate adds files to a service's activation queue, all or none. It skips and returns the
// files that are waiting already or have been through the queue.
func (c *Client) Activate(ctx context.Context, name string, files ...Activation) (repeats []Activation, err error) {
	err = c.updateService(ctx, name, func(s *Service) (bool, error) {
		if s.Input == "" {
			return false, errNoQueue(name)
		}
		repeats = nil
		waiting := map[string]Activation{}
		for _, file := range s.Queue {
			waiting[file.identity()] = file
		}
		for _, file := range files {
			seen, err := c.seen(ctx, name, file)
			if err != nil {
				return false, err
			}
			switch twin, found := waiting[file.identity()]; {
			case found && twin.Copy == file.Copy: // A retry after a failover found its own earlier write.
			case found || seen:
				repeats = append(repeats, file)
			default:
				s.Queue = append(s.Queue, file)
				waiting[file.identity()] = file
			}
		}
		if len(s.Queue) > maxQueue {
			return false, refuse("an activation queue is limited to %d files", maxQueue)
		}
		return true, nil
	})
	return repeats, err
}

// seen reports whether a file has been through a service's queue, and is not to run again.
func (c *Client) seen(ctx context.Context, service string, file Activation) (bool, error) {
	if file.Again || file.Key == "" && file.Checksum == "" {
		return false, nil
	}
	return c.activated.GetOr(ctx, file.seenKey(service), false)
}

// Deactivate removes files from an activation queue without running them. If several have
// the same path, it removes the first.
func (c *Client) Deactivate(ctx context.Context, name string, paths ...string) error {
	var removed []Activation
	err := c.updateService(ctx, name, func(s *Service) (bool, error) {
		removed = nil
		for _, path := range paths {
			i := slices.IndexFunc(s.Queue, func(a Activation) bool { return a.Path == path })
			switch {
			case i < 0:
				return false, refuse("%s is not in the activation queue of %s", path, name)
			case i == 0 && s.Current != nil:
				return false, refuse("run %s has begun on %s; gvbsvc service cancel %s gives it up", s.Current.Stamp, path, name)
			}
			removed = append(removed, s.Queue[i])
			if err := c.dequeue(ctx, s, i, false); err != nil {
				return false, err
			}
		}
		return true, nil
	})
	if err == nil {
		discardCopies(ctx, c.ownCopies(removed...)...)
	}
	return err
}

// dequeue removes file i from a service's queue. It records the file as seen before the
// shorter queue is stored, so the file is always queued or seen. A file that has no key and
// was not published is not recorded, and may be activated again.
func (c *Client) dequeue(ctx context.Context, s *Service, i int, published bool) error {
	file := s.Queue[i]
	s.Queue = slices.Delete(s.Queue, i, i+1)
	if file.Key == "" && (!published || file.Checksum == "") {
		return nil
	}
	return c.activated.Put(ctx, file.seenKey(s.Name), true)
}

// receipt returns the path of a small file, beside the service's outputs, which says that an activated file has
// been published. Unlike the store's records, a receipt survives when the store is restored from an older backup.
// The path is empty if the outputs are among the run's files, because they would then be lost with the store.
func (s *Service) receipt(file Activation) string {
	out := s.Passes[len(s.Passes)-1].Absolute().Out
	if out == "" || file.Key == "" && file.Checksum == "" {
		return ""
	}
	for _, placeholder := range []string{runPlaceholder, datePlaceholder} {
		if before, _, found := strings.Cut(out, placeholder); found {
			out = before[:strings.LastIndexAny(before, `/\`)+1]
		}
	}
	return store.Join(out, ".onepass-done-"+s.Name, digest(s.ID+file.identity()))
}

// readyFirstFile reports whether the first file of a queue can run now. If not, it has updated
// the queue: it has copied a file that version 1 queued, or dropped a file that has a receipt.
func (m *Manager) readyFirstFile(ctx context.Context, s *Service) (bool, error) {
	file := s.Queue[0]
	if file.Key == "" && file.Checksum == "" { // It was queued by version 1, which made no copy.
		if changed, err := m.refreshFirstFile(ctx, s); changed != "" || err != nil {
			return false, err
		}
	}
	receipt := s.receipt(file)
	if receipt == "" {
		return true, nil
	}
	storage := bucket.New()
	defer storage.Close()
	run, err := storage.ReadFile(ctx, receipt)
	if err != nil {
		if IsTransient(err) && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
		return true, nil
	}
	m.Log.Info(file.Path+" is passed over, as it was published before the store was restored", "service", s.Name, "run", strings.TrimSpace(string(run)))
	err = m.Client.updateService(ctx, s.Name, func(s *Service) (bool, error) {
		if s.Current != nil || len(s.Queue) == 0 || s.Queue[0].identity() != file.identity() {
			return false, nil
		}
		return true, m.Client.dequeue(ctx, s, 0, true)
	})
	if err == nil {
		m.Client.retireCopy(ctx, file)
	}
	return false, err
}
