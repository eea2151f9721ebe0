package ops

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/pipeline"
)

// Submit queues a direct run. If its Files are set, its own folder is made there.
func (c *Client) Submit(ctx context.Context, request Run) (*Run, error) {
	run, err := c.prepare(ctx, request)
	if err != nil {
		return nil, err
	}
	if err := c.direct.Put(ctx, string(run.Stamp), *run); err != nil {
		return nil, err
	}
	return run, c.launch(ctx, run)
}

// Await waits for a direct run to end, however long its server is away.
func (c *Client) Await(ctx context.Context, run *Run, progress func(pipeline.Progress)) (*Outcome, error) {
	for started := time.Now(); ; {
		open, err := c.direct.Get(ctx, string(run.Stamp))
		if err != nil && !site.Passing(err) {
			return nil, err
		}
		if err == nil && open == nil {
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
		// The pauses grow with the run, so that they never add much to it.
		if err := site.Sleep(ctx, min(5*time.Millisecond+time.Since(started)/200, poll)); err != nil {
			return nil, err
		}
	}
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
