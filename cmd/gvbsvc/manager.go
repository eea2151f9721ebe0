package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/site"
)

const filesUsage = "keep work files, manifests and reports in `DIR|URL`, which every agent must reach (default files/ in the store)"

func managerCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "manager",
		Short: "Run this server: start its services and its agents",
		Long:  "The manager runs until it is interrupted. It embeds the server, unless --server names one.\nAny address beyond loopback needs --tls-cert and --tls-key.",
		Args:  cobra.NoArgs,
	}
	m := &manager{}
	flags := command.Flags()
	flags.StringVar(&m.Server, "name", hostName(), "this server's `NAME`, for services and profiles")
	flags.StringVar(&m.Files, "files", "", filesUsage)
	flags.BoolVar(&m.Debug, "debug", false, "start no agent, but print the command for each one wanted")
	flags.StringVar(&m.options.Listen, "listen", "", "take clients at `HOST:PORT` (default a free port on loopback)")
	flags.StringVar(&m.options.Cluster, "cluster", "", "take the other servers of a cluster at `HOST:PORT`")
	flags.StringSliceVar(&m.options.Peers, "peer", nil, "the --cluster `HOST:PORT` of another server; repeatable")
	flags.StringVar(&m.options.TLS.Certificate, "tls-cert", "", "the server's certificate, as a PEM `FILE`")
	flags.StringVar(&m.options.TLS.Key, "tls-key", "", "its private key, as a PEM `FILE`")
	hooks := exchangeFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx := command.Context()
		m.Log, m.Commands, m.options.TLS.CA = command.ErrOrStderr(), command.OutOrStdout(), access.CA
		if err := m.check(); err != nil {
			return err
		}
		defer m.close()
		if err := m.takeStore(ctx); err != nil {
			return ops.Refused(err)
		}
		if err := hooks.prepare(ctx, m.Folder, &m.options); err != nil {
			return ops.Refused(err)
		}
		if err := m.start(ctx); err != nil {
			return err
		}
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error { return hooks.serve(ctx, m.server, m.Client) })
		where := access.Server
		if m.server != nil {
			where = m.server.ClientURL()
		}
		m.Say("the manager of server %s is ready, at %s", m.Server, where)
		m.Run(ctx)
		if err := group.Wait(); command.Context().Err() == nil {
			return coded(err)
		}
		return nil
	}
	return command
}

func hostName() string {
	host, _ := os.Hostname()
	host = regexp.MustCompile(`[A-Za-z0-9][A-Za-z0-9_-]{0,63}`).FindString(host)
	return cmp.Or(host, "local")
}

// manager is an ops.Manager with what it stands on.
type manager struct {
	ops.Manager
	options site.ServerOptions
	// server is nil under --server.
	server  *site.Server
	release func()
}

func (m *manager) check() error {
	switch {
	case access.Server != "" && m.options.Listen+m.options.Cluster != "":
		return errors.New("with --server the manager embeds no server, so --listen and --cluster mean nothing")
	case access.Server+m.options.Cluster != "" && m.Files == "":
		return errors.New("servers that work together need --files: a shared folder, or s3://BUCKET/KEY")
	}
	return cmp.Or(m.options.Check(), ops.CheckName(m.Server), bucket.Check(m.Files))
}

func (m *manager) takeStore(ctx context.Context) (err error) {
	if m.Folder, err = site.OpenFolder(ctx, access.Store); err == nil {
		m.release, err = m.Folder.Manage()
	}
	return err
}

func (m *manager) start(ctx context.Context) (err error) {
	if m.Files, err = bucket.Abs(cmp.Or(m.Files, m.Folder.Path("files"))); err != nil {
		return ops.Refused(err)
	}
	if m.AgentCommand, err = m.agentCommand(); err != nil {
		return coded(err)
	}
	if access.Server != "" {
		m.Client, err = connect(ctx)
	} else {
		m.Client, err = m.serve(ctx)
	}
	if err != nil {
		return err
	}
	return coded(m.Claim(ctx))
}

func (m *manager) serve(ctx context.Context) (_ *ops.Client, err error) {
	m.options.Name, m.options.Adjust = m.Server, adjustServer
	if m.server, err = site.Serve(ctx, m.Folder, m.options); err != nil {
		return nil, ops.Refused(err)
	}
	s, err := m.server.Connect()
	if err != nil {
		return nil, coded(err)
	}
	if m.options.Cluster != "" {
		m.Say("waiting for a majority of the cluster")
	}
	for {
		if client, err := ops.Open(ctx, s); !site.Passing(err) {
			return client, coded(err)
		}
	}
}

// agentCommand has no relative paths, as agents move from folder to folder.
func (m *manager) agentCommand() ([]string, error) {
	self, err := os.Executable()
	words := []string{self, "agent", "--store", string(m.Folder)}
	if access.Server != "" {
		words = append(words, "--server", access.Server)
	}
	for _, flag := range [][2]string{{"--credential", access.Credential}, {"--tls-ca", access.CA}} {
		if flag[1] != "" {
			path, absErr := filepath.Abs(flag[1])
			words, err = append(words, flag[0], path), cmp.Or(err, absErr)
		}
	}
	if m.DirectOnly {
		words = append(words, "--direct-only")
	}
	return append(words, m.Server), err
}

func (m *manager) close() {
	if m.Client != nil {
		m.Client.Close()
	}
	if m.server != nil {
		m.server.Close()
	}
	if m.release != nil {
		m.release()
	}
}

func agentCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "agent SERVER NUMBER",
		Short: "Be one agent, as manager --debug asks",
		Args:  cli.Arguments(2, 2, "the server, and the agent's number"),
	}
	agent := &ops.Agent{}
	managed := command.Flags().Bool("managed", false, "end when standard input does")
	command.Flags().BoolVar(&agent.DirectOnly, "direct-only", false, "serve no services")
	command.Flags().Lookup("managed").Hidden, command.Flags().Lookup("direct-only").Hidden = true, true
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
		if agent.Folder, err = site.OpenFolder(ctx, access.Store); err != nil {
			return ops.Refused(err)
		}
		access.Managed = true
		if agent.Client, err = connect(ctx); err == nil {
			defer agent.Client.Close()
			err = agent.Run(ctx)
		}
		if ctx.Err() != nil {
			return nil
		}
		return coded(err)
	}
	return command
}
