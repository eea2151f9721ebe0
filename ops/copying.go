package ops

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
)

// A process that is killed between starting a copy and queueing it would leave the copy for ever. So it
// records each copy first, and answers pings until it has done. A manager deletes the copies of one that has gone.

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

// look needs a copier to be missing twice, since a live one takes a moment to reach a server that has just started.
func (w *copySweeper) look(ctx context.Context) error {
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
