package link

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"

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
	log    *slog.Logger

	openExports *backlog[Export]
	openBatches *backlog[Batch]
	newEnds     map[Side]*backlog[End]
	changes     bell
}

// Serve sends, receives and imports until the context ends. The server must have Home.Configure as its Adjust.
func (x *Exchange) Serve(ctx context.Context, s *site.Server, log *slog.Logger) error {
	m := &manager{
		Exchange: x, server: s, log: log,
		openExports: newBacklog(x.exports), openBatches: newBacklog(x.batches),
		newEnds: map[Side]*backlog[End]{Link: newBacklog(x.links), Subscription: newBacklog(x.subscriptions)},
	}
	if err := x.bucket.Watch(ctx, m.changes.ring); err != nil {
		return err
	}
	var all sync.WaitGroup
	all.Go(func() { m.persist(ctx, "importing", newImporter(m).run) })
	all.Go(func() { m.persist(ctx, "exporting runs", m.exportRuns) })
	m.persist(ctx, "joining sites", m.servePeers)
	all.Wait()
	return nil
}

// tell logs news of a batch, and warn what is amiss with one.
func (m *manager) tell(name Name, n Number, format string, args ...any) {
	m.log.Info(fmt.Sprintf("%s, %s: %s", name, n, fmt.Sprintf(format, args...)), "link", name.String())
}

func (m *manager) warn(name Name, n Number, format string, args ...any) {
	m.log.Warn(fmt.Sprintf("%s, %s: %s", name, n, fmt.Sprintf(format, args...)), "link", name.String())
}

// persist keeps a job going whatever fails. It does not repeat itself in the log.
func (m *manager) persist(ctx context.Context, job string, run func(context.Context) error) {
	for said := ""; ctx.Err() == nil; {
		if err := run(ctx); err != nil && ctx.Err() == nil && err.Error() != said {
			said = err.Error()
			m.log.Error(job+" has failed, and is tried again", "error", err)
		}
		_ = site.Sleep(ctx, retryWait)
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
		config, err := m.SiteConfig()
		if err != nil {
			return err
		}
		if !maps.Equal(config.Peers, loaded) {
			if err := m.server.Reload(); err != nil {
				return err
			}
			loaded = config.Peers
		}
		for name, s := range sessions {
			if s.Peer != config.Peers[name] {
				s.stop()
				delete(sessions, name)
				// A reload leaves a connection open even when its credential is gone.
				_ = m.server.DisconnectClientByID(m.connectionOf(name))
			}
		}
		for name, p := range config.Peers {
			if _, running := sessions[name]; !running {
				sessions[name] = session{p, m.startSession(ctx, config, name)}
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

func (m *manager) startSession(ctx context.Context, config SiteConfig, name string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		m.persist(ctx, "exchanging with "+name, func(ctx context.Context) error { return m.session(ctx, config, name) })
	})
	return func() {
		cancel()
		running.Wait()
	}
}
