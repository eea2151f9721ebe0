package cli

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	csvformat "github.com/onepass/onepass/format/csv"
	"github.com/onepass/onepass/pipeline"
)

func compareCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "compare BEFORE AFTER",
		Short: "Show what changed in definitions, inputs, totals and rows between two runs",
		Long: `Compare shows what changed between two runs, and the first rows that differ in each output.
Each side is an output folder or a control report in JSON. One may be a file from another system,
as PATH[,recfm=FB|VB][,lrecl=N][,encoding=CHARSET], with the layout of one of the run's outputs.`,
		Example: `  gvbmr95 compare january february
  gvbmr95 compare january february --view trial_balance --rows > changes.csv
  gvbmr95 compare zos/balances.bin out --view balances`,
		Args: Arguments(2, 2, "two output folders or control reports in JSON, or one of them and a file"),
	}
	var options pipeline.CompareOptions
	flags := command.Flags()
	asJSON := flags.Bool("json", false, "list the changes in the control reports as JSON, without rows")
	allRows := flags.Bool("rows", false, "list every row that differs, as CSV; the exit code is 4 if any output differs")
	flags.StringArrayVar(&options.Views, "view", nil, "compare the rows of only the view, or output, with this `ID|NAME`; repeatable")
	flags.StringArrayVar(&options.Keys, "key", nil, "match rows by this `COLUMN` (default the view's sort keys); repeatable")
	ResourceFlags(command, &options.Options)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, out := command.Context(), command.OutOrStdout()
		twoRuns := !pipeline.IsFile(ctx, nil, args[0]) && !pipeline.IsFile(ctx, nil, args[1])
		if *asJSON && (*allRows || options.Views != nil || options.Keys != nil) {
			return errors.New("--json lists no rows: leave out either it, or --rows, --view and --key")
		}
		for _, side := range args {
			defer tellOfLaterFailure(command, side)
		}
		if *asJSON || twoRuns && !*allRows {
			changes, err := pipeline.Compare(ctx, nil, args[0], args[1])
			if err == nil && *asJSON {
				encoder := json.NewEncoder(out)
				encoder.SetIndent("", "  ")
				return listed(encoder.Encode(changes))
			}
			if err == nil {
				_, err = out.Write(changes.Text())
			}
			if err != nil {
				return listed(err)
			}
			// Two reports can be compared even when their outputs have gone.
			options.Lenient = true
		}

		KeepHeapTo(&options.Options)
		list := rowList{csv: csv.NewWriter(out)}
		if *allRows {
			options.Each = list.add
		}
		results, err := pipeline.CompareRows(ctx, args[0], args[1], options)
		list.csv.Flush()
		err = cmp.Or(err, list.csv.Error())
		for _, result := range results {
			switch {
			case err != nil:
			case *allRows:
				command.PrintErrln(result.Summary())
			case twoRuns:
				_, err = fmt.Fprintf(out, "\n%s", result.Text())
			default:
				_, err = out.Write(result.Text())
			}
		}
		if err == nil && !options.Lenient && slices.ContainsFunc(results, func(c *pipeline.Comparison) bool { return !c.Identical }) {
			return Status(pipeline.ExitWarnings)
		}
		return listed(err)
	}
	return command
}

// rowList writes the rows that differ as CSV: a table for each output, with an empty line between two.
type rowList struct {
	csv     *csv.Writer
	current *pipeline.Comparison
}

func (l *rowList) add(c *pipeline.Comparison, change pipeline.RowChange) error {
	if c != l.current {
		if l.current != nil {
			_ = l.csv.Write(nil) // The writer keeps its first error.
		}
		l.current = c
		l.write("output", "change", c.Columns)
	}
	switch {
	case change.Before == nil:
		l.write(c.Output, "added", change.After)
	case change.After == nil:
		l.write(c.Output, "removed", change.Before)
	default:
		l.write(c.Output, "before", change.Before)
		l.write(c.Output, "after", change.After)
	}
	return l.csv.Error()
}

func (l *rowList) write(output, change string, cells []string) {
	record := append([]string{output, change}, cells...)
	for i, cell := range record {
		if csvformat.IsFormula([]byte(cell)) {
			record[i] = "'" + cell
		}
	}
	_ = l.csv.Write(record) // The writer keeps its first error.
}
