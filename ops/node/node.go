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
	"io"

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
	// Log and Debug are those of ops.Manager.
	Log, Debug io.Writer
}

// Check refuses options that do not go together. It touches nothing.
func (o Options) Check() error {
	remote, clustered := o.Access.Server != "", o.Server.Cluster != ""
	switch {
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
func Manage(ctx context.Context, o Options) error {
	n := newNode(o)
	defer n.close()
	if err := n.takeStore(ctx); err != nil {
		return err
	}
	choices := link.Choices{Name: o.Site, Listen: o.AcceptSites, TLS: o.Server.TLS.Certificate != ""}
	if err := n.home().Choose(ctx, choices); err != nil {
		return ops.Refused(err)
	}
	if err := n.start(ctx); err != nil {
		return err
	}
	counters, err := n.openCounters(ctx)
	if err != nil {
		return err
	}
	group, managing := errgroup.WithContext(ctx)
	group.Go(func() error {
		counters.Follow(managing)
		return nil
	})
	address := o.Access.Server
	if n.server != nil {
		address = n.server.ClientURL()
		group.Go(func() error { return n.serveLinks(managing) })
	}
	n.manager.Say("the manager of server %s is ready, at %s", o.Server.Name, address)
	n.manager.Run(managing)
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// takeStore returns site.ErrManaged if the store has a manager.
func (n *node) takeStore(ctx context.Context) (err error) {
	if n.manager.Folder, err = site.OpenFolder(ctx, n.options.Access.Store); err == nil {
		n.lock, err = n.manager.Folder.Manage()
	}
	return ops.Refused(err)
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
		m.Client, err = ops.Connect(ctx, access)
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
		n.manager.Say("waiting for a majority of the cluster")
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
	}
}

// openCounters also sets their mode, which must be in force before the first run or batch.
func (n *node) openCounters(ctx context.Context) (*counter.Counters, error) {
	var station link.Station
	counters, err := counter.Open(ctx, n.manager.Client)
	if err == nil && n.server != nil {
		station, err = n.home().Station()
	}
	if err != nil {
		return nil, err
	}
	return counters, counters.Set(ctx, n.options.Counting, station.Name)
}

func (n *node) serveLinks(ctx context.Context) error {
	exchange, err := link.Open(ctx, n.manager.Client)
	if err != nil {
		return err
	}
	return exchange.Serve(ctx, n.server, n.manager.Say)
}

func (n *node) close() {
	if n.manager.Client != nil {
		n.manager.Client.Close()
	}
	if n.server != nil {
		n.server.Close()
	}
	if n.lock != nil {
		_ = n.lock.Close()
	}
}
