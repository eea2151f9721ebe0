package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/pipeline"
)

// listing gives a command --json, and returns the function that prints the result of a search either way.
func listing[T any](command *cobra.Command, headings []any, cells func(T) []any) func([]T, error) error {
	asJSON := command.Flags().Bool("json", false, "print JSON")
	return func(items []T, err error) error {
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(command, append([]T{}, items...))
		}
		rows := [][]any{headings}
		for _, item := range items {
			rows = append(rows, cells(item))
		}
		return printTable(command, rows)
	}
}

// printTable lines up the cells of the rows.
func printTable(command *cobra.Command, rows [][]any) error {
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			_, _ = fmt.Fprint(w, control.Printable(fmt.Sprint(cell)), "\t")
		}
		_, _ = fmt.Fprintln(w)
	}
	_ = w.Flush() // A strings.Builder cannot fail.
	for line := range strings.Lines(table.String()) {
		if _, err := fmt.Fprintln(command.OutOrStdout(), strings.TrimRight(line, " \n")); err != nil {
			return err
		}
	}
	return nil
}

func printJSON(command *cobra.Command, value any) error {
	encoder := json.NewEncoder(command.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func yesOrNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

// tally returns the function that says how many things a command found or changed. None is exit code 4.
func tally(command *cobra.Command, what string) func(int, error) error {
	return func(n int, err error) error {
		if err == nil {
			_, err = fmt.Fprintf(command.OutOrStdout(), "%s: %d\n", what, n)
		}
		if err == nil && n == 0 {
			return cli.Status(pipeline.ExitWarnings)
		}
		return err
	}
}
