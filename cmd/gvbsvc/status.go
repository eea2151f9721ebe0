package main

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/link"
	"github.com/onepass/onepass/pipeline"
)

type statusReport struct {
	OK bool `json:"ok"`
	*ops.Health
	Services []serviceRow `json:"services"`
}

func statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status",
		Short: "Say whether anything needs an operator",
		Long:  "Status exits with 0 only if a manager is up, no service's last run failed, and nothing is overdue or stuck.\nOtherwise it lists the problems, and exits with 12.",
		Args:  cobra.NoArgs,
	}
	asJSON, patience := command.Flags().Bool("json", false, "print JSON"), ops.DefaultPatience
	parsedFlag(command, "patience", "call work stuck or overdue once it has stood still for this `AGE` (default 15m)", &patience, parseAge)
	command.RunE = func(command *cobra.Command, _ []string) error {
		health, err := siteHealth(command.Context(), patience)
		if err != nil {
			health = &ops.Health{Managers: []string{}}
			health.Add(ops.Down, "store", "%v", err)
		}
		report := statusReport{OK: len(health.Problems) == 0, Health: health, Services: []serviceRow{}}
		for _, service := range health.Services {
			report.Services = append(report.Services, newServiceRow(service))
		}
		if *asJSON {
			err = printJSON(command, report)
		} else {
			err = report.print(command)
		}
		if err == nil && !report.OK {
			return cli.Status(pipeline.ExitFailed)
		}
		return cli.Failed(err)
	}
	return command
}

func siteHealth(ctx context.Context, patience time.Duration) (*ops.Health, error) {
	client, err := ops.Connect(ctx, access)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	exchange, err := link.Open(ctx, client)
	if err != nil {
		return nil, err
	}
	return exchange.Health(ctx, patience)
}

func (r statusReport) print(command *cobra.Command) error {
	if r.OK {
		return printTable(command, [][]any{{"All is well. Managers up: " + strings.Join(r.Managers, ", ")}})
	}
	rows := [][]any{{"PROBLEM", "OF", "DETAILS"}}
	for _, problem := range r.Problems {
		rows = append(rows, []any{problem.Kind, problem.Subject, problem.Message})
	}
	return printTable(command, rows)
}

// parseAge reads a length of time as Go does, and also whole days and weeks.
func parseAge(text string) (time.Duration, error) {
	text = strings.Replace(strings.ToLower(text), "min", "m", 1)
	age, err := time.ParseDuration(text)
	for unit, length := range map[string]time.Duration{"d": 24 * time.Hour, "w": 7 * 24 * time.Hour} {
		if count, countErr := strconv.ParseUint(strings.TrimSuffix(text, unit), 10, 13); countErr == nil && strings.HasSuffix(text, unit) {
			age, err = time.Duration(count)*length, nil
		}
	}
	if err != nil || age <= 0 {
		return 0, errors.New("give a length of time with its unit, such as 90s, 45m, 2h30m, 30d or 8w")
	}
	return age, nil
}
