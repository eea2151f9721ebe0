package ops

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
)

// Activate adds files to a service's activation queue, all or none. It passes
// over a file that is waiting already, and one whose key it has seen before.
func (c *Client) Activate(ctx context.Context, name string, files ...Activation) error {
	return c.change(ctx, name, func(s *Service) (bool, error) {
		if s.Input == "" {
			return false, Refused(fmt.Errorf("service %s has no activation queue; define it with --input", name))
		}
		for _, file := range files {
			if len(s.Queue) >= maxQueue {
				return false, Refused(fmt.Errorf("an activation queue is limited to %d files", maxQueue))
			}
			seen, err := c.activated.Get(ctx, file.mark(name))
			if err != nil {
				return false, err
			}
			if seen == nil && !slices.Contains(s.Queue, file) {
				s.Queue = append(s.Queue, file)
			}
		}
		return true, nil
	})
}

// Deactivate takes files out of an activation queue without running them.
func (c *Client) Deactivate(ctx context.Context, name string, paths ...string) error {
	return c.change(ctx, name, func(s *Service) (bool, error) {
		for _, path := range paths {
			i := slices.IndexFunc(s.Queue, func(a Activation) bool { return a.Path == path })
			switch {
			case i < 0:
				return false, Refused(fmt.Errorf("%s is not in the activation queue of %s", path, name))
			case i == 0 && s.Current != nil:
				return false, Refused(fmt.Errorf("run %s has begun on %s", s.Current.Stamp, path))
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
	if s.Queue = slices.Delete(s.Queue, i, i+1); file.Key == "" {
		return nil
	}
	return c.activated.Put(ctx, file.mark(s.Name), true)
}

func (a Activation) mark(service string) string {
	return service + ".key-" + base64.RawURLEncoding.EncodeToString([]byte(a.Key))
}
