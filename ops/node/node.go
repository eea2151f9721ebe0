// Package node is a manager's process. It takes a store, starts or reaches the
// server, and runs the manager with the site's links and counters beside it.
//
// Manage does that until it is interrupted, and Run for as long as one pass needs
// it. Both start their agents as this same program, with its command "agent".
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/counter"
	"github.com/onepass/onepass/ops/link"
	"github.com/onepass/onepass/ops/site"
)

// Options are a manager's.
type Options struct {
	Access site.Access
	// Server shapes the embedded server. Its Name is the manager's, even if Access.Server names another server.
	Server site.ServerOptions
	// Files is the folder or URL for the runs' files; the default is in the store.
	Files string
	// Site and AcceptSites are the Name and Listen of link.Choices.
	Site, AcceptSites string
	Counting          counter.Mode
	// Monitor is the monitoring URL of a NATS server that Access.Server names.
	Monitor string
	// Metrics, if set, is the HOST:PORT on loopback at which to serve Prometheus metrics.
	Metrics string
	// Keep, if set, is how long to keep runs, logs and counter events.
	Keep time.Duration
	// Log and Debug are those of ops.Manager.
	Log   *slog.Logger
	Debug io.Writer
}

// Check refuses options that do not go together. It touches nothing.
func (o Options) Check() error {
	remote, clustered := o.Access.Server != "", o.Server.Cluster != ""
	switch host, _, _ := net.SplitHostPort(o.Metrics); {
	case o.Metrics != "" && !site.IsLoopback(host):
		return fmt.Errorf("--metrics %s: give an address on loopback, such as 127.0.0.1:9464, as anyone who reaches it can read it", o.Metrics)
	case o.Monitor != "" && !remote:
		return errors.New("--server-monitor goes with --server")
	case remote && (clustered || o.Server.Listen != ""):
		return errors.New("with --server the manager embeds no server, so --listen and --cluster mean nothing")
	case (remote || clustered) && o.Files == "":
		return errors.New("servers that work together need --files: a shared folder, or s3://BUCKET/KEY")
	case (remote || clustered) && o.AcceptSites != "":
		return link.ErrNotAlone
	}
	return cmp.Or(o.Server.Check(), ops.CheckName(o.Server.Name), bucket.Check(o.Files))
}

// node is a manager with what it stands on.
type node struct {
	options Options
	manager ops.Manager
	// lock is the manager's on its store.
	lock io.Closer
	// server is nil unless this process embeds one.
	server *site.Server
}

func newNode(o Options) *node {
	return &node{options: o, manager: ops.Manager{Server: o.Server.Name, Log: o.Log, Debug: o.Debug}}
}

// Manage runs a manager whose options have passed Check, until the context ends.
func Manage(ctx context.Context, o Options) (err error) {
	n := newNode(o)
	defer n.close()
	if n.manager.Folder, err = site.OpenFolder(ctx, o.Access.Store); err == nil {
		n.lock, err = n.manager.Folder.Manage(ctx)
	}
	if err != nil {
		return ops.Refused(err)
	}
	choices := link.Choices{Name: o.Site, Listen: o.AcceptSites, TLS: o.Server.TLS.Certificate != ""}
	if err := n.home().Choose(ctx, choices); err != nil {
		return ops.Refused(err)
	}
	metrics := newMetrics()
	if o.Metrics != "" {
		server, err := metrics.serve(o.Metrics)
		if err != nil {
			return err
		}
		defer server.Close()
		n.manager.Ended = metrics.count
		o.Log.Info("serving metrics", "url", "http://"+server.Addr+"/metrics")
	}
	// A server keeps a write error for good, so after one it is started again, as soon as its disk takes writes.
	err = n.serve(ctx, metrics, true)
	for errors.Is(err, site.ErrUnwritable) {
		o.Log.Error("all work stops until the store's disk takes writes again", "error", err)
		n.disconnect()
		for site.Sleep(ctx, time.Second) == nil && n.manager.Folder.CheckRoom() != nil {
		}
		if err = ctx.Err(); err == nil {
			err = n.serve(ctx, metrics, false)
		}
	}
	if ctx.Err() != nil {
		o.Log.Info("the manager has stopped", "server", o.Server.Name)
		return nil
	}
	return err
}

