package main

import (
	"context"
	"strings"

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
		defineCommand(), addPassCommand(), listServicesCommand(),
		onService("start", "Set the control to START: run once, when a manager is up", control(ops.Start)),
		onService("auto", "Set the control to AUTO: run now, and whenever a manager comes up", control(ops.Auto)),
		onService("stop", "Set the control to STOP: each agent finishes its task, and takes no more", control(ops.Stop)),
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
	flags.StringVar(&options.Out, "out", "", "publish to `DIR|URL`, in which {run} is the run's stamp (default a folder among the run's files)")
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
	control := flags.String("control", string(ops.Stop), "the control: `START|AUTO|STOP`")
	replace := flags.Bool("replace", false, "replace the service of that name")
	pass := servicePassFlags(command)
	return connected(command, func(ctx context.Context, client *ops.Client, args []string) error {
		first, err := pass(args[1:])
		if err != nil {
			return err
		}
		if warning := ops.Crowding(d.Profile.Most()); warning != "" {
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
	Name        string      `json:"name"`
	Description string      `json:"description"`
	User        string      `json:"user"`
	Control     ops.Control `json:"control"`
	Class       ops.Class   `json:"class"`
	Servers     []string    `json:"servers"`
	Profile     string      `json:"agents"`
	Frequency   string      `json:"frequency"`
	Passes      []string    `json:"passes"`
	Queue       []string    `json:"queue"`
	Run         string      `json:"run"`
}

func newServiceRow(s ops.Service) serviceRow {
	row := serviceRow{
		Name: s.Name, Description: s.Description, User: s.User, Control: s.Control, Class: s.Class,
		Servers: append([]string{}, s.Servers...), Profile: s.Profile.String(), Queue: []string{},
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
		Long:  "Each file gets a run of its own, in order, and leaves the queue when that run is published.",
		Args:  cli.Arguments(2, 0, "the service, and then its event files"),
	}
	remove := command.Flags().Bool("remove", false, "take the files out of the queue instead")
	return connected(command, func(ctx context.Context, client *ops.Client, args []string) error {
		paths, err := parseAll(args[1:], bucket.Abs)
		if err != nil {
			return ops.Refused(err)
		}
		if *remove {
			return client.Deactivate(ctx, args[0], paths...)
		}
		files, err := ops.Activations(ctx, paths)
		if err != nil {
			return err
		}
		return client.Activate(ctx, args[0], files...)
	})
}
