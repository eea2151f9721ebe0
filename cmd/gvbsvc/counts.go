package main

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/counter"
)

func countsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "counts",
		Short: "Show the counts of runs, outputs and batches",
		Long:  "A manager's --count-messages says what is counted. A count past 4,294,967,295 reads -1 until it is reset.",
		Args:  cobra.NoArgs,
	}
	reset := command.Flags().Bool("reset", false, "set the counts to zero as they are read")
	asJSON := command.Flags().Bool("json", false, "print JSON")
	return connected(command, func(ctx context.Context, client *ops.Client, _ []string) error {
		counters, err := counter.Open(ctx, client)
		if err != nil {
			return err
		}
		counts, err := counters.Read(ctx, *reset)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(command, counts)
		}
		if counts.Mode == counter.None {
			command.PrintErrln("Nothing is being counted: see 'gvbsvc manager --count-messages'.")
		}
		rows := [][]any{{"KIND", "CLASS", "SITE", "COUNT", "LAST RESET", "LAST UPDATE"}}
		for _, c := range counts.Counters {
			kind := strings.ReplaceAll(string(c.Kind), "_", " ")
			rows = append(rows, []any{kind, c.Class, "(total)", c.Total, moment(c.LastReset), moment(c.LastUpdate)})
			for _, name := range slices.Sorted(maps.Keys(c.Sites)) {
				rows = append(rows, []any{kind, c.Class, name, c.Sites[name], "", ""})
			}
		}
		return printTable(command, rows)
	})
}

func moment(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.Local().Format(time.DateTime)
}
