package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/pipeline"
)

// Format returns the command format.
func Format() *cobra.Command {
	command := &cobra.Command{
		Use:   "format EXTRACT...",
		Short: "Sort and format extract files",
		Long: `Format sorts and formats the extract files of one or many runs of gvbmr95 extract, and needs
nothing else. An EXTRACT is an extract file or a folder of them. "format completion SHELL" writes
a completion script.`,
		Example: `  format work --out january
  format share1 share2 share3 --out january
  format --sites leeds york --view trial_balance`,
		Annotations: map[string]string{stopsAtOnce: "yes"},
		Args:        cobra.MatchAll(Arguments(1, 0, "the extract files, or their folders"), noLooseWords),
	}
	var extracts pipeline.Extracts
	dd := addBindingFlags(command, "send an output elsewhere, as `NAME=PATH`[,recfm=FB|VB|FBA|VBA][,lrecl=N][,encoding=CHARSET];\nDUMMY drops it, - is standard output")
	exitFlags(command, &extracts.Exits, &extracts.ExitTimeout)
	command.Flags().StringArrayVar(&extracts.Views, "view", nil, "format only the view with this `ID|NAME`; repeatable")
	command.Flags().BoolVar(&extracts.Rows, "rows", false, "write no outputs, but the rows of one stage that later stages read")
	sites := command.Flags().Bool("sites", false, "take each EXTRACT as that of another site, with its own inputs, references and run date")
	parms := parmFlags(command)
	Publishing(command, func(ctx context.Context, args []string, options pipeline.Options) (*pipeline.Report, error) {
		extracts.Parms, extracts.Protected = parms()
		bindings := dd.bindings()
		filed := len(bindings) - len(dd.given)
		extracts.JobBindings, extracts.Bindings, extracts.Protected = bindings[:filed], bindings[filed:], slices.Concat(extracts.Protected, dd.files)
		for _, path := range args {
			if *sites {
				extracts.Sites = append(extracts.Sites, []string{path})
			} else {
				extracts.Paths = append(extracts.Paths, path)
			}
		}
		return pipeline.Format(ctx, extracts, options)
	})
	return command
}
