package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/onepass/onepass/pipeline"
)

// GVBMR95 returns the command gvbmr95.
func GVBMR95() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:         "gvbmr95",
		Annotations: map[string]string{stopsAtOnce: "yes"},
		Short:       "Many joined, sorted and subtotalled outputs from one read of the event files",
		Long: `Gvbmr95 reads each event file once, and writes every view's outputs with a control report.
` + definitionHelp + "\n\n" + ExitCodes,
		Example: `  gvbmr95 check pass.yaml
  gvbmr95 run pass.yaml --out january
  gvbmr95 verify january`,
	}
	root.AddCommand(runCommand(), extractCommand(), initCommand(), importCommand(), schemaCommand(), checkCommand(), explainCommand(), dumpCommand(),
		verifyCommand(), compareCommand(), drillCommand(), formatElsewhere())
	return root
}

// formatElsewhere answers those who look for format beside extract.
func formatElsewhere() *cobra.Command {
	return &cobra.Command{
		Use: "format", Hidden: true, DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error {
			err := fmt.Errorf("format is a program of its own: write %s", strings.Join(append([]string{"format"}, args...), " "))
			return &pipeline.Error{Code: pipeline.ExitRefused, Err: err}
		},
	}
}

const definitionHelp = "A DEFINITION is a pass file (.yaml), a GenevaERS Workbench export (.xml) or a folder of them."

// SomeDefinitions is the arguments of a command that takes a pass.
var SomeDefinitions = Arguments(1, 0, "a pass file, a Workbench export or a folder of them")

// onlyDefinitions also notices the value of a flag that has strayed from it, as in --trace view=7.
var onlyDefinitions = cobra.MatchAll(SomeDefinitions, func(_ *cobra.Command, args []string) error {
	for _, arg := range args {
		if _, err := os.Stat(arg); errors.Is(err, fs.ErrNotExist) && strings.Contains(filepath.Base(arg), "=") {
			return fmt.Errorf("there is no file %s; did you mean --set %[1]s, --dd %[1]s or --trace=%[1]s?", arg)
		}
	}
	return nil
})

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run DEFINITION...",
		Short: "Run a whole pass",
		Long:  "Run compiles the views, loads the references, extracts, sorts and formats. It publishes the\noutputs and the control report only if the pass is in balance.\n" + definitionHelp,
		Example: `  gvbmr95 run pass.yaml
  gvbmr95 run pass.yaml --set period_end=2026-01-31 --dd journal=jan.dat --out january
  gvbmr95 run pass.yaml --view trial_balance --dd trial_balance=- --quiet
  gvbmr95 run export.xml --dd EVENTS=events.dat,recfm=VB --rules mainframe`,
		Args: onlyDefinitions,
	}
	pass := PassFlags(command)
	command.Flags().Func("part", "", func(string) error {
		return errors.New("only extract takes a share; format then joins the shares")
	})
	command.Flags().Lookup("part").Hidden = true
	ScanFlags(command, Publishing(command, func(ctx context.Context, args []string, options pipeline.Options) (*pipeline.Report, error) {
		return pipeline.Run(ctx, pass(args), options)
	}))
	return command
}

func extractCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "extract DEFINITION...",
		Short: "Run the extract phase, and leave extract files for format",
		Long:  "Extract stops after the extract phase. It finishes extract-only views, and leaves the other\nviews' records in EXTR001, EXTR002... for format, which is a program of its own.\n" + definitionHelp,
		Example: `  gvbmr95 extract pass.yaml --out work && format work --out january
  gvbmr95 extract pass.yaml --part 1/2 --parm RUN_DATE=20260131 --out share1`,
		Args: onlyDefinitions,
	}
	pass := PassFlags(command)
	var extract pipeline.ExtractOptions
	command.Flags().Func("part", "read only share `I/N` of the input", func(text string) (err error) {
		extract.Share, err = pipeline.ParseShare(text)
		return err
	})
	command.Flags().IntVar(&extract.Stage, "stage", 0, "extract only stage `N` of the pass, as explain lists them")
	command.Flags().StringArrayVar(&extract.Rows, "rows", nil, "with --stage, read the rows of earlier stages from `DIR`, as format --rows leaves them; repeatable")
	command.Flags().StringVar(&extract.Compression, "compress", "", "compress the extract files with `s2|zstd`")
	complete(command, "compress", "s2", "zstd")
	ScanFlags(command, Publishing(command, func(ctx context.Context, args []string, options pipeline.Options) (*pipeline.Report, error) {
		extract.Options = options
		return pipeline.Extract(ctx, pass(args), extract)
	}))
	return command
}

// acceptRunFlags lets a command that publishes nothing take a whole command line of run. The flags that it adds do nothing.
func acceptRunFlags(command *cobra.Command) {
	runCommand().Flags().VisitAll(func(flag *pflag.Flag) {
		if command.Flags().Lookup(flag.Name) == nil {
			flag.Hidden = true
			command.Flags().AddFlag(flag)
		}
	})
}

func explainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "explain DEFINITION...",
		Short:   "List the logic table, with reused joins marked",
		Example: "  gvbmr95 explain pass.yaml --view trial_balance",
		Args:    onlyDefinitions,
	}
	pass := PassFlags(command)
	acceptRunFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		return listed(pipeline.Explain(pass(args), command.OutOrStdout()))
	}
	return command
}
