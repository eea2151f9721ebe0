package main

import (
	"context"
	"fmt"
	"os"
	"os/user"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/node"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/pipeline"
)

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run DEFINITION...",
		Short: "Run a pass on many agents",
		Long: `Run shares a pass out among agents, and gives the bytes of gvbmr95 run. It uses the manager of
--server or --store, and if there is none starts its own. Without either flag it keeps no record.
--threads and --memory are each agent's; by default the agents share their machine evenly.`,
		Example: `  gvbsvc run pass.yaml --agents 4 --out january
  gvbsvc run pass.yaml --dd 'journal=s3://books/journal-*.dat' --out s3://books/january --server tls://leeds:4222`,
		Args: cli.SomeDefinitions,
	}
	run := ops.Run{Class: ops.DefaultClass}
	command.Flags().IntVar(&run.Agents, "agents", 2, "use `N` agents on each server")
	command.Flags().StringVar(&run.Files, "files", "", filesUsage)
	definitions := cli.PassFlags(command)
	cli.ScanFlags(command, cli.Publishing(command, func(ctx context.Context, args []string, options pipeline.Options) (*pipeline.Report, error) {
		if run.Agents < 1 || run.Agents > ops.MaxAgents {
			return nil, fmt.Errorf("give --agents a number from 1 to %d", ops.MaxAgents)
		}
		pass, err := ops.NewPass(definitions(args), options)
		if err == nil && run.Files != "" {
			run.Files, err = bucket.Abs(run.Files)
		}
		if err != nil {
			return nil, ops.Refused(err)
		}
		if !command.Flags().Changed("memory") {
			pass.Memory = 0 // The default in the options is this process's, and not an agent's share.
		}
		run.User, run.Passes = userName(), []ops.Pass{pass}
		var recordedAt site.Access
		if access.Server != "" || command.Flags().Changed("store") || os.Getenv(storeVariable) != "" {
			recordedAt = access
		}
		report, err := node.Run(ctx, recordedAt, run, options)
		return report, cli.Failed(err)
	}))
	return command
}

func userName() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return fmt.Sprint("user ", os.Getuid())
}
