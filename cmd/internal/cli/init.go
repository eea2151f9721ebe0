package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/pipeline/author"
)

func initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init [DATA]",
		Short: "Write a starter pass file, for a CSV, Parquet, JSON lines, a workbook, or a copybook's records",
		Long:  "Init writes a pass file that runs as it stands, and beside it the JSON Schema for editors.\nIt works out the format, the encoding and a CSV's types from the start of the data.",
		Example: `  gvbmr95 init journal.dat --copybook journal.cpy && gvbmr95 run pass.yaml
  gvbmr95 init rates.csv --out -`,
		Args: Arguments(0, 1, "one data file, and its copybook after --copybook"),
	}
	var options author.InitOptions
	command.Flags().StringArrayVar(&options.Copybooks, "copybook", nil, "the `FILE` with the records' layout; repeatable")
	command.Flags().StringArrayVar(&options.Replacing, "replacing", nil, "replace text in the copybook, as `FROM=TO`; repeatable")
	command.Flags().StringVar(&options.Encoding, "encoding", "", "the data's `CHARSET`, such as cp273")
	command.Flags().StringArrayVar(&options.Skip, "skip", nil, "leave out the lines of a CSV that match this `PATTERN`; repeatable. [] says that no other row is a total")
	command.Flags().StringVar(&options.Sheet, "sheet", "", "the `NAME` of the sheet to read, of a workbook that has several")
	header := command.Flags().Bool("header", false, "take a CSV's first row for its header, or with --header=false for a record")
	out := passFileFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			options.Data = args[0]
		}
		if command.Flags().Changed("header") {
			options.Header = header
		}
		path := *out
		if path == "-" {
			return listed(author.InitTo(command.Context(), command.OutOrStdout(), options))
		}
		path = passFileAt(path)
		err := author.Init(command.Context(), path, options)
		if err == nil {
			command.PrintErrf("Wrote %s. Read its comments, and then: gvbmr95 run %[1]s\n", path)
		}
		return err
	}
	return command
}

func passFileFlag(command *cobra.Command) *string {
	return command.Flags().StringP("out", "o", "pass.yaml", "the `PATH` of the pass file to write, or of its folder; - is standard output")
}

// passFileAt takes a path that does not name a pass file for its folder.
func passFileAt(path string) string {
	if !isPassFile(path) {
		return filepath.Join(path, "pass.yaml")
	}
	return path
}

func isPassFile(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".yaml" || extension == ".yml"
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of pass files, for editors",
		Example: "  gvbmr95 schema > onepass.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := command.OutOrStdout().Write(author.Schema())
			return listed(err)
		},
	}
}
