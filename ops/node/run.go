package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/pipeline"
)

// Run shares a request's one pass out among agents, and returns what pipeline.Run would. It uses the manager
// of the server or the store, and starts its own if the store has none. The zero Access is a temporary store.
func Run(ctx context.Context, access site.Access, request ops.Run, options pipeline.Options) (*pipeline.Report, error) {
	started := time.Now()
	outline, err := pipeline.Survey(request.Passes[0].Pass)
	if err != nil {
		return nil, err
	}
	if access == (site.Access{}) {
		if access.Store, err = temporaryStore(options.Temp); err != nil {
			return nil, err
		}
		defer os.RemoveAll(access.Store)
	}
	n := newNode(Options{Access: access, Server: site.ServerOptions{Name: ops.HostName()}, Log: io.Discard})
	n.manager.DirectOnly = true
	defer n.close()
	if err := n.startOrJoin(ctx); err != nil {
		return nil, err
	}
	if err := n.manager.Client.GiveUpAbandoned(ctx); err != nil {
		return nil, err
	}

	var outcome *ops.Outcome
	if ops.UsesStreams(outline) || options.Trace != nil {
		outcome, err = n.manager.Client.RunHere(ctx, request, options)
	} else {
		// An agent's warnings go only to its log.
		for _, warning := range append(outline.Warnings, ops.Crowding(request.Agents)) {
			if warning != "" {
				_, _ = fmt.Fprintln(options.Log, warning)
			}
		}
		outcome, err = n.shareOut(ctx, request, options.Progress)
	}
	if err != nil {
		return nil, err
	}
	if len(outcome.Reports) == 0 {
		return nil, outcome.Err()
	}
	report, err := outcome.Report(context.WithoutCancel(ctx), 0)
	if err != nil {
		return nil, errors.Join(outcome.Err(), err)
	}
	// The report adds up the agents' times, but the summary is to say how long the user waited.
	report.Phases = []pipeline.ReportPhase{{Seconds: time.Since(started).Seconds()}}
	return report, outcome.Err()
}

func temporaryStore(temp string) (string, error) {
	temp = cmp.Or(temp, os.TempDir())
	if err := bucket.MakePrivate(temp); err != nil {
		return "", err
	}
	return os.MkdirTemp(temp, "gvbsvc-")
}

// serverPatience is how long the store's manager may take between its two locks, as it starts or ends.
const serverPatience = 5 * time.Second

// startOrJoin starts the manager, unless the server or the store has one. Either way it has a client.
func (n *node) startOrJoin(ctx context.Context) (err error) {
	access := n.options.Access
	if access.Server != "" {
		n.manager.Client, err = ops.Connect(ctx, access)
		return err
	}
	access.Managed = true
	for deadline := time.Now().Add(serverPatience); time.Now().Before(deadline); {
		if err := n.takeStore(ctx); err == nil {
			return n.start(ctx)
		} else if !errors.Is(err, site.ErrManaged) {
			return err
		}
		if n.manager.Client, err = ops.Connect(ctx, access); !errors.Is(err, site.ErrUnmanaged) {
			return err
		}
		if err := site.Sleep(ctx, 10*time.Millisecond); err != nil {
			return err
		}
	}
	return ops.Refused(fmt.Errorf("the manager of %s runs no server of its own: give the --server that it was given", access.Store))
}

// shareOut gives the run up if it is interrupted.
func (n *node) shareOut(ctx context.Context, request ops.Run, progress func(pipeline.Progress)) (*ops.Outcome, error) {
	client := n.manager.Client
	run, err := client.Submit(ctx, request)
	if err != nil {
		return nil, err
	}
	if n.server != nil {
		managing, stop := context.WithCancel(ctx)
		var group sync.WaitGroup
		group.Go(func() { n.manager.Run(managing) })
		defer func() {
			client.AwaitAll(ctx) // Another command may have joined this manager meanwhile.
			stop()
			group.Wait()
		}()
	}
	outcome, err := client.Await(ctx, run, progress)
	if ctx.Err() == nil {
		return outcome, err
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return nil, errors.Join(fmt.Errorf("the run was stopped: %w", context.Cause(ctx)), client.Cancel(last, run, "its command was interrupted"))
}
