package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/stamp"
	"github.com/onepass/onepass/pipeline"
)

type runRow struct {
	Stamp   stamp.Stamp `json:"stamp"`
	Service string      `json:"service"`
	User    string      `json:"user"`
	// Outcome is running, stopped, published, superseded or failed.
	Outcome string `json:"outcome"`
	// ExitCode is null until the run has ended.
	ExitCode  *int   `json:"exit_code"`
	Message   string `json:"message"`
	Activated string `json:"activated"`
	// RunDate is empty for a run of version 1. Missed counts the times of its frequency that were missed before it.
	RunDate string   `json:"run_date"`
	Missed  int      `json:"missed"`
	Outs    []string `json:"outs"`
	Reports []string `json:"reports"`
}

func newRunRow(ctx context.Context, client *ops.Client, run ops.Run, services []ops.Service) (runRow, error) {
	row := runRow{Stamp: run.Stamp, Service: run.Service, User: run.User, Outcome: "running", Activated: run.Activated, RunDate: run.Date, Missed: run.Missed, Reports: []string{}}
	for _, pass := range run.Passes {
		row.Outs = append(row.Outs, pass.Out)
	}
	outcome, err := client.Outcome(ctx, run.Stamp)
	if err != nil {
		return row, err
	}
	if outcome == nil {
		if slices.ContainsFunc(services, func(s ops.Service) bool { return s.Name == run.Service && s.Control == ops.Stop }) {
			row.Outcome = "stopped"
		}
		stage, err := client.Progress(ctx, &run)
		row.Message = fmt.Sprintf("%s, %d of %d done", stage.Phase, stage.Done, stage.Total)
		return row, err
	}
	row.ExitCode, row.Message = &outcome.ExitCode, outcome.Message
	row.Reports = append(row.Reports, outcome.Reports...)
	row.Outcome = outcome.Status()
	return row, nil
}

func runsCommand() *cobra.Command {
	command := &cobra.Command{Use: "runs [SERVICE]", Short: "List the runs, with their outcomes and control reports", Args: cli.Arguments(0, 1, "at most one service")}
	show := listing(command, []any{"STAMP", "SERVICE", "USER", "OUTCOME", "RUN DATE", "CONTROL REPORT", "MESSAGE"}, func(r runRow) []any {
		if r.ExitCode != nil && *r.ExitCode != pipeline.ExitDone {
			r.Outcome += fmt.Sprintf(" (%d)", *r.ExitCode)
		}
		message, _, _ := strings.Cut(r.Message, "\n")
		if r.Missed > 0 {
			message = strings.TrimSpace(fmt.Sprintf("(%d missed before it) %s", r.Missed, message))
		}
		return []any{r.Stamp, cmp.Or(r.Service, "-"), r.User, r.Outcome, cmp.Or(r.RunDate, "-"), cmp.Or(strings.Join(r.Reports, " "), "-"), message}
	})
	return connected(command, func(ctx context.Context, client *ops.Client, args []string) error {
		services, servicesErr := client.Services(ctx)
		runs, err := client.Runs(ctx)
		if err = cmp.Or(servicesErr, err); err != nil {
			return err
		}
		var rows []runRow
		for _, run := range runs {
			if len(args) == 0 || run.Service == args[0] {
				row, err := newRunRow(ctx, client, run, services)
				if err != nil {
					return err
				}
				rows = append(rows, row)
			}
		}
		return show(rows, nil)
	})
}

func agentsCommand() *cobra.Command {
	command := &cobra.Command{Use: "agents", Short: "Show the agents' status", Args: cobra.NoArgs}
	show := listing(command, []any{"AGENT", "SESSION", "SERVER", "PID", "STATE", "SERVICE", "NEXT", "PROGRESS", "LOG", "LAST MESSAGE"}, func(a ops.AgentStatus) []any {
		return []any{a.ID, a.Session, a.Server, a.Process, a.State, cmp.Or(a.Service, "-"), cmp.Or(a.Next, "-"), cmp.Or(a.Progress, "-"), a.Log, a.Message}
	})
	return connected(command, func(ctx context.Context, client *ops.Client, _ []string) error {
		return show(client.Agents(ctx))
	})
}

func logCommand() *cobra.Command {
	command := &cobra.Command{Use: "log AGENT", Short: "Print an agent's log", Args: cli.Arguments(1, 1, "one agent, as gvbsvc agents lists them")}
	session := command.Flags().Int("session", 0, "print that of session `N` (default the latest)")
	return connected(command, func(ctx context.Context, client *ops.Client, args []string) error {
		content, err := client.Log(ctx, args[0], *session)
		if err == nil {
			_, err = command.OutOrStdout().Write(content)
		}
		return err
	})
}
