package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/pipeline"
)

func initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init [DATA]",
		Short: "Write a starter pass file, from a copybook or a CSV's header",
		Long:  "Init writes a pass file that runs as it stands, and beside it the JSON Schema for editors.\nIt works out the format, the encoding and a CSV's types from the start of the data.",
		Example: `  gvbmr95 init journal.dat --copybook journal.cpy && gvbmr95 run pass.yaml
  gvbmr95 init rates.csv --out -`,
		Args: Arguments(0, 1, "one data file, and its copybook after --copybook"),
	}
	var options pipeline.InitOptions
	command.Flags().StringArrayVar(&options.Copybooks, "copybook", nil, "the `FILE` with the records' layout; repeatable")
	command.Flags().StringArrayVar(&options.Replacing, "replacing", nil, "replace text in the copybook, as `FROM=TO`; repeatable")
	command.Flags().StringVar(&options.Encoding, "encoding", "", "the data's character set, such as `cp273`")
	out := command.Flags().StringP("out", "o", "pass.yaml", "the pass file to write, its folder, or - for standard output")
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			options.Data = args[0]
		}
		path := *out
		if path == "-" {
			return listed(pipeline.InitTo(command.Context(), command.OutOrStdout(), options))
		}
		path = passFileAt(path)
		err := pipeline.Init(command.Context(), path, options)
		if err == nil {
			command.PrintErrf("Wrote %s. Read its comments, and then: gvbmr95 run %[1]s\n", path)
		}
		return err
	}
	return command
}

// passFileAt takes a path that does not name a pass file for its folder.
func passFileAt(path string) string {
	if extension := strings.ToLower(filepath.Ext(path)); extension != ".yaml" && extension != ".yml" {
		return filepath.Join(path, "pass.yaml")
	}
	return path
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of pass files, for editors",
		Example: "  gvbmr95 schema > onepass.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := command.OutOrStdout().Write(pipeline.Schema())
			return listed(err)
		},
	}
}
