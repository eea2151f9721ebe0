package main

import (
	"context"
	"errors"
	"log"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/counter"
	"github.com/onepass/onepass/ops/link"
	"github.com/onepass/onepass/ops/site"
)

func exchangeCommands() []*cobra.Command {
	return []*cobra.Command{
		siteCommand(), endCommand(link.Subscription), endCommand(link.Link), exportCommand(), exportsCommand(),
		batchCommand(), messageCommand(), resendCommand(), purgeCommand(), countsCommand(),
	}
}

// exchanging makes a command of a function that needs the site's exchange.
func exchanging(command *cobra.Command, run func(ctx context.Context, x *link.Exchange, args []string) error) *cobra.Command {
	return connected(command, func(ctx context.Context, client *ops.Client, args []string) error {
		if client.Folder == "" {
			return link.ErrNoStore
		}
		x, err := link.Open(ctx, client)
		if err != nil {
			return err
		}
		return run(ctx, x, args)
	})
}

var errNotAlone = errors.New("links to other sites need a manager with a server of its own, outside any cluster")

// adjustServer gives a manager's server the site's peers. A command's own server has no use for them.
func adjustServer(folder site.Folder, options *server.Options) error {
	if options.DontListen {
		return nil
	}
	station, err := link.HomeIn(folder).Station()
	if err != nil {
		return err
	}
	if len(station.Peers) > 0 && len(options.Routes) > 0 {
		return errNotAlone
	}
	return station.Configure(options)
}

// exchangeHooks are a manager's choices about links and counters.
type exchangeHooks struct {
	manager      *cobra.Command
	name, listen string
	mode         counter.Mode
}

func exchangeFlags(manager *cobra.Command) *exchangeHooks {
	h, flags := &exchangeHooks{manager: manager, mode: counter.None}, manager.Flags()
	flags.StringVar(&h.name, "site", "", "the `NAME` by which other sites know this one; the store remembers it")
	flags.StringVar(&h.listen, "accept-sites", "", "let invited sites connect to `HOST:PORT`, where port 0 is a free one;\nthe store remembers it until this says none")
	flags.Func("count-messages", "what to count: `NONE|MSGS|DELIVS|BOTH` (default NONE)", func(text string) (err error) {
		h.mode, err = counter.ParseMode(text)
		return err
	})
	return h
}

// prepare runs before the server starts.
func (h *exchangeHooks) prepare(ctx context.Context, folder site.Folder, options *site.ServerOptions) error {
	if h.listen != "" && (access.Server != "" || options.Cluster != "") {
		return errNotAlone
	}
	return link.HomeIn(folder).Open(ctx, h.name, h.listen, options.TLS.Certificate != "")
}

// serve runs beside the manager. Under --server there is no embedded server, and so there are no links.
func (h *exchangeHooks) serve(ctx context.Context, embedded *site.Server, client *ops.Client) error {
	var station link.Station
	if client.Folder != "" {
		var err error
		if station, err = link.HomeIn(client.Folder).Station(); err != nil {
			return err
		}
	}
	counters, err := counter.Open(ctx, client)
	if err != nil {
		return err
	}
	if err := counters.Set(ctx, h.mode, station.Name); err != nil {
		return err
	}
	if embedded == nil {
		counters.Follow(ctx)
		return nil
	}
	x, err := link.Open(ctx, client)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return x.Serve(ctx, embedded, log.New(h.manager.ErrOrStderr(), "", log.LstdFlags)) })
	counters.Follow(ctx)
	return group.Wait()
}
