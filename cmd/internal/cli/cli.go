// Package cli holds the flags and messages of the commands. The work is package pipeline's.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/views"
)

// ExitCodes is for help texts.
const ExitCodes = `Exit codes:
   0  done, and in balance
   4  done, with exceptions, rejects or mainframe-rule events that were allowed
   8  bad flags or definitions; nothing ran
  12  data or I/O failure; nothing was published`

// Status is the exit code of a command that has already said all it has to.
type Status int

func (s Status) Error() string { return fmt.Sprint("exit code ", int(s)) }

// Main runs a command and exits. An error that carries no code is taken to be one of usage.
func Main(root *cobra.Command) {
	ctx := untilSignalled()
	if root.Annotations[stopsAtOnce] != "" {
		ctx = context.WithValue(ctx, disarmKey{}, exitOnSignal(ctx, root.Name()))
	}
	root.Version = pipeline.Version()
	root.SilenceErrors, root.SilenceUsage = true, true
	if root.RunE == nil {
		root.RunE = showUsage
	}
	command, err := root.ExecuteContextC(ctx)
	os.Exit(explain(command, hideLooseWords(err, os.Args)))
}

// showUsage is for a program that was given none of its commands.
func showUsage(command *cobra.Command, _ []string) error {
	command.PrintErr(command.UsageString())
	return Status(pipeline.ExitRefused)
}

// explain prints the message of an error, and returns its exit code.
func explain(command *cobra.Command, err error) int {
	if err == nil {
		return pipeline.ExitDone
	}
	if code, ok := errors.AsType[Status](err); ok {
		return int(code)
	}
	// Diagnostics start with their file and line, for editors to follow.
	prefix := command.Root().Name() + ": "
	if _, ok := errors.AsType[views.Diagnostics](err); ok {
		prefix = ""
	}
	for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
		if line != "" {
			command.PrintErrln(prefix + control.Printable(strings.ReplaceAll(line, "\t", "  ")))
		}
	}
	if _, coded := errors.AsType[*pipeline.Error](err); coded {
		return pipeline.ExitCode(err)
	}
	command.PrintErrf("See '%s --help'.\n", command.CommandPath())
	return pipeline.ExitRefused
}

// listed is the outcome of printing a listing, whose reader may stop once it has seen enough.
func listed(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return Failed(err)
}

// Failed gives exit code 12 to an error that has no code, so that it is not taken for one of usage.
func Failed(err error) error {
	_, coded := errors.AsType[*pipeline.Error](err)
	_, isStatus := errors.AsType[Status](err)
	if err == nil || coded || isStatus {
		return err
	}
	return &pipeline.Error{Code: pipeline.ExitFailed, Err: err}
}

// Arguments insists on at least that many arguments, and at most on most unless that is 0.
func Arguments(least, most int, what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < least || most > 0 && len(args) > most {
			return errors.New("name " + what)
		}
		return nil
	}
}

func completeDefinitions(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return []string{"yaml", "yml", "xml"}, cobra.ShellCompDirectiveFilterFileExt
}

// complete offers a flag's values to the shell. It fails only for a flag that does not exist.
func complete(command *cobra.Command, flag string, values ...string) {
	directive := cobra.ShellCompDirectiveNoFileComp
	if values == nil {
		directive = cobra.ShellCompDirectiveFilterDirs
	}
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, directive)))
}