// serve starts or reaches the server, and manages until the context ends or the server fails.
func (n *node) serve(ctx context.Context, metrics *metrics, first bool) error {
	m := &n.manager
	if err := n.start(ctx); err != nil {
		return err
	}
	if first {
		if err := m.WakeServices(ctx); err != nil {
			return err
		}
	}
	counters, err := n.openCounters(ctx)
	if err != nil {
		return err
	}
	exchange, err := link.Open(ctx, m.Client)
	if err != nil {
		return err
	}
	metrics.site.Store(exchange)
	defer metrics.site.Store(nil)
	group, managing := errgroup.WithContext(ctx)
	group.Go(func() error {
		counters.Follow(managing)
		return nil
	})
	if keep := n.options.Keep; keep > 0 {
		group.Go(func() error {
			interval := min(max(keep/10, time.Second), time.Hour)
			m.Repeat(managing, "deleting what is old", interval, func(ctx context.Context) error { return n.tidy(ctx, exchange, counters) })
			return nil
		})
	}
	address := n.options.Access.Server
	if n.server != nil {
		address = n.server.ClientURL()
		group.Go(func() error { return exchange.Serve(managing, n.server, m.Log) })
		group.Go(func() error { return n.watchServer(managing) })
	}
	m.Log.Info("the manager is ready", "server", m.Server, "address", address)
	m.Run(managing)
	return group.Wait()
}

// watchServer returns the fault of the embedded server, once it has one.
func (n *node) watchServer(ctx context.Context) (err error) {
	for err == nil && site.Sleep(ctx, time.Second/2) == nil {
		err = n.server.Fault()
	}
	return err
}

func (n *node) home() link.Home { return link.HomeIn(n.manager.Folder) }

// start readies the manager of a store that has been taken.
func (n *node) start(ctx context.Context) (err error) {
	m := &n.manager
	if m.Files, err = bucket.Abs(cmp.Or(n.options.Files, m.Folder.Path("files"))); err != nil {
		return ops.Refused(err)
	}
	access := n.options.Access
	access.Store = string(m.Folder)
	if m.AgentCommand, err = access.Command("agent"); err != nil {
		return err
	}
	if access.Server != "" {
		access.Manager = true
		if m.Client, err = ops.Connect(ctx, access); err == nil {
			err = ops.Refused(m.Client.CheckSync(ctx, n.options.Monitor))
		}
	} else {
		m.Client, err = n.embed(ctx)
	}
	if err != nil {
		return err
	}
	return m.Claim(ctx)
}

// embed starts the store's server, and waits for as long as its cluster takes to form.
func (n *node) embed(ctx context.Context) (_ *ops.Client, err error) {
	options := n.options.Server
	if !n.manager.DirectOnly { // A manager for one run serves no links, and has not been given their certificate.
		options.Adjust = n.home().Configure
	}
	if n.server, err = site.Serve(ctx, n.manager.Folder, options); err != nil {
		return nil, ops.Refused(err)
	}
	s, err := n.server.Connect()
	if err != nil {
		return nil, err
	}
	if options.Cluster != "" {
		n.manager.Log.Info("waiting for a majority of the cluster")
	}
	for {
		client, err := ops.Open(ctx, s)
		if err == nil {
			return client, nil
		}
		if !site.Passing(err) {
			s.Close()
			return nil, err
		}
		n.manager.Log.Warn("still waiting for the cluster: a new one needs all three servers, and then any two", "error", err)
	}
}

// openCounters also sets their mode, which must be in force before the first run or batch.
func (n *node) openCounters(ctx context.Context) (*counter.Counters, error) {
	var config link.SiteConfig
	counters, err := counter.Open(ctx, n.manager.Client)
	if err == nil && n.server != nil {
		config, err = n.home().SiteConfig()
	}
	if err != nil {
		return nil, err
	}
	return counters, counters.Set(ctx, n.options.Counting, config.Name)
}

// disconnect closes the client and the server, and keeps the store.
func (n *node) disconnect() {
	if n.manager.Client != nil {
		n.manager.Client.Close()
	}
	if n.server != nil {
		n.server.Close()
	}
	n.manager.Client, n.server = nil, nil
}

func (n *node) close() {
	n.disconnect()
	if n.lock != nil {
		_ = n.lock.Close()
	}
}
