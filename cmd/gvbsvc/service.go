package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/pipeline"
)

func serviceCommand() *cobra.Command {
	control := func(control ops.Control) func(context.Context, *ops.Client, string) error {
		return func(ctx context.Context, client *ops.Client, name string) error {
			return client.SetControl(ctx, name, control)
		}
	}
	return group(&cobra.Command{Use: "service", Short: "Define, list, start, stop and delete services"},
		defineCommand(), addPassCommand(), listServicesCommand(), showServiceCommand(),
		onService("start", "Set the control to START: run once, when a manager is up", control(ops.Start)),
		onService("auto", "Set the control to AUTO: run now, and whenever a manager comes up", control(ops.Auto)),
		onService("stop", "Set the control to STOP: each agent finishes its task, and takes no more", control(ops.Stop)),
		runForCommand(),
		onService("cancel", "Give up the service's unfinished run, and any that have been asked for",
			func(ctx context.Context, client *ops.Client, name string) error {
				return client.CancelService(ctx, name)
			}),
		frequencyCommand(),
		onService("delete", "Delete a service and its activation queue",
			func(ctx context.Context, client *ops.Client, name string) error { return client.Delete(ctx, name) }))
}

func onService(verb, short string, act func(context.Context, *ops.Client, string) error) *cobra.Command {
	command := &cobra.Command{Use: verb + " SERVICE", Short: short, Args: cli.Arguments(1, 1, "one service")}
	return connected(command, func(ctx context.Context, client *ops.Client, args []string) error { return act(ctx, client, args[0]) })
}

var serviceAndDefinitions = cli.Arguments(2, 0, "the service, and then a pass file, a Workbench export or a folder of them")

// servicePassFlags adds the flags of one pass. The result gives the pass once they are parsed.
func servicePassFlags(command *cobra.Command) func(definitions []string) (ops.Pass, error) {
	var options pipeline.Options
	flags := command.Flags()
	flags.StringVar(&options.Out, "out", "", "publish to `DIR|URL`, in which, as in any path, {run} is the run's stamp and {date} its run date\n(default a folder among the run's files)")
	flags.Int64Var(&options.MaxRejects, "max-rejects", 0, "set aside up to `N` unreadable records in rejects/, instead of stopping")
	extractOnly := flags.Bool("extract", false, "stop after the extract phase, as gvbmr95 extract does")
	cli.ResourceFlags(command, &options)
	shape := cli.PassFlags(command)
	return func(definitions []string) (ops.Pass, error) {
		pass, err := ops.NewPass(shape(definitions), options)
		pass.ExtractOnly = *extractOnly
		return pass, err
	}
}

func defineCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "define SERVICE DEFINITION...",
		Short: "Define a service, with its first pass",
		Long:  "Relative paths start from the current folder. Each run reads the definitions afresh.",
		Example: `  gvbsvc service define nightly pass.yaml --out 'books/{run}' --frequency "20270215 02:00 1D"
  gvbsvc service define postings pass.yaml --input journal --agents 2@08:00,8@19:00 --control AUTO`,
		Args: serviceAndDefinitions,
	}
	d := ops.Definition{Profile: ops.DefaultProfile}
	flags := command.Flags()
	flags.StringVar(&d.Description, "description", "", "say in this `TEXT` what the service is for")
	flags.StringVar(&d.User, "user", userName(), "record the runs under this `NAME`")
	flags.StringSliceVar(&d.Servers, "servers", nil, "use only the servers with these `NAMES` (default all)")
	flags.IntVar((*int)(&d.Class), "class", int(ops.DefaultClass), "the class, from `1`, which goes first, to 3")
	parsedFlag(command, "agents", "the workload `PROFILE`: [SERVER=]N[@HH:MM], with commas between (default 1)", &d.Profile, ops.ParseProfile)
	parsedFlag(command, "frequency", "start at this `\"CCYYMMDD HH:MM INTERVAL\"`, and at each interval after it", &d.Frequency, ops.ParseFrequency)
	flags.StringVar(&d.Input, "input", "", "give the service an activation queue, whose files are bound to the input with this `NAME`")
	flags.StringVar(&d.Export, "export", "", "send each run's files to other sites, as a batch of this `EXPORT`")
	flags.StringVar(&d.Watch, "watch", "", "activate each file that lands and matches this `GLOB`")
	parsedFlag(command, "settle", "take a watched file to be whole once it has stayed the same for this `AGE` (default 30s)", &d.Settle, parseAge)
	flags.BoolVar(&d.Overwrite, "overwrite", false, "let each activated file's results replace the last one's")
	parsedFlag(command, "timeout", "give up a run that takes longer than this `AGE`, such as 2h", &d.Timeout, parseAge)
	d.Retries = flags.Int("retries", ops.DefaultRetries, "try a task `N` more times after a passing fault of a disk or a network")
	flags.StringVar(&d.OnFailure, "on-failure", "", "have the manager's shell run this `COMMAND` after each run that fails")
	control := flags.String("control", string(ops.Stop), "the control: `START|AUTO|STOP`")
	replace := flags.Bool("replace", false, "replace the service of that name")
	pass := servicePassFlags(command)
	return connected(command, func(ctx context.Context, client *ops.Client, args []string) error {
		first, err := pass(args[1:])
		if err != nil {
			return err
		}
		if d.Watch != "" {
			if d.Watch, err = bucket.Abs(d.Watch); err != nil {
				return ops.Refused(err)
			}
			if info, err := os.Stat(d.Watch); err == nil && info.IsDir() {
				d.Watch = filepath.Join(d.Watch, "*")
			}
		}
		if warning := ops.OverloadWarning(d.Profile.PeakAgents()); warning != "" {
			command.PrintErrln(warning)
		}
		d.Name, d.Passes = args[0], []ops.Pass{first}
		return client.Define(ctx, d, ops.Control(strings.ToUpper(*control)), *replace)
	})
}

