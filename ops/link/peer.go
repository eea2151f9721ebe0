package link

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/ops/site"
)

// peer is the manager's session with one other site.
type peer struct {
	*manager
	*channel
	name      string
	connected atomic.Bool
	// changing is held while connected changes, and while a message is rejected for want of it.
	changing sync.Mutex
}

// link names the link that a message from or to the peer is about.
func (p *peer) link(e envelope) Name { return Name{p.name, e.Export} }

// session lasts until something fails.
func (m *manager) session(ctx context.Context, station Station, name string) error {
	conn, err := nats.Connect("", nats.InProcessServer(m.server), nats.UserInfo(ownUser(name), station.Peers[name].Own), nats.Timeout(time.Minute))
	if err != nil {
		return err
	}
	defer conn.Close()
	p := &peer{manager: m, name: name}
	if p.channel, err = openChannel(ctx, conn, station.Name, name); err != nil {
		return err
	}
	if err := m.presence.Put(ctx, name, false); err != nil {
		return err
	}
	connection, err := p.followConnection(ctx, 0)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return m.work(ctx, p.sendBatch) })
	group.Go(func() error { return m.work(ctx, p.sendNotes) })
	group.Go(func() error {
		return p.read(ctx, p.receive, func(err error) { m.say("%s sent %v", name, err) })
	})
	group.Go(func() (err error) {
		for err == nil {
			if err = site.Sleep(ctx, glance); err == nil {
				connection, err = p.followConnection(ctx, connection)
			}
		}
		return err
	})
	return group.Wait()
}

// followConnection acts on any change since the last connection seen, and returns the present one.
func (p *peer) followConnection(ctx context.Context, last uint64) (uint64, error) {
	present := p.connectionOf(p.name)
	if present == last {
		return present, nil
	}
	p.changing.Lock()
	defer p.changing.Unlock()
	defer p.changes.ring()
	p.connected.Store(present != 0)
	if err := p.presence.Put(ctx, p.name, present != 0); err != nil {
		return present, err
	}
	if last != 0 {
		p.say("%s has gone", p.name)
		if err := p.source(ctx, false); err != nil || present == 0 {
			return present, err
		}
	}
	p.say("%s is connected", p.name)
	// A batch that is on its way carries on, or a large one might never cross a line that keeps dropping.
	idle := func(m Listed) bool { return m.State != Sending }
	return present, cmp.Or(p.source(ctx, true), p.retry(ctx, exportDone, idle), p.retry(ctx, importDone, idle))
}
