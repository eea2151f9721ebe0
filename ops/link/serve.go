package link

import (
	"cmp"
	"context"
	"log"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/ops/site"
)

const (
	// glance is how often the manager looks at who is joined and who is connected.
	glance = 100 * time.Millisecond
	// retryWait follows a failure.
	retryWait = 2 * time.Second
)

// manager is the exchange as a manager runs it.
type manager struct {
	*Exchange
	server *site.Server
	log    *log.Logger

	openExports *backlog[Export]
	openBatches *backlog[Batch]
	newEnds     map[Side]*backlog[End]
	changes     bell
}

// Serve sends, receives and imports until the context ends. The server must have Station.Configure among its options.
func (x *Exchange) Serve(ctx context.Context, s *site.Server, logger *log.Logger) error {
	m := &manager{
		Exchange: x, server: s, log: logger,
		openExports: newBacklog(x.exports), openBatches: newBacklog(x.batches),
		newEnds: map[Side]*backlog[End]{Link: newBacklog(x.links), Subscription: newBacklog(x.subscriptions)},
	}
	records, err := x.client.KeyValue(ctx, bucketName, 0)
	if err != nil {
		return err
	}
	watcher, err := records.WatchAll(ctx, jetstream.UpdatesOnly(), jetstream.MetaOnly())
	if err != nil {
		return err
	}
	var all sync.WaitGroup
	all.Go(func() {
		for range watcher.Updates() {
			m.changes.ring()
		}
	})
	all.Go(func() { m.persist(ctx, "importing", newImporter(m).run) })
	all.Go(func() { m.persist(ctx, "exporting runs", m.exportRuns) })
	m.persist(ctx, "joining sites", m.servePeers)
	all.Wait()
	return nil
}

// persist keeps a job going whatever fails. It does not repeat itself in the log.
func (m *manager) persist(ctx context.Context, job string, run func(context.Context) error) {
	for said := ""; ctx.Err() == nil; _ = site.Sleep(ctx, retryWait) {
		if err := run(ctx); err != nil && ctx.Err() == nil && err.Error() != said {
			said = err.Error()
			m.log.Printf("%s: %v", job, err)
		}
	}
}

// work repeats a step for as long as it finds something to do, and again whenever a record changes.
func (m *manager) work(ctx context.Context, step func(context.Context) (bool, error)) error {
	for {
		changed := m.changes.next()
		if again, err := step(ctx); err != nil {
			return err
		} else if again {
			continue
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		case <-time.After(retryWait):
		}
	}
}

// bell wakes all who wait for it.
type bell struct {
	mutex sync.Mutex
	rung  chan struct{}
}

func (b *bell) next() <-chan struct{} {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.rung == nil {
		b.rung = make(chan struct{})
	}
	return b.rung
}

func (b *bell) ring() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.rung != nil {
		close(b.rung)
		b.rung = nil
	}
}

// servePeers keeps the server's accounts, and a session for each, in step with the site's file.
func (m *manager) servePeers(ctx context.Context) error {
	type session struct {
		Peer
		stop func()
	}
	sessions := map[string]session{}
	defer func() {
		for _, s := range sessions {
			s.stop()
		}
	}()
	var loaded map[string]Peer
	for {
		station, err := m.Station()
		if err != nil {
			return err
		}
		if !maps.Equal(station.Peers, loaded) {
			if err := m.server.Reload(); err != nil {
				return err
			}
			loaded = station.Peers
		}
		for name, s := range sessions {
			if s.Peer != station.Peers[name] {
				s.stop()
				delete(sessions, name)
				// A reload leaves a connection open even when its credential is gone.
				_ = m.server.DisconnectClientByID(m.connectionOf(name))
			}
		}
		for name, p := range station.Peers {
			if _, running := sessions[name]; !running {
				sessions[name] = session{p, m.startSession(ctx, station, name)}
			}
		}
		if err := site.Sleep(ctx, glance); err != nil {
			return err
		}
	}
}

// connectionOf returns the number of a peer's leaf-node connection, or 0 if it has none.
func (m *manager) connectionOf(name string) (id uint64) {
	if found, err := m.server.Leafz(&server.LeafzOptions{Account: account(name)}); err == nil {
		for _, leaf := range found.Leafs {
			id = max(id, leaf.ID)
		}
	}
	return id
}

func (m *manager) startSession(ctx context.Context, station Station, name string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		m.persist(ctx, "exchanging with "+name, func(ctx context.Context) error { return m.session(ctx, station, name) })
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// peer is the manager's session with one other site.
type peer struct {
	*manager
	*channel
	name      string
	connected atomic.Bool
	// changing is held while connected changes, and while a message is rejected for want of it.
	changing sync.Mutex
}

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
		return p.read(ctx, p.receive, func(err error) { m.log.Printf("%s sent %v", name, err) })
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
		p.log.Printf("%s has gone", p.name)
		if err := p.source(ctx, false); err != nil || present == 0 {
			return present, err
		}
	}
	p.log.Printf("%s is connected", p.name)
	// A batch that is on its way carries on, or a large one might never cross a line that keeps dropping.
	unaccepted := func(_ string, m *Message) bool { return m.State != Sending }
	return present, cmp.Or(p.source(ctx, true), p.resend(ctx, Subscription, unaccepted), p.resend(ctx, Link, unaccepted))
}
