package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/counter"
	"github.com/onepass/onepass/ops/node"
)

const filesUsage = "keep work files, manifests and reports in `DIR|URL`, which every agent must reach (default files/ in the store)"

func managerCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "manager",
		Short: "Run this server: start its services and its agents",
		Long:  "The manager runs until it is interrupted. It embeds the server, unless --server names one.\nAny address beyond loopback needs --tls-cert and --tls-key.",
		Args:  cobra.NoArgs,
	}
	o := node.Options{Counting: counter.None}
	flags := command.Flags()
	flags.StringVar(&o.Server.Name, "name", ops.HostName(), "this server's `NAME`, for services and profiles")
	flags.StringVar(&o.Files, "files", "", filesUsage)
	debug := flags.Bool("debug", false, "start no agent, but print the command for each one wanted")
	flags.StringVar(&o.Server.Listen, "listen", "", "take clients at `HOST:PORT` (default a free port on loopback)")
	flags.StringVar(&o.Server.Cluster, "cluster", "", "take the other servers of a cluster at `HOST:PORT`")
	flags.StringSliceVar(&o.Server.Peers, "peer", nil, "the --cluster `HOST:PORT` of another server; repeatable")
	flags.StringVar(&o.Server.TLS.Certificate, "tls-cert", "", "the server's certificate, as a PEM `FILE`")
	flags.StringVar(&o.Server.TLS.Key, "tls-key", "", "its private key, as a PEM `FILE`")
	flags.StringVar(&o.Site, "site", "", "the `NAME` by which other sites know this one; the store remembers it")
	flags.StringVar(&o.AcceptSites, "accept-sites", "", "let invited sites connect to `HOST:PORT`, where port 0 is a free one;\nthe store remembers it until this says none")
	parsedFlag(command, "count-messages", "what to count: `NONE|MSGS|DELIVS|BOTH` (default NONE)", &o.Counting, counter.ParseMode)
	flags.StringVar(&o.Monitor, "server-monitor", "", "the monitoring `URL` of a NATS server of your own, at which to check that it syncs every write; none vouches that it does")
	flags.StringVar(&o.Metrics, "metrics", "", "serve Prometheus metrics at `HOST:PORT`, on loopback")
	parsedFlag(command, "keep", "delete runs, logs and counter events that are older than `AGE`, such as 90d (default keep all)", &o.Keep, parseAge)
	logJSON := flags.Bool("log-json", false, "log one JSON object a line")
	command.RunE = func(command *cobra.Command, _ []string) error {
		o.Access, o.Server.TLS.CA = access, access.CA
		o.Log = slog.New(slog.NewTextHandler(command.ErrOrStderr(), nil))
		if *logJSON {
			o.Log = slog.New(slog.NewJSONHandler(command.ErrOrStderr(), nil))
		}
		if *debug {
			o.Debug = command.OutOrStdout()
		}
		if err := o.Check(); err != nil {
			return err
		}
		return cli.Failed(node.Manage(command.Context(), o))
	}
	return command
}

func agentCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "agent SERVER NUMBER",
		Short: "Be one agent, as manager --debug asks",
		Args:  cli.Arguments(2, 2, "the server, and the agent's number"),
	}
	agent := &ops.Agent{ShapeHeap: cli.KeepHeapTo}
	managed := command.Flags().Bool("managed", false, "end when standard input does")
	command.Flags().BoolVar(&agent.DirectOnly, "direct-only", false, "serve no services")
	// Only a manager gives these.
	command.Flags().Lookup("managed").Hidden = true
	command.Flags().Lookup("direct-only").Hidden = true
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if agent.Number, err = strconv.Atoi(args[1]); err != nil || agent.Number < 1 {
			return errors.New("an agent's number counts from 1")
		}
		agent.Server = args[0]
		if err := ops.CheckName(agent.Server); err != nil {
			return err
		}
		ctx, stop := context.WithCancelCause(command.Context())
		defer stop(nil)
		if *managed {
			go func() {
				_, _ = io.Copy(io.Discard, os.Stdin)
				stop(errors.New("the manager has gone"))
			}()
		}
		if err := agent.Run(ctx, access); ctx.Err() == nil {
			return cli.Failed(err)
		}
		return nil
	}
	return command
}