func addPassCommand() *cobra.Command {
	command := &cobra.Command{Use: "add SERVICE DEFINITION...", Short: "Add a pass, to run once the others are published", Args: serviceAndDefinitions}
	pass := servicePassFlags(command)
	return connected(command, func(ctx context.Context, client *ops.Client, args []string) error {
		next, err := pass(args[1:])
		if err != nil {
			return err
		}
		return client.AddPass(ctx, args[0], next)
	})
}

func runForCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "run SERVICE",
		Short:   "Ask for one run with a given run date, whatever the control and frequency",
		Example: "  gvbsvc service run nightly --date 2027-02-13",
		Args:    cli.Arguments(1, 1, "one service"),
	}
	date := time.Now()
	parsedFlag(command, "date", "the business `DATE`, as CCYYMMDD or CCYY-MM-DD (default today)", &date, func(text string) (time.Time, error) {
		day, err := time.Parse("20060102", strings.ReplaceAll(text, "-", ""))
		if err != nil {
			return day, errors.New("give a real date, as CCYYMMDD or CCYY-MM-DD")
		}
		return day, nil
	})
	return connected(command, func(ctx context.Context, client *ops.Client, args []string) error {
		return client.RunFor(ctx, args[0], date)
	})
}

func frequencyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "frequency SERVICE FREQUENCY|none",
		Short:   "Set or clear a service's frequency",
		Example: "  gvbsvc service frequency nightly 20270215 14:00 1D",
		Args:    cli.Arguments(2, 0, "the service, and then its frequency or none"),
	}
	return connected(command, func(ctx context.Context, client *ops.Client, args []string) (err error) {
		var frequency *ops.Frequency
		if text := strings.Join(args[1:], " "); !strings.EqualFold(text, "none") {
			if frequency, err = ops.ParseFrequency(text); err != nil {
				return ops.Refused(err)
			}
		}
		return client.SetFrequency(ctx, args[0], frequency)
	})
}

type serviceRow struct {
	Name        string              `json:"name"`
	Description string              `json:"description"`
	User        string              `json:"user"`
	Control     ops.Control         `json:"control"`
	Class       ops.Class           `json:"class"`
	Servers     []string            `json:"servers"`
	Profile     string              `json:"agents"`
	Frequency   string              `json:"frequency"`
	Passes      []string            `json:"passes"`
	Queue       []string            `json:"queue"`
	Run         string              `json:"run"`
	Last        *ops.OutcomeSummary `json:"last_run"`
}

func newServiceRow(s ops.Service) serviceRow {
	row := serviceRow{
		Name: s.Name, Description: s.Description, User: s.User, Control: s.Control, Class: s.Class,
		Servers: append([]string{}, s.Servers...), Profile: s.Profile.String(), Queue: []string{}, Last: s.Last,
	}
	if s.Frequency != nil {
		row.Frequency = s.Frequency.String()
	}
	if s.Current != nil {
		row.Run = string(s.Current.Stamp)
	}
	for _, pass := range s.Passes {
		row.Passes = append(row.Passes, strings.Join(pass.Definitions, " "))
	}
	for _, file := range s.Queue {
		row.Queue = append(row.Queue, file.Path)
	}
	return row
}

func listServicesCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the services", Args: cobra.NoArgs}
	show := listing(command, []any{"SERVICE", "CONTROL", "CLASS", "AGENTS", "SERVERS", "FREQUENCY", "QUEUED", "RUN", "PASSES", "DESCRIPTION"},
		func(r serviceRow) []any {
			return []any{r.Name, r.Control, r.Class, r.Profile, strings.Join(r.Servers, ","), r.Frequency, len(r.Queue), r.Run, strings.Join(r.Passes, ", "), r.Description}
		})
	return connected(command, func(ctx context.Context, client *ops.Client, _ []string) error {
		services, err := client.Services(ctx)
		var rows []serviceRow
		for _, service := range services {
			rows = append(rows, newServiceRow(service))
		}
		return show(rows, err)
	})
}

func activateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "activate SERVICE FILE...",
		Short: "Queue event files for a service",
		Long:  "Each file is copied as it is now, and gets a run of its own, in order. It leaves the queue when that run\nis published. A file whose bytes are waiting already, or have been published, is passed over.",
		Args:  cli.Arguments(2, 0, "the service, and then its event files"),
	}
	again := command.Flags().Bool("again", false, "queue the files even if their bytes have been activated before")
	remove := command.Flags().Bool("remove", false, "take the files out of the queue instead")
	return connected(command, func(ctx context.Context, client *ops.Client, args []string) error {
		paths, err := parseAll(args[1:], bucket.Abs)
		if err != nil {
			return ops.Refused(err)
		}
		if *remove {
			return client.Deactivate(ctx, args[0], paths...)
		}
		repeats, err := client.ActivateFiles(ctx, args[0], *again, paths...)
		if err != nil {
			return err
		}
		for _, file := range repeats {
			command.PrintErrf("%s is passed over, as the same bytes have been activated before; --again queues it all the same.\n", file.Path)
		}
		return nil
	})
}
