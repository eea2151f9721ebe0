package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/internal/control"
)

// group gives a command its subcommands, and makes it refuse any other word.
func group(command *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	command.Args, command.RunE = cobra.NoArgs, func(command *cobra.Command, _ []string) error { return command.Help() }
	command.AddCommand(subcommands...)
	return command
}

// listing gives a command --json, and returns the function that prints its items either way.
func listing[T any](command *cobra.Command, headings []any, cells func(T) []any) func([]T) error {
	asJSON := command.Flags().Bool("json", false, "print JSON")
	return func(items []T) error {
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
