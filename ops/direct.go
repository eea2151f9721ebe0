package ops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/store"
)

// Submit queues a direct run. If its Files are set, its own folder is made there.
// The client must stay open until the run ends, or GiveUpAbandoned may end it.
func (c *Client) Submit(ctx context.Context, request Run) (*Run, error) {
	run, err := c.prepare(ctx, request)
	if err != nil {
		return nil, err
	}
	if _, err := c.Conn.Subscribe(commandSubject(run), func(request *nats.Msg) { _ = request.Respond(nil) }); err != nil {
		return nil, err
	}
	if err := c.direct.Put(ctx, string(run.Stamp), *run); err != nil {
		return nil, err
	}
	return run, c.launch(ctx, run)
}

// commandSubject is where the command that submitted a run answers, for as long as it lives.
func commandSubject(run *Run) string { return "commands." + string(run.Stamp) }

// GiveUpAbandoned ends the direct runs whose commands were killed, which might otherwise publish over a later run.
func (c *Client) GiveUpAbandoned(ctx context.Context) error {
	runs, err := c.direct.All(ctx)
	if err != nil {
		return err
	}
	// If the server has only just started, a live command has yet to connect again.
	deadline := time.Now().Add(lease / 2)
	for {
		runs = slices.DeleteFunc(runs, func(run Run) bool { return c.commandAlive(ctx, &run) })
		if len(runs) == 0 || time.Now().After(deadline) {
			break
		}
		if err := site.Sleep(ctx, poll); err != nil {
			return err
		}
	}
	for _, run := range runs {
		if err := c.Cancel(ctx, &run, "its command had gone"); err != nil {
			return err
		}
	}
	return nil
}

// commandAlive reports whether the command that submitted a run is still connected, even if it is too slow to answer.
func (c *Client) commandAlive(ctx context.Context, run *Run) bool {
	return !errors.Is(c.ping(ctx, commandSubject(run)), nats.ErrNoResponders)
}

// Await waits for a direct run to end, however long its server is away.
func (c *Client) Await(ctx context.Context, run *Run, progress func(pipeline.Progress)) (*Outcome, error) {
	ended := make(chan *nats.Msg, 1)
	news, err := c.Conn.ChanSubscribe(endSubject(run), ended)
	if err != nil {
		return nil, err
	}
	defer news.Unsubscribe() //nolint:errcheck // The connection's end would do the same.
	for {
		outcome, err := c.pollRun(ctx, run, progress)
		if site.Passing(err) {
			// The server may have been another command's, which stops for good when its last run ends.
			outcome, err = readManifest(ctx, run), nil
		}
		if outcome != nil || err != nil {
			return outcome, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-ended:
		case <-time.After(3 * poll):
		}
	}
}

// endSubject is where the end of a direct run is announced.
func endSubject(run *Run) string { return "ends." + string(run.Stamp) }

// pollRun returns a direct run's outcome, or else reports its progress. It does not wait long for the server.
func (c *Client) pollRun(ctx context.Context, run *Run, progress func(pipeline.Progress)) (*Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, lease)
	defer cancel()
	open, err := c.direct.Get(ctx, string(run.Stamp))
	if err != nil {
		return nil, err
	}
	if open == nil {
		outcome, err := c.Outcome(ctx, run.Stamp)
		if outcome == nil && err == nil {
			err = fmt.Errorf("run %s has ended, and has been purged already", run.Stamp)
		}
		return outcome, err
	}
	if progress != nil {
		if stage, err := c.Progress(ctx, run); err == nil {
			progress(stage)
		}
	}
	return nil, nil
}

// readManifest returns nil unless the run has ended, and its Files can be reached from here.
func readManifest(ctx context.Context, run *Run) (outcome *Outcome) {
	storage := bucket.New()
	defer storage.Close()
	content, err := storage.ReadFile(ctx, store.Join(run.Files, manifestName))
	if err != nil || json.Unmarshal(content, &outcome) != nil {
		return nil
	}
	return outcome
}

// AwaitAll waits until no direct run is left, or the context ends.
func (c *Client) AwaitAll(ctx context.Context) {
	for ctx.Err() == nil {
		if runs, _ := c.direct.All(ctx); len(runs) == 0 {
			return
		}
		_ = site.Sleep(ctx, poll)
	}
}

// RunHere does a direct run of one pass in this process, as one task, and records it once it has ended.
func (c *Client) RunHere(ctx context.Context, request Run, options pipeline.Options) (*Outcome, error) {
	run, err := c.prepare(ctx, request)
	if err != nil {
		return nil, err
	}
	storage := bucket.New()
	defer storage.Close()
	storage.Temp = options.Temp
	options.Out, options.Storage = run.Passes[0].Out, storage
	report, err := pipeline.Run(ctx, run.Passes[0].Pass, options)

	ctx = context.WithoutCancel(ctx)
	result := commitOf(err)
	outcome := &Outcome{Run: *run, ExitCode: result.ExitCode, Message: result.Message}
	if report != nil {
		path, err := keepReport(ctx, storage, run, 1, report)
		if err != nil {
			return nil, err
		}
		outcome.ExitCode, outcome.Reports = report.ExitCode, []string{path}
	}
	return outcome, c.endUnlaunched(ctx, outcome)
}

// UsesStreams reports whether a pass reads or writes something that only the calling process has, such as its standard input.
func UsesStreams(outline *pipeline.Outline) bool {
	paths := slices.Concat(outline.Inputs, outline.References)
	for _, target := range outline.Targets {
		paths = append(paths, target.Path)
	}
	return slices.ContainsFunc(paths, store.IsStream)
}
