package ops

import (
	"context"
	"encoding/base64"
	"errors"
	"io/fs"
	"slices"

	"github.com/onepass/onepass/ops/bucket"
)

// Activation is a file in an activation queue.
type Activation struct {
	Path string
	// Key, if set, keeps the file from ever being queued again.
	Key string `json:",omitempty"`
}

// maxQueue keeps a service's record well within one message.
const maxQueue = 10_000

// Activations returns those of some files or objects, which must exist.
func Activations(ctx context.Context, paths []string) ([]Activation, error) {
	storage := bucket.New()
	defer storage.Close()
	files := make([]Activation, len(paths))
	for i, path := range paths {
		size, err := storage.Size(ctx, path)
		if errors.Is(err, fs.ErrNotExist) || size < 0 {
			return nil, refuse("there is no file %s", path)
		}
		if err != nil {
			return nil, Refused(err)
		}
		files[i].Path = path
	}
	return files, nil
}

// Activate adds files to a service's activation queue, all or none. It passes
// over a file that is waiting already, and one whose key it has seen before.
func (c *Client) Activate(ctx context.Context, name string, files ...Activation) error {
	return c.change(ctx, name, func(s *Service) (bool, error) {
		if s.Input == "" {
			return false, refuse("service %s has no activation queue; define it with --input", name)
		}
		waiting := map[Activation]bool{}
		for _, file := range s.Queue {
			waiting[file] = true
		}
		for _, file := range files {
			seen, err := c.seen(ctx, name, file)
			if err != nil {
				return false, err
			}
			if !seen && !waiting[file] {
				s.Queue = append(s.Queue, file)
				waiting[file] = true
			}
		}
		if len(s.Queue) > maxQueue {
			return false, refuse("an activation queue is limited to %d files", maxQueue)
		}
		return true, nil
	})
}

// seen reports whether a file's key has been through a service's queue.
func (c *Client) seen(ctx context.Context, service string, file Activation) (bool, error) {
	if file.Key == "" {
		return false, nil
	}
	return c.activated.GetOr(ctx, file.mark(service), false)
}

// Deactivate takes files out of an activation queue without running them.
func (c *Client) Deactivate(ctx context.Context, name string, paths ...string) error {
	return c.change(ctx, name, func(s *Service) (bool, error) {
		for _, path := range paths {
			i := slices.IndexFunc(s.Queue, func(a Activation) bool { return a.Path == path })
			switch {
			case i < 0:
				return false, refuse("%s is not in the activation queue of %s", path, name)
			case i == 0 && s.Current != nil:
				return false, refuse("run %s has begun on %s", s.Current.Stamp, path)
			}
			if err := c.dequeue(ctx, s, i); err != nil {
				return false, err
			}
		}
		return true, nil
	})
}

// dequeue marks a key as seen before its file leaves the queue, so that it is always in one place or the other.
func (c *Client) dequeue(ctx context.Context, s *Service, i int) error {
	file := s.Queue[i]
	s.Queue = slices.Delete(s.Queue, i, i+1)
	if file.Key == "" {
		return nil
	}
	return c.activated.Put(ctx, file.mark(s.Name), true)
}

func (a Activation) mark(service string) string {
	return service + ".key-" + base64.RawURLEncoding.EncodeToString([]byte(a.Key))
}
