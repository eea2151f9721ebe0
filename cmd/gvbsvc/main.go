// Gvbsvc runs passes unattended, on one machine or many, and hands results from
// site to site. See docs/operations.md.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/pipeline"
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
		RunE: func(command *cobra.Command, _ []string) error {
			command.PrintErr(command.UsageString())
			return cli.Status(pipeline.ExitRefused)
		},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&access.Store, "store", defaultStore(), "keep services, runs and logs in `DIR`; also $"+storeVariable)
	flags.StringVar(&access.Server, "server", "", "use the running server or cluster at `URL`, instead of the store's own")
	flags.StringVar(&access.Credential, "credential", "", "the `FILE` that admits to that server (default the store's)")
	flags.StringVar(&access.CA, "tls-ca", "", "trust the authority in this PEM `FILE`, instead of the system's")
	access.Adjust = adjustServer
	root.AddCommand(runCommand(), managerCommand(), agentCommand(), serviceCommand(), activateCommand(), runsCommand(),
		agentsCommand(), logCommand(), stampCommand())
	root.AddCommand(exchangeCommands()...)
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
		client, err := connect(command.Context())
		if err != nil {
			return err
		}
		defer client.Close()
		return coded(work(command.Context(), client, args))
	}
	return command
}

// connect reaches the site. If that fails, nothing has run.
func connect(ctx context.Context) (*ops.Client, error) {
	s, err := site.Connect(ctx, access)
	if err != nil {
		return nil, ops.Refused(err)
	}
	return open(ctx, s)
}

func open(ctx context.Context, s *site.Site) (*ops.Client, error) {
	client, err := ops.Open(ctx, s)
	if err != nil {
		s.Close()
	}
	return client, coded(err)
}

// coded keeps a failure from being taken for a mistake of usage.
func coded(err error) error {
	_, isStatus := errors.AsType[cli.Status](err)
	if _, hasCode := errors.AsType[*pipeline.Error](err); err == nil || hasCode || isStatus {
		return err
	}
	return &pipeline.Error{Code: pipeline.ExitFailed, Err: err}
}

func printJSON(command *cobra.Command, value any) error {
	encoder := json.NewEncoder(command.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
