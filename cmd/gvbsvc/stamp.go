package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/stamp"
)

const maxJobs, maxToVerify = 256, 10_000_000

func stampCommand() *cobra.Command {
	command := &cobra.Command{Use: "stamp", Short: "Print unique, ascending stamps", Args: cobra.NoArgs}
	flags := command.Flags()
	count := flags.IntP("count", "n", 1, "draw `N` stamps; with --verify, N in each process (default then 10000)")
	verify := flags.Bool("verify", false, "draw from several processes at once, and check for duplicates and gaps")
	jobs := flags.Int("jobs", 5, "with --verify, use `N` processes")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *verify && !flags.Changed("count") {
			*count = 10_000
		}
		switch {
		case *count < 1 || *jobs < 1:
			return errors.New("-n and --jobs count from 1")
		case !*verify:
			return cli.Failed(drawStamps(command, *count))
		case *jobs > maxJobs || *count > maxToVerify / *jobs:
			return fmt.Errorf("--verify is limited to %d processes, and %s stamps in all", maxJobs, control.Count(maxToVerify))
		}
		return cli.Failed(verifyStamps(command, *jobs, *count))
	}
	return command
}

func drawStamps(command *cobra.Command, count int) error {
	source, err := stamp.Connect(command.Context(), access)
	if err != nil {
		return ops.Refused(err)
	}
	defer source.Close()
	return source.Print(command.Context(), command.OutOrStdout(), count)
}

func verifyStamps(command *cobra.Command, jobs, count int) error {
	job, err := access.Command("stamp")
	if err != nil {
		return err
	}
	if err := stamp.VerifyJobs(command.Context(), append(job, "-n", strconv.Itoa(count)), jobs, count); err != nil {
		return err
	}
	_, err = fmt.Fprintf(command.OutOrStdout(), "%s, %s in each process: all ascending, with no duplicates and no gaps.\n",
		control.Plural(jobs*count, "stamp"), control.Count(count))
	return err
}
