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

// Activation is a file in an activation queue. It is known by its Key if it has one, and otherwise by its Checksum.
type Activation struct {
	Path string `json:"Path"`
	// Key, if set, keeps the file from ever being queued again. Such a file is the store's own, and needs no copy.
	Key string    `json:"Key,omitempty"`
	At  time.Time `json:"At,omitzero"`
	// Checksum and Size are those of the file when it was activated, and Copy holds those bytes for its run.
	Checksum string `json:"Checksum,omitempty"`
	Size     int64  `json:"Size,omitempty"`
	Copy     string `json:"Copy,omitempty"`
	// Again runs the file even if the same bytes have been run before.
	Again bool `json:"Again,omitempty"`
	// Watched says that a manager found the file, and nobody has vouched that it is whole.
	Watched bool `json:"Watched,omitempty"`
	// Extends is the checksum of an earlier file at the same path, which a watched file starts with.
	Extends string `json:"Extends,omitempty"`
	// Begun is set once the file has had a run.
	Begun bool `json:"Begun,omitempty"`
}

// maxQueue keeps a service's record well within one message.
const maxQueue = 10_000

// identity is the same for two activations if only one of them is to run.
func (a Activation) identity() string {
	switch {
	case a.Key != "":
		return "key " + a.Key
	case a.Checksum == "":
		return "path " + a.Path // Version 1 knew nothing more.
	case a.Again:
		return fmt.Sprint(a.Checksum, " at ", a.At.UnixNano())
	}
	return a.Checksum
}

// is reports whether this is the file that a run was given.
func (a Activation) is(run *Run) bool {
	return run.Activation == nil || run.Activation.identity() == a.identity()
}

func contentMarks(service string) string { return service + ".content." }

// mark is the key under which a service remembers that the file has been through its queue.
func (a Activation) mark(service string) string {
	if a.Key != "" {
		return service + ".key-" + base64.RawURLEncoding.EncodeToString([]byte(a.Key))
	}
	return contentMarks(service) + digest(a.Checksum)
}

// digest makes of any text a name that is fit for a key or a file.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func errNoQueue(name string) error {
	return refuse("service %s has no activation queue; define it with --input", name)
}

// ActivateFiles copies files as they are now, and queues the copies as Activate does. With again, it queues repeats too.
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
		file, err := copier.take(ctx, Activation{Path: path, Again: again})
		if err != nil {
			discardCopies(ctx, files...)
			return nil, err
		}
		files = append(files, file)
	}
	return c.activateCopies(ctx, name, files...)
}

// activateCopies is Activate for files that have been taken. It deletes the copies that it does not queue.
func (c *Client) activateCopies(ctx context.Context, name string, files ...Activation) ([]Activation, error) {
	repeats, err := c.Activate(ctx, name, files...)
	if err == nil {
		discardCopies(ctx, repeats...)
	} else if pipeline.ExitCode(err) == pipeline.ExitRefused { // After any other error they may have been queued.
		discardCopies(ctx, files...)
	}
	return repeats, err
}

// Activate adds files to a service's activation queue, all or none. It passes
// over, and returns, those that are waiting already or have been through the queue.
func (c *Client) Activate(ctx context.Context, name string, files ...Activation) (repeats []Activation, err error) {
	err = c.change(ctx, name, func(s *Service) (bool, error) {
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
			case found && twin.Copy == file.Copy: // After a failover this change may meet itself.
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
	return c.activated.GetOr(ctx, file.mark(service), false)
}

// Deactivate takes files out of an activation queue without running them. Of several with one path it takes the first.
func (c *Client) Deactivate(ctx context.Context, name string, paths ...string) error {
	var removed []Activation
	err := c.change(ctx, name, func(s *Service) (bool, error) {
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
		discardCopies(ctx, removed...)
	}
	return err
}

// dequeue marks a file as seen before it leaves the queue, so that it is always in one place or the other.
// A file that has no key and was never published is not marked, and may be activated again.
func (c *Client) dequeue(ctx context.Context, s *Service, i int, published bool) error {
	file := s.Queue[i]
	s.Queue = slices.Delete(s.Queue, i, i+1)
	if file.Key == "" && (!published || file.Checksum == "") {
		return nil
	}
	return c.activated.Put(ctx, file.mark(s.Name), true)
}

// receipt names a small file, beside the service's outputs, which says that an activated file has been published.
// Unlike the store's records, it is still there after the store has been restored from an older backup.
// It is empty if the outputs are among the run's files, and so would be lost with the store.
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

// readyFirstFile reports whether the first file of a queue can be given a run now. If not, it makes a step towards that.
func (m *Manager) readyFirstFile(ctx context.Context, s *Service) (bool, error) {
	file := s.Queue[0]
	if file.Key == "" && file.Checksum == "" { // It was queued by version 1, which made no copy.
		if changed, err := m.Client.retake(ctx, s); changed != "" || err != nil {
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
		if Passing(err) && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
		return true, nil
	}
	m.Log.Info(file.Path+" is passed over, as it was published before the store was restored", "service", s.Name, "run", strings.TrimSpace(string(run)))
	err = m.Client.change(ctx, s.Name, func(s *Service) (bool, error) {
		if s.Current != nil || len(s.Queue) == 0 || s.Queue[0].identity() != file.identity() {
			return false, nil
		}
		return true, m.Client.dequeue(ctx, s, 0, true)
	})
	if err == nil {
		file.retireCopy(ctx)
	}
	return false, err
}
