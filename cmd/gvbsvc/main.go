// Gvbsvc runs passes unattended, on one machine or many, and hands results from
// site to site. See docs/operations.md and docs/exchange.md. The work is that of
// package ops and those beneath it.
package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/link"
	"github.com/onepass/onepass/ops/site"
)

const storeVariable = "GVBSVC_STORE"

// access holds the flags that every command has.
var access site.Access

func main() {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "gvbsvc",
		Short: "Run passes as services, on many agents and machines",
		Long:  "Gvbsvc shares passes out among agents, runs them unattended, and hands results from site to site.\n\n" + cli.ExitCodes,
		Example: `  gvbsvc run pass.yaml --agents 4 --out january
  gvbsvc service define nightly pass.yaml --frequency "20270215 02:00 1D"
  gvbsvc manager`,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&access.Store, "store", defaultStore(), "keep services, runs and logs in `DIR`; also $"+storeVariable)
	flags.StringVar(&access.Server, "server", "", "use the running server or cluster at `URL`, instead of the store's own")
	flags.StringVar(&access.Credential, "credential", "", "the `FILE` that admits to that server (default the store's)")
	flags.StringVar(&access.CA, "tls-ca", "", "trust the authority in this PEM `FILE`, instead of the system's")
	root.AddCommand(
		runCommand(), managerCommand(), agentCommand(), serviceCommand(), activateCommand(),
		statusCommand(), runsCommand(), agentsCommand(), logCommand(), stampCommand(), backupCommand(), restoreCommand(),
		siteCommand(), endCommand(link.Subscription), endCommand(link.Link), exportCommand(), exportsCommand(),
		batchCommand(), messageCommand(), resendCommand(), purgeCommand(), countsCommand(),
	)
	cli.Main(root)
}

func defaultStore() string {
	if store := os.Getenv(storeVariable); store != "" {
		return store
	}
	home, _ := os.UserHomeDir() // Without one, the store is in the current folder.
	return filepath.Join(home, ".gvbsvc")
}

// connected completes a command that works on a site.
func connected(command *cobra.Command, work func(context.Context, *ops.Client, []string) error) *cobra.Command {
	command.RunE = func(command *cobra.Command, args []string) error {
		client, err := ops.Connect(command.Context(), access)
		if err != nil {
			return cli.Failed(err)
		}
		defer client.Close()
		return cli.Failed(work(command.Context(), client, args))
	}
	return command
}

// exchanging completes a command that works on the site's exchange.
func exchanging(command *cobra.Command, work func(context.Context, *link.Exchange, []string) error) *cobra.Command {
	return connected(command, func(ctx context.Context, client *ops.Client, args []string) error {
		if client.Folder == "" {
			return link.ErrNoStore
		}
		x, err := link.Open(ctx, client)
		if err != nil {
			return err
		}
		return work(ctx, x, args)
	})
}

// group gives a command its subcommands, and makes it refuse any other word.
func group(command *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	command.AddCommand(subcommands...)
	return command
}

// parsedFlag adds a flag whose text a function reads.
func parsedFlag[T any](command *cobra.Command, name, usage string, value *T, parse func(string) (T, error)) {
	command.Flags().Func(name, usage, func(text string) (err error) {
		*value, err = parse(text)
		return err
	})
}

// parseAll reads every argument before any is acted on.
func parseAll[T any](args []string, parse func(string) (T, error)) (values []T, err error) {
	values = make([]T, len(args))
	for i, arg := range args {
		if values[i], err = parse(arg); err != nil {
			return nil, err
		}
	}
	return values, nil
}
