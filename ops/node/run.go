package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/pipeline"
)

// Run shares a request's one pass out among agents, and returns what pipeline.Run would. It uses the manager
// of the server or the store, and starts its own if the store has none. The zero Access is a temporary store.
func Run(ctx context.Context, access site.Access, request ops.Run, options pipeline.Options) (*pipeline.Report, error) {
	started := time.Now()
	outline, err := survey(ctx, request.Passes[0].Pass)
	if err != nil {
		storage := bucket.New()
		defer storage.Close()
		options.Storage = storage
		return nil, pipeline.ReportRefusal(ctx, err, options)
	}
	throwaway := access == site.Access{}
	if throwaway {
		if access.Store, err = temporaryStore(options.Temp); err != nil {
			return nil, err
		}
		defer os.RemoveAll(access.Store)
	}
	n := newRunNode(access)
	n.options.Server.Throwaway, request.Throwaway = throwaway, throwaway
	defer n.close()
	if err := n.startOrJoin(ctx); err != nil {
		return nil, err
	}
	outcome, err := n.run(ctx, outline, request, options)
	if throwaway {
		// The server would otherwise linger as it stops, to answer the last requests of agents that have gone.
		_ = n.manager.Client.DeleteDirectQueue(ctx)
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

// survey is pipeline.Survey, which heeds no context, for a command that must stop at its first signal.
func survey(ctx context.Context, pass pipeline.Pass) (*pipeline.Outline, error) {
	var outline *pipeline.Outline
	done := make(chan error, 1)
	go func() {
		var err error
		outline, err = pipeline.Survey(pass)
		done <- err
	}()
	select {
	case err := <-done:
		return outline, err
	case <-ctx.Done():
		return nil, fmt.Errorf("the run was stopped: %w", context.Cause(ctx))
	}
}

// newRunNode returns a node whose manager serves only direct runs.
func newRunNode(access site.Access) *node {
	n := newNode(Options{Access: access, Server: site.ServerOptions{Name: ops.HostName()}, Log: slog.New(slog.DiscardHandler)})
	n.manager.DirectOnly = true
	return n
}

// takeStore returns site.ErrManaged if the store has a manager.
func (n *node) takeStore(ctx context.Context) (err error) {
	if n.manager.Folder, err = site.OpenFolder(ctx, n.options.Access.Store); err == nil {
		n.lock, err = n.manager.Folder.ManageRuns()
	}
	return ops.Refused(err)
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

// run does the request, with whatever must go on beside it. It gives the run up if it is interrupted.
func (n *node) run(ctx context.Context, outline *pipeline.Outline, request ops.Run, options pipeline.Options) (*ops.Outcome, error) {
	client := n.manager.Client
	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	ended := make(chan struct{})
	var beside sync.WaitGroup
	defer func() {
		close(ended)
		beside.Wait()
	}()
	if n.server == nil && n.options.Access.Server == "" {
		beside.Go(func() { abort(standBy(ctx, n.options.Access, client, ended)) })
	}
	if err := client.GiveUpAbandoned(running); err != nil {
		return nil, err
	}
	if ops.UsesStreams(outline) || options.Trace != nil {
		return client.RunHere(ctx, request, options)
	}
	// An agent's warnings go only to its log.
	for _, warning := range append(outline.Warnings, ops.OverloadWarning(request.Agents)) {
		if warning != "" {
			_, _ = fmt.Fprintln(options.Log, warning)
		}
	}
	run, err := client.Submit(running, request)
	if err != nil {
		return nil, err
	}
	if n.server != nil {
		beside.Go(func() { abort(n.manageRuns(ctx, ended)) })
	}
	outcome, err := client.Await(running, run, options.Progress)
	if outcome != nil {
		return outcome, err
	}
	if ctx.Err() == nil {
		return nil, cmp.Or(context.Cause(running), err)
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return nil, errors.Join(fmt.Errorf("the run was stopped: %w", context.Cause(ctx)), client.Cancel(last, run, "its command was interrupted"))
}

// manageRuns manages until this command's run has ended, and those of any commands that have joined it meanwhile.
func (n *node) manageRuns(ctx context.Context, ended <-chan struct{}) error {
	managing, stop := context.WithCancel(ctx)
	defer stop()
	group, managing := errgroup.WithContext(managing)
	group.Go(func() error { return n.watchServer(managing) })
	group.Go(func() error {
		select {
		case <-ended:
			n.manager.Client.AwaitAll(managing)
			stop()
		case <-managing.Done():
		}
		return nil
	})
	n.manager.Run(managing)
	return group.Wait()
}

// standBy takes the store over if the manager that this command has joined goes, and no other comes in its place.
func standBy(ctx context.Context, access site.Access, joined *ops.Client, ended <-chan struct{}) error {
	const absence = 3 * time.Second
	for connected := time.Now(); ; {
		select {
		case <-ended:
			return nil
		case <-time.After(absence / 10):
		}
		if joined.Conn.IsConnected() {
			connected = time.Now()
		}
		if time.Since(connected) < absence {
			continue
		}
		n := newRunNode(access)
		if n.takeStore(ctx) == nil && n.start(ctx) == nil {
			defer n.close()
			if err := n.manager.Client.GiveUpAbandoned(ctx); err != nil {
				return err
			}
			return n.manageRuns(ctx, ended)
		}
		n.close() // Another has the store, or it is one of a cluster.
	}
}
