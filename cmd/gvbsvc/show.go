package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/ops"
)

// serviceDetails is all that there is to say of a service, but for the text of its --on-failure command, which may hold a password.
type serviceDetails struct {
	serviceRow
	Passes    []passDetails `json:"passes"`
	Input     string        `json:"input"`
	Watch     string        `json:"watch"`
	Export    string        `json:"export"`
	Timeout   float64       `json:"timeout_seconds"`
	Retries   int           `json:"retries"`
	OnFailure bool          `json:"on_failure"`
	// Due says that a run has been asked for, and Dates for which business dates.
	Due           bool                `json:"due"`
	Dates         []string            `json:"dates"`
	Missed        []time.Time         `json:"missed"`
	LastPublished *ops.OutcomeSummary `json:"last_published"`
}

type passDetails struct {
	Dir         string   `json:"dir"`
	Definitions []string `json:"definitions"`
	Out         string   `json:"out"`
	Flags       []string `json:"flags"`
}

func newPassDetails(p ops.Pass) passDetails {
	details := passDetails{Dir: p.Dir, Definitions: p.Definitions, Out: p.Out, Flags: []string{}}
	add := func(given bool, flag string, value any) {
		if given {
			details.Flags = append(details.Flags, strings.TrimSpace(fmt.Sprint(flag, " ", value)))
		}
	}
	for _, b := range p.Bindings {
		add(true, "--dd", b.Text())
	}
	for _, b := range p.ReferenceBindings {
		add(true, "--ref-dd", b.Text())
	}
	for _, e := range p.Exits {
		add(true, "--exit", e.Name+"=***") // The command may hold a password.
	}
	add(p.ExitTimeout > 0, "--exit-timeout", p.ExitTimeout)
	for _, view := range p.Views {
		add(true, "--view", view)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Params)) {
		add(true, "--set", name+"="+p.Params[name])
	}
	for _, parm := range p.Parms {
		add(true, "--parm", parm)
	}
	add(p.MainframeRules, "--rules", "mainframe")
	add(p.ExtractOnly, "--extract", "")
	add(p.MaxRejects > 0, "--max-rejects", p.MaxRejects)
	add(p.Threads > 0, "--threads", p.Threads)
	add(p.Memory > 0, "--memory", fmt.Sprint(p.Memory>>10, "KB"))
	add(p.Temp != "", "--temp", p.Temp)
	return details
}

func showServiceCommand() *cobra.Command {
	command := &cobra.Command{Use: "show SERVICE", Short: "Show a service's definition and state", Args: cli.Arguments(1, 1, "one service")}
	asJSON := command.Flags().Bool("json", false, "print JSON")
	return connected(command, func(ctx context.Context, client *ops.Client, args []string) error {
		s, err := client.KnownService(ctx, args[0])
		if err != nil {
			return err
		}
		d := serviceDetails{
			serviceRow: newServiceRow(*s), Input: s.Input, Watch: s.Watch, Export: s.Export, Timeout: s.Timeout.Seconds(),
			Retries: s.RetryLimit(), OnFailure: s.OnFailure != "", Due: s.Due && s.Input == "", Dates: append([]string{}, s.Dates...),
			Missed: append([]time.Time{}, s.Missed...), LastPublished: s.LastPublished,
		}
		for _, pass := range s.Passes {
			d.Passes = append(d.Passes, newPassDetails(pass))
		}
		if *asJSON {
			return printJSON(command, d)
		}
		return printTable(command, d.rows())
	})
}

func (d serviceDetails) rows() (rows [][]any) {
	add := func(label string, value any) {
		if value != "" {
			rows = append(rows, []any{label, value})
		}
	}
	ending := func(label string, e *ops.OutcomeSummary) {
		if e != nil {
			add(label, fmt.Sprintf("%s, ended %s with exit code %d  %s", e.Stamp, moment(e.Ended), e.ExitCode, e.Message))
		}
	}
	add("service", d.Name)
	add("description", d.Description)
	add("user", d.User)
	add("control", d.Control)
	add("class", d.Class)
	add("agents", d.Profile)
	add("servers", strings.Join(d.Servers, ","))
	add("frequency", d.Frequency)
	add("input", d.Input)
	add("watch", d.Watch)
	add("export", d.Export)
	if d.Timeout > 0 {
		add("timeout", time.Duration(d.Timeout*float64(time.Second)))
	}
	add("retries", d.Retries)
	add("on-failure command", yesOrNo(d.OnFailure))
	for i, pass := range d.Passes {
		add(fmt.Sprint("pass ", i+1), strings.Join(slices.Concat(pass.Definitions, pass.Flags), " "))
		add("  from", pass.Dir)
		add("  out", cmp.Or(pass.Out, "among the run's files"))
	}
	add("running", d.Run)
	add("another run due", yesOrNo(d.Due))
	add("dates to run", strings.Join(d.Dates, " "))
	ending("last run", d.Last)
	ending("last published", d.LastPublished)
	for _, missed := range d.Missed {
		add("missed", moment(missed))
	}
	for _, file := range d.Queue {
		add("queued", file)
	}
	return rows
}
