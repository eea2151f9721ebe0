package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/pipeline"
)

func checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check DEFINITION...",
		Short: "List every error and warning in the definitions, reading no data",
		Long: "Check lists every error and warning, and what a run would need besides its files, such as an exit or\n" +
			"the rows of a Db2 table. Of a folder of exports, it says instead which can run and what each other one needs.",
		Example: "  gvbmr95 check pass.yaml\n  gvbmr95 check exports/",
		Args:    onlyDefinitions,
	}
	passOf := PassFlags(command)
	quiet := command.Flags().Bool("quiet", false, "say nothing if all is well, and do not survey a folder")
	acceptRunFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		pass := passOf(args)
		warnings, err := pipeline.Check(pass)
		whole := pipeline.NewChecked("", warnings, err)
		if err == nil && whole.Needs != nil {
			err = Status(pipeline.ExitWarnings)
		}
		if !*quiet && pass.Views == nil {
			if each := pipeline.CheckEach(pass); each != nil {
				return survey(command, args[0], each, whole, err)
			}
		}
		for _, warning := range warnings {
			command.PrintErrln(control.Printable(warning.String()))
		}
		switch _, needy := err.(Status); { //nolint:errorlint // It was made just above.
		case needy:
			command.PrintErrln(control.Printable("The definitions are sound, but a run " + verdict(whole) + "."))
		case err == nil && !*quiet:
			command.PrintErrf("The definitions can run, with %s.\n", control.Plural(len(warnings), "warning"))
		}
		return err
	}
	return command
}

// survey prints a line for each export of a folder, and then one for the single pass that run would make of them, whose outcome it returns.
func survey(command *cobra.Command, folder string, each []pipeline.Checked, whole pipeline.Checked, outcome error) error {
	if err := listed(printSurvey(command.OutOrStdout(), each)); err != nil {
		return err
	}
	command.PrintErrln(control.Printable(fmt.Sprintf("As one pass, the folder %s. For every message, check one export, or check --quiet %s.", verdict(whole), folder)))
	if _, said := outcome.(Status); said || outcome == nil { //nolint:errorlint // It is never wrapped.
		return outcome
	}
	return Status(pipeline.ExitCode(outcome))
}

func printSurvey(w io.Writer, each []pipeline.Checked) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	var runs, needy, faulty int
	for _, c := range each {
		line := verdict(c)
		switch {
		case c.Errors != nil:
			faulty++
			first := c.Errors[0]
			if line += "; the first"; first.At.Line > 0 {
				line += fmt.Sprint(", on line ", first.At.Line)
			}
			line += ": " + first.Message
		case c.Needs != nil:
			needy++
		default:
			runs++
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\n", control.Printable(filepath.Base(c.Path)), control.Printable(line)) // Flush reports any error.
	}
	_, _ = fmt.Fprintf(table, "\nOf %d exports, each on its own: %d can run, %d once given what they need, and %d not until mended.\n", len(each), runs, needy, faulty)
	return table.Flush()
}

// verdict sums up a check, as what follows its subject in a sentence.
func verdict(c pipeline.Checked) string {
	var parts []string
	if c.Needs != nil {
		parts = append(parts, "needs "+strings.Join(c.Needs, ", "))
	}
	if c.Errors != nil {
		parts = append(parts, "has "+control.Plural(len(c.Errors), "error"))
	}
	switch {
	case parts != nil:
		return strings.Join(parts, ", and ")
	case c.Warnings != nil:
		return "can run, with " + control.Plural(len(c.Warnings), "warning")
	}
	return "can run"
}
