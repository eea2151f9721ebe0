package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime/pprof"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/store"
)

// Publishing completes a command that publishes outputs, and returns the options that its flags will fill.
func Publishing(command *cobra.Command, work func(context.Context, []string, pipeline.Options) (*pipeline.Report, error)) *pipeline.Options {
	options := &pipeline.Options{}
	flags := command.Flags()
	flags.StringVar(&options.Out, "out", "out", "put the outputs and the control report in `DIR`")
	complete(command, "out")
	ResourceFlags(command, options)
	quiet := flags.Bool("quiet", false, "show no progress bar and no summary")
	profile := flags.String("cpu-profile", "", "write a profile to `FILE`")
	flags.Lookup("cpu-profile").Hidden = true

	command.Long += "\n\n" + ExitCodes
	command.RunE = func(command *cobra.Command, args []string) error {
		if *profile != "" {
			file, err := os.Create(*profile)
			if err != nil {
				return err
			}
			if err := pprof.StartCPUProfile(file); err != nil {
				return err
			}
			defer pprof.StopCPUProfile()
		}
		KeepHeapTo(options)
		options.Storage = disarming{pipeline.LocalStorage()}
		options.Log = command.ErrOrStderr()
		var bar progressBar
		if !*quiet && options.Trace == nil {
			options.Progress = bar.onTerminal()
		}
		report, err := work(command.Context(), args, *options)
		bar.clear()
		if report == nil {
			return err
		}
		if err != nil {
			notes := append(report.Cautions(), "The report of this failure is "+store.Join(options.Out, store.FailedReportName+".html"))
			return fmt.Errorf("%w\n%s", err, strings.Join(notes, "\n"))
		}
		if !*quiet {
			summarise(command.ErrOrStderr(), report, options.Out)
		}
		return Status(report.ExitCode)
	}
	return options
}

// outputsListed is the most files that a summary names.
const outputsListed = 10

// summarise says in a few lines what a run published.
func summarise(w io.Writer, report *pipeline.Report, out string) {
	text := fmt.Sprintf("%s: %s through %s in %.2f s\n", report.Verdict(),
		control.Plural(report.RecordsRead(), "record"), control.Plural(len(report.Views), "view"), report.Elapsed().Seconds())
	line := func(count, path string) { text += fmt.Sprintf("%20s  %s\n", count, control.Printable(path)) }
	for i, output := range report.Outputs {
		if more := len(report.Outputs) - i; i >= outputsListed && more > 1 {
			line("", "and "+control.Count(more)+" more")
			break
		}
		output.Path = output.PathFrom(out)
		line(control.Plural(output.Records, "record"), output.Place())
	}
	line("control report", store.Join(out, store.ReportName+".html"))
	_, _ = io.WriteString(w, text+coverage(report))
}

// coverage says what a good run's verdict covers: its business checks, and its cautions.
func coverage(report *pipeline.Report) string {
	text := report.Checked() + "\n"
	for _, caution := range report.Cautions() {
		text += "Caution: " + control.Printable(caution) + "\n"
	}
	return text
}
