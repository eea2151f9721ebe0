package link

import (
	"cmp"
	"context"
	"errors"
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
	name string
	conn *nats.Conn
	// connection is nil while the peer is away.
	connection atomic.Pointer[connection]
	// changing is held while connection changes, and while a message is rejected for want of one.
	changing sync.Mutex
	// transfer is how far the last batch got. Only sendBatch uses it.
	transfer transfer
}

// link names the link that a message from or to the peer is about.
func (p *peer) link(e envelope) Name { return Name{p.name, e.Export} }

// session lasts until something fails.
func (m *manager) session(ctx context.Context, config SiteConfig, name string) error {
	conn, err := nats.Connect("", nats.InProcessServer(m.server), nats.UserInfo(ownUser(name), config.Peers[name].Own),
		nats.CustomInboxPrefix(answerPrefix(config.Name)), nats.Timeout(time.Minute), nats.NoReconnect(), site.Quiet)
	if err != nil {
		return err
	}
	defer conn.Close()
	requests, err := conn.SubscribeSync(requestSubject(config.Name))
	if err = cmp.Or(err, m.presence.Put(ctx, name, false)); err != nil {
		return err
	}
	p := &peer{manager: m, name: name, conn: conn}
	// A request that this session takes with it is never answered, so the peer must see the connection end.
	defer func() { _ = m.server.DisconnectClientByID(m.connectionOf(name)) }()
	if err := p.followConnection(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return m.work(ctx, p.patiently(p.sendBatch)) })
	group.Go(func() error { return m.work(ctx, p.patiently(p.sendNotes)) })
	group.Go(func() error { return answerRequests(ctx, requests, p.receive) })
	group.Go(func() (err error) {
		for err == nil {
			if err = site.Sleep(ctx, glance); err == nil {
				err = p.followConnection(ctx)
			}
		}
		return err
	})
	return group.Wait()
}

// patiently has a step that got no answer wait for its next turn. It does not repeat itself in the log.
func (p *peer) patiently(step func(context.Context) (bool, error)) func(context.Context) (bool, error) {
	var said string
	return func(ctx context.Context) (bool, error) {
		again, err := step(ctx)
		if !errors.Is(err, errUnanswered) {
			return again, err
		}
		if errors.Is(err, context.Canceled) { // The connection has ended, which is logged.
			return false, nil
		}
		if err.Error() != said {
			said = err.Error()
			p.log.Warn("a request to "+p.name+" is made again", "error", err)
		}
		return true, site.Sleep(ctx, retryWait)
	}
}

// followConnection acts on any change since the last connection seen.
func (p *peer) followConnection(ctx context.Context) error {
	present, last := p.connectionOf(p.name), p.connection.Load()
	if present == cmp.Or(last, &connection{}).id {
		return nil
	}
	p.changing.Lock()
	defer p.changing.Unlock()
	defer p.changes.ring()
	if last != nil {
		p.connection.Store(nil)
		last.close()
		p.log.Warn(p.name + " has gone")
	}
	if err := p.presence.Put(ctx, p.name, present != 0); err != nil || present == 0 {
		return err
	}
	idle := func(m Listed) bool { return m.State != Sending }
	if err := cmp.Or(p.retry(ctx, exportDone, idle), p.retry(ctx, importDone, idle)); err != nil {
		return err
	}
	c := &connection{conn: p.conn, peer: p.name, id: present}
	c.open, c.close = context.WithCancel(ctx)
	p.connection.Store(c)
	p.log.Info(p.name + " is connected")
	return nil
}
