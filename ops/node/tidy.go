package node

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/counter"
	"github.com/onepass/onepass/ops/link"
	"github.com/onepass/onepass/ops/stamp"
	"github.com/onepass/onepass/pipeline"
)

// tidy deletes the runs, logs and counter events that are older than Options.Keep.
func (n *node) tidy(ctx context.Context, exchange *link.Exchange, counters *counter.Counters) error {
	before := time.Now().Add(-n.options.Keep)
	return errors.Join(n.purgeRuns(ctx, exchange, before), n.deleteLogs(ctx, before), counters.Forget(ctx, before))
}

// purgeRuns spares each service's last run and its last published one, and any that another site still waits for.
func (n *node) purgeRuns(ctx context.Context, exchange *link.Exchange, before time.Time) error {
	client := n.manager.Client
	runs, err := client.Runs(ctx)
	if err != nil {
		return err
	}
	services, err := client.Services(ctx)
	if err != nil {
		return err
	}
	spared := map[stamp.Stamp]bool{}
	for _, s := range services {
		for _, ending := range []*ops.OutcomeSummary{s.Last, s.LastPublished} {
			if ending != nil {
				spared[ending.Stamp] = true
			}
		}
		if s.Current != nil {
			spared[s.Current.Stamp] = true
		}
	}
	var faults error
	for _, run := range runs {
		if spared[run.Stamp] || run.Stamp.Time().After(before) {
			continue
		}
		outcome, err := client.Outcome(ctx, run.Stamp)
		if outcome != nil && outcome.Ended.Before(before) {
			if err = exchange.PurgeRun(ctx, run.Stamp); err == nil {
				n.manager.Log.Info("an old run is purged", "service", run.Service, "run", run.Stamp)
			}
		}
		if pipeline.ExitCode(err) != pipeline.ExitRefused {
			faults = errors.Join(faults, err)
		}
	}
	return faults
}

// deleteLogs spares those of the agents that are running, however long they have had nothing to say.
func (n *node) deleteLogs(ctx context.Context, before time.Time) error {
	folder := n.manager.Folder
	logs, _ := os.ReadDir(folder.Path("logs")) // There may be none yet.
	agents, err := n.manager.Client.Agents(ctx)
	if err != nil {
		return err
	}
	for _, log := range logs {
		open := slices.ContainsFunc(agents, func(a ops.AgentStatus) bool { return a.Log == log.Name() && a.State == ops.Running })
		if info, statErr := log.Info(); statErr == nil && !open && info.ModTime().Before(before) {
			err = errors.Join(err, os.Remove(folder.LogPath(log.Name())))
		}
	}
	return err
}
