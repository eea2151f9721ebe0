package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/cmd/internal/cli"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/pipeline"
)

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run DEFINITION...",
		Short: "Run a pass on many agents",
		Long: `Run shares a pass out among agents, and gives the bytes of gvbmr95 run. It uses the manager of
--server or --store, and if there is none starts its own. Without either flag it keeps no record.
--threads and --memory are each agent's; by default the agents share their machine evenly.`,
		Example: `  gvbsvc run pass.yaml --agents 4 --out january
  gvbsvc run pass.yaml --dd 'journal=s3://books/journal-*.dat' --out s3://books/january --server tls://leeds:4222`,
		Args: cli.SomeDefinitions,
	}
	run := ops.Run{Class: ops.DefaultClass}
	command.Flags().IntVar(&run.Agents, "agents", 2, "use `N` agents on each server")
	command.Flags().StringVar(&run.Files, "files", "", filesUsage)
	definitions := cli.PassFlags(command)
	cli.ScanFlags(command, cli.Publishing(command, func(ctx context.Context, args []string, options pipeline.Options) (*pipeline.Report, error) {
		if run.Agents < 1 || run.Agents > ops.MaxAgents {
			return nil, fmt.Errorf("give --agents a number from 1 to %d", ops.MaxAgents)
		}
		pass, err := newPass(definitions(args), options)
		if err == nil && run.Files != "" {
			run.Files, err = bucket.Abs(run.Files)
		}
		if err != nil {
			return nil, ops.Refused(err)
		}
		if !command.Flags().Changed("memory") {
			pass.Memory = 0
		}
		run.User, run.Passes = userName(), []ops.Pass{pass}
		return runDirectly(ctx, run, options, access.Server != "" || command.Flags().Changed("store") || os.Getenv(storeVariable) != "")
	}))
	return command
}

func newPass(pass pipeline.Pass, options pipeline.Options) (ops.Pass, error) {
	dir, err := os.Getwd()
	return ops.Pass{
		Pass: pass, Dir: dir, Out: options.Out, Threads: options.Threads, Memory: options.Memory, Temp: options.Temp, MaxRejects: options.MaxRejects,
	}, errors.Join(err, bucket.Check(options.Out))
}

func userName() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return fmt.Sprint("user ", os.Getuid())
}

// runDirectly returns what pipeline.Run would. Unless the run is to be recorded, its store is a temporary one.
func runDirectly(ctx context.Context, request ops.Run, options pipeline.Options, recorded bool) (*pipeline.Report, error) {
	started := time.Now()
	outline, err := pipeline.Survey(request.Passes[0].Pass)
	if err != nil {
		return nil, err
	}
	if !recorded {
		if options.Temp != "" {
			err = bucket.MakePrivate(options.Temp)
		}
		if err == nil {
			access.Store, err = os.MkdirTemp(options.Temp, "gvbsvc-")
		}
		if err != nil {
			return nil, coded(err)
		}
		defer os.RemoveAll(access.Store)
	}
	m := &manager{Manager: ops.Manager{Server: hostName(), DirectOnly: true, Log: io.Discard}}
	defer m.close()
	if err := m.startOrJoin(ctx); err != nil {
		return nil, err
	}

	var outcome *ops.Outcome
	if ops.UsesStreams(outline) || options.Trace != nil {
		outcome, err = m.Client.RunHere(ctx, request, options)
	} else {
		for _, warning := range append(outline.Warnings, ops.Crowding(request.Agents)) {
			if warning != "" {
				_, _ = fmt.Fprintln(options.Log, warning)
			}
		}
		outcome, err = m.shareOut(ctx, request, options.Progress)
	}
	if err != nil {
		return nil, coded(err)
	}
	if len(outcome.Reports) == 0 {
		return nil, outcome.Err()
	}
	storage := bucket.New()
	defer storage.Close()
	report, err := pipeline.ReadReport(context.WithoutCancel(ctx), storage, outcome.Reports[0])
	if err != nil {
		return nil, errors.Join(outcome.Err(), err)
	}
	// The report adds up the agents' times, but the summary is to say how long the user waited.
	report.Phases = []pipeline.ReportPhase{{Seconds: time.Since(started).Seconds()}}
	return report, outcome.Err()
}

// startOrJoin starts the manager, unless --server or the store has one. Either way it has a client.
func (m *manager) startOrJoin(ctx context.Context) (err error) {
	if access.Server == "" {
		if err = m.takeStore(ctx); err == nil {
			return m.start(ctx)
		}
		if !errors.Is(err, site.ErrManaged) {
			return ops.Refused(err)
		}
	}
	// The store's manager may still be starting its server.
	for access.Managed = true; ; time.Sleep(10 * time.Millisecond) {
		if m.Client, err = connect(ctx); !errors.Is(err, site.ErrUnmanaged) {
			return err
		}
		if m.takeStore(ctx) == nil {
			return m.start(ctx)
		}
	}
}

// shareOut gives the run up if it is interrupted.
func (m *manager) shareOut(ctx context.Context, request ops.Run, progress func(pipeline.Progress)) (*ops.Outcome, error) {
	run, err := m.Client.Submit(ctx, request)
	if err != nil {
		return nil, err
	}
	if m.server != nil {
		managing, stop := context.WithCancel(ctx)
		var group sync.WaitGroup
		group.Go(func() { m.Run(managing) })
		defer group.Wait()
		defer stop()
		// Another command may have joined this manager meanwhile.
		defer m.Client.AwaitAll(ctx)
	}
	outcome, err := m.Client.Await(ctx, run, progress)
	if ctx.Err() == nil {
		return outcome, err
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return nil, errors.Join(fmt.Errorf("the run was stopped: %w", context.Cause(ctx)), m.Client.Cancel(last, run, "its command was interrupted"))
}
