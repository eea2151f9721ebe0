package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/pipeline/author"
	"github.com/onepass/onepass/views/workbench/importer"
)

func importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import EXPORT.xml...",
		Short: "Write a Workbench export as a pass file",
		Long: "Import writes an export's layouts, lookups and views as a pass file. It names each thing that it\n" +
			"could not carry over, here and in the file's comments. To get z/OS's own outputs, run the export instead.",
		Example: "  gvbmr95 import ledger.xml --dd JOURNAL=journal.dat,recfm=FB,lrecl=100 && gvbmr95 run pass.yaml",
		Args:    Arguments(1, 0, "a Workbench export or a folder of them"),
	}
	var options author.ImportOptions
	dd := addBindingFlags(command, "say where an input is, as `NAME=PATH`[,recfm=FB|VB][,lrecl=N]; repeatable")
	out := passFileFlag(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		var imported []*importer.View
		path := passFileAt(*out)
		options.Exports, options.Bindings, options.ReferenceBindings = args, dd.bindings(), dd.references()
		if *out == "-" {
			path = "the pass file"
			imported, err = author.ImportTo(command.OutOrStdout(), options)
		} else {
			imported, err = author.Import(path, options)
		}
		if err != nil {
			return listed(err)
		}
		counts := map[importer.Fate]int{}
		for _, view := range imported {
			counts[view.Fate()]++
			for _, note := range view.Notes {
				command.PrintErrln(control.Printable(fmt.Sprintf("%s: view %d (%s): %s: %s", view.At, view.ID, view.Name, note.Fate, note.Text)))
			}
		}
		command.PrintErrf("Wrote %s, with %s: %d whole, %d that can differ, and %d left out.\n",
			path, control.Plural(len(imported), "view"), counts[importer.Whole], counts[importer.Differs], counts[importer.LeftOut])
		if *out == "-" || dd.files != nil {
			return nil
		}
		draft, err := author.DraftBindings(filepath.Dir(path), options)
		if draft != "" && err == nil {
			command.PrintErrln(control.Printable(fmt.Sprintf("Drafted %s, which binds the export's own DDs: check its paths and lengths, and give it to --dd-file.", draft)))
		}
		return err
	}
	return command
}
