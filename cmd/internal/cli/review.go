package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/store"
)

func dumpCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "dump FILE [DEFINITION...]",
		Short: "Show an extract file, or a record file with its layout, decoded and in hex",
		Long:  "Dump shows records field by field. An extract file describes itself; any other file takes its\nlayout from the definitions.",
		Example: `  gvbmr95 dump work/EXTR001
  gvbmr95 dump data/journal-01.dat pass.yaml --skip 1000 --limit 5`,
		Args: Arguments(1, 0, "the file to show"),
	}
	pass := PassFlags(command)
	var options pipeline.DumpOptions
	command.Flags().StringVar(&options.File, "file", "", "use the layout of the file with this `NAME` (default the one whose paths match)")
	command.Flags().Int64Var(&options.Skip, "skip", 0, "pass over the first `N` records")
	command.Flags().Int64Var(&options.Limit, "limit", 0, "show at most `N` records (default all)")
	command.ValidArgsFunction = nil
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) > 1 && (isPassFile(args[0]) || strings.EqualFold(filepath.Ext(args[0]), ".xml")) {
			return errors.New("name the file to show first, and then the definitions")
		}
		options.Layout = pass(args[1:])
		return listed(pipeline.Dump(command.Context(), args[0], command.OutOrStdout(), options))
	}
	return command
}

func verifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "verify DIR",
		Short:   "Check that the outputs are still the ones that the control report describes",
		Example: "  gvbmr95 verify january\n  gvbmr95 verify january --inputs",
		Args:    Arguments(1, 1, "one output folder"),
	}
	quiet := command.Flags().Bool("quiet", false, "say nothing if all is well")
	withInputs := command.Flags().Bool("inputs", false, "check the event and reference files too")
	command.RunE = func(command *cobra.Command, args []string) error {
		report, err := pipeline.Verify(command.Context(), nil, args[0])
		verified := 0
		if *withInputs && report != nil {
			var inputsErr error
			verified, inputsErr = pipeline.VerifyInputs(command.Context(), nil, report)
			err = errors.Join(err, inputsErr)
		}
		if err != nil || *quiet {
			return err
		}
		for _, source := range slices.Concat(report.Sources, report.References) {
			if *withInputs && source.Stream {
				command.PrintErrf("What %s read from a stream cannot be verified.\n", control.Printable(source.Name))
			}
		}
		for _, output := range report.Outputs {
			if output.Stream {
				command.PrintErrf("What went to %s cannot be verified.\n", control.Printable(output.Place()))
			} else {
				verified++
			}
		}
		command.PrintErrf("Verified %s against the control report. %s.\n", control.Plural(verified, "file"), report.Verdict())
		command.PrintErr(coverage(report))
		tellOfLaterFailure(command, args[0])
		return nil
	}
	return command
}

func drillCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "drill DEFINITION... --view ID|NAME [KEY=VALUE...]",
		Short: "List the source records behind one output row",
		Long: `Drill lists as CSV the file, record number and values of each record behind the row with those
keys, and then their totals. Fewer keys give the records behind a subtotal. Give it the flags that
the run had.`,
		Example: "  gvbmr95 drill pass.yaml --view trial_balance entity=0001 account=Cash",
		Args:    SomeDefinitions,
	}
	pass := PassFlags(command)
	var options pipeline.Options
	ResourceFlags(command, &options)
	ScanFlags(command, &options)
	quiet := command.Flags().Bool("quiet", false, "show no totals")
	acceptRunFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		definitions, keys := []string{args[0]}, map[string]string{}
		for _, arg := range args[1:] {
			name, value, isKey := strings.Cut(arg, "=")
			if _, given := keys[name]; given {
				return errors.New("give the key " + name + " one value")
			}
			if isKey {
				keys[name] = value
			} else {
				definitions = append(definitions, arg)
			}
		}
		KeepHeapTo(&options)
		options.Log = command.ErrOrStderr()
		found, err := pipeline.Drill(command.Context(), pass(definitions), keys, command.OutOrStdout(), options)
		if err != nil || *quiet {
			return listed(err)
		}
		summary := control.Plural(found.Records, "record")
		for _, total := range found.Totals {
			summary += fmt.Sprintf(", %s = %s", total.Column, total.AtExtract)
		}
		command.PrintErrln(control.Printable(summary))
		return nil
	}
	return command
}

// tellOfLaterFailure warns that a folder's outputs are not those of its latest run. A good
// run removes the report of a failed one, so any that is there came later.
func tellOfLaterFailure(command *cobra.Command, folder string) {
	failure := filepath.Join(folder, store.FailedReportName)
	if _, err := os.Stat(failure + ".json"); err != nil {
		return
	}
	if report, err := pipeline.ReadReport(command.Context(), nil, filepath.Join(folder, store.ReportName+".json")); err == nil {
		command.PrintErrf("%s has the outputs of %s. A later run failed: see %s.html\n", folder, report.Started.Format(time.DateTime), failure)
	}
}
