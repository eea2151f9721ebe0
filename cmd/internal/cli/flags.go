package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/onepass/onepass/pipeline"
)

// PassFlags adds the flags that shape a pass. The result gives the pass once they are parsed.
func PassFlags(command *cobra.Command) func(definitions []string) pipeline.Pass {
	pass := pipeline.Pass{Params: map[string]string{}}
	flags := command.Flags()
	dd := addBindingFlags(command, "bind an input or output, as `NAME=PATH`[,recfm=FB|VB|FBA|VBA][,lrecl=N][,encoding=CHARSET], and any\n"+
		"of a pass file's framing, as in ,bdw=true; NAME+=PATH concatenates a file to the one before, and\n"+
		"a repeated name adds a partition; DUMMY is an empty file, - is standard input or output")
	dd.addFlag(command, &dd.givenReferences, "ref-dd", "as --dd `NAME=PATH`, but for the reference load only")
	exitFlags(command, &pass.Exits, &pass.ExitTimeout)
	flags.StringArrayVar(&pass.Views, "view", nil, "take only the view with this `ID|NAME`, and those that feed it; repeatable")
	flags.Func("set", "give one of the pass's params a value, as `NAME=VALUE`; repeatable", func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		if !ok || name == "" {
			return errors.New("write it as NAME=VALUE")
		}
		pass.Params[name] = value
		return nil
	})
	flags.Func("rules", "the `RULES` for a wrong value in an export: strict stops, mainframe goes on as z/OS does (default strict)", func(text string) error {
		pass.MainframeRules = strings.EqualFold(text, "mainframe")
		if !pass.MainframeRules && !strings.EqualFold(text, "strict") {
			return errors.New("give strict or mainframe")
		}
		return nil
	})
	complete(command, "rules", "strict", "mainframe")
	parms := parmFlags(command)
	command.ValidArgsFunction = completeDefinitions
	return func(definitions []string) pipeline.Pass {
		pass.Definitions = definitions
		pass.Parms, pass.Protected = parms()
		pass.Bindings, pass.ReferenceBindings, pass.Protected = dd.bindings(), dd.references(), slices.Concat(pass.Protected, dd.files)
		return pass
	}
}

func exitFlags(command *cobra.Command, exits *[]pipeline.Exit, timeout *time.Duration) {
	command.Flags().Func("exit", "run a program as the exit of a file, lookup, output or module, as `NAME=COMMAND`; repeatable", func(text string) error {
		// The pipeline checks the exit. An error from here would be printed with the whole text, and any password in it.
		name, program, found := strings.Cut(text, "=")
		if !found {
			name = ""
		}
		*exits = append(*exits, pipeline.Exit{Name: strings.TrimSpace(name), Command: program})
		return nil
	})
	command.Flags().Func("exit-timeout", "fail if an exit's program is silent for this `TIME`, such as 30s or 2h (default 10m)", func(text string) (err error) {
		if *timeout, err = time.ParseDuration(text); err != nil || *timeout <= 0 {
			return errors.New("give a time with its unit, such as 30s, 10m or 2h")
		}
		return nil
	})
}

// parmFlags lets --parm override --parm-file, in whatever order they come. The result gives
// the parameters, and the files that were read for them, once the flags are parsed.
func parmFlags(command *cobra.Command) func() (parms, files []string) {
	var filed, paths []string
	given := command.Flags().StringArray("parm", nil, "set a GVBMR95 or GVBMR88 parameter, as `KEY=VALUE`, such as RUN_DATE=20260131; repeatable")
	command.Flags().Func("parm-file", "read such parameters from a `FILE`, one a line", func(path string) error {
		lines, err := pipeline.ReadParms(path)
		filed = append(filed, lines...)
		paths = append(paths, path)
		return err
	})
	return func() ([]string, []string) { return append(filed, *given...), paths }
}

// ResourceFlags adds the flags for what a command may use.
func ResourceFlags(command *cobra.Command, options *pipeline.Options) {
	flags := command.Flags()
	flags.Func("threads", "use `N` threads (default all cores)", func(text string) (err error) {
		if options.Threads, err = strconv.Atoi(text); err != nil || options.Threads < 1 {
			return errors.New("give a number from 1")
		}
		return nil
	})
	flags.Func("memory", "keep to this `SIZE` of memory, such as 256MB (default half of what the process may use)", func(text string) (err error) {
		options.Memory, err = parseSize(text)
		return err
	})
	flags.StringVar(&options.Temp, "temp", "", "put temporary files in `DIR` (default the system's temporary folder)")
	complete(command, "temp")
}

// ScanFlags adds the flags for reading event files.
func ScanFlags(command *cobra.Command, options *pipeline.Options) {
	flags := command.Flags()
	flags.Int64Var(&options.MaxRejects, "max-rejects", 0, "set aside up to `N` unreadable records in rejects/, instead of stopping")
	// A bare --trace has this value. With the empty name in its usage, the help shows --trace[=FILTER].
	const bare = "FILTER"
	flags.Func("trace", "print each logic-table row as it runs, or with a FILTER`` only some,\nas in --trace=view=7,records=1-5,rows=10-20,function=LU", func(filter string) error {
		if filter == bare || filter == "all" {
			filter = ""
		}
		options.Trace = &filter
		return nil
	})
	flags.Lookup("trace").NoOptDefVal = bare
}

// parseSize reads a size such as 256MB or 1.5g. The units are powers of 1024.
func parseSize(text string) (int64, error) {
	size, err := units.RAMInBytes(strings.TrimSpace(text))
	// So few bytes can only be a size whose unit was left out.
	tooFew := size < units.KiB || size < 64*units.KiB && !strings.ContainsAny(text, "kKmM")
	if err == nil && !tooFew && size < 1<<60 {
		return size, nil
	}
	return 0, errors.New("give a size with its unit, such as 256MB or 4GB")
}
