package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/link"
	"github.com/onepass/onepass/ops/stamp"
)

func exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export EXPORT PATH...",
		Short: "Send a run's outputs or extract files to the sites that subscribe",
		Long: `Export copies files into the store as a batch, which the manager sends when it can. A PATH is a
file or a folder. Of a run's output folder it takes the control report and what that lists.`,
		Example: `  gvbsvc export sales work
  gvbsvc export sales corrected --run 12`,
		Args: cli.Arguments(2, 0, "the export, and then its files or folders"),
	}
	var request link.Request
	parsedFlag(command, "run", "export as run `N`, or as its next try if there is one already (default the next run)", &request.Run, link.ParseNumber)
	command.Flags().StringVar(&request.Separator, "separator", "", "the `CHARACTER` between the cells of CSV files (default what their first lines show)")
	command.Flags().StringVar(&request.Quote, "quote", `"`, "the `CHARACTER` that quotes the cells of CSV files")
	return exchanging(command, func(ctx context.Context, x *link.Exchange, args []string) (err error) {
		if request.Export, err = link.ParseName(args[0]); err != nil {
			return err
		}
		request.Paths = args[1:]
		e, repeat, err := x.Export(ctx, request)
		if err != nil {
			return err
		}
		outcome := "for " + strings.Join(e.Awaited(), ", ")
		if repeat {
			outcome = "exported before, and not again"
		}
		_, err = fmt.Fprintf(command.OutOrStdout(), "%s %s, %s: %s, %s, %s\n", e.Stamp, e.Export, e.Number, control.Plural(e.Files, "file"), control.Size(e.Bytes), outcome)
		return err
	})
}

func exportsCommand() *cobra.Command {
	command := &cobra.Command{Use: "exports [EXPORT]", Short: "List the batches that this site has exported", Args: cli.Arguments(0, 1, "at most one export")}
	var selection link.Selection
	rangeFlag(command, "run", "only this `RUN`, or FIRST..LAST", &selection.Runs, link.ParseNumber)
	show := listing(command, []any{"EXPORT", "RUN", "TRY", "STAMP", "FILES", "RECORDS", "BYTES", "PURGED", "NOT YET IMPORTED BY"}, func(e link.Export) []any {
		return []any{e.Export, e.Run, e.Try, e.Stamp, e.Files, e.Records, e.Bytes, yesOrNo(e.Purged), strings.Join(e.Awaited(), ", ")}
	})
	return exchanging(command, func(ctx context.Context, x *link.Exchange, args []string) (err error) {
		if len(args) > 0 {
			if selection.Exports, err = link.ParseRange(args[0], link.ParseName); err != nil {
				return err
			}
		}
		return show(x.Exports(ctx, selection))
	})
}

func purgeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "purge {STAMP... | EXPORT --run RUNS}",
		Short: "Delete the files of runs that are over",
		Long: `Purge deletes what the store keeps of a run: its files, its control reports and its copy for export.
Outputs that went elsewhere stay. It refuses a run that an export-done message refers to.`,
		Example: `  gvbsvc purge 2027-02-15-14.00.00.120007
  gvbsvc purge sales --run ..30`,
		Args: cli.Arguments(1, 0, "the runs' stamps, or an export"),
	}
	var selection link.Selection
	rangeFlag(command, "run", "the export's `RUN`, or FIRST..LAST", &selection.Runs, link.ParseNumber)
	return connected(command, func(ctx context.Context, client *ops.Client, args []string) error {
		x, err := link.Open(ctx, client)
		if err != nil {
			return err
		}
		if !command.Flags().Changed("run") {
			return purgeStamps(ctx, x, args)
		}
		if len(args) > 1 {
			return ops.Refused(errors.New("--run goes with one export"))
		}
		if selection.Exports, err = link.ParseRange(args[0], link.ParseName); err != nil {
			return err
		}
		return tally(command, "batches purged")(x.Purge(ctx, selection))
	})
}

func purgeStamps(ctx context.Context, x *link.Exchange, args []string) error {
	runs, err := parseAll(args, stamp.Parse)
	if err != nil {
		return ops.Refused(fmt.Errorf("%w; for the runs of an export, give --run", err))
	}
	for _, run := range runs {
		if err := x.PurgeRun(ctx, run); err != nil {
			return err
		}
	}
	return nil
}
