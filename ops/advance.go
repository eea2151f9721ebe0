package ops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/pipeline"
)

// The names within a run's Files.
const (
	manifestName = "manifest.json"
	workName     = "work"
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

// launch records a run, and queues whatever it waits for. Like all that follows, it may be done any number of times.
func (c *Client) launch(ctx context.Context, run *Run) error {
	if _, err := c.queued.Create(ctx, string(run.Stamp), *run); err != nil {
		return err
	}
	return c.advance(ctx, run)
}

func (c *Client) trace(ctx context.Context, run *Run) ([]task, *Outcome, error) {
	commits, err := c.commits.Within(string(run.Stamp)).All(ctx)
	if err != nil {
		return nil, nil, err
	}
	// The commits go once the run has ended, so this is asked second.
	if outcome, err := c.Outcome(ctx, run.Stamp); outcome != nil || err != nil {
		return nil, outcome, err
	}
	tasks, outcome := trace(run, commits)
	return tasks, outcome, nil
}

// advance queues the tasks that are due, or ends the run.
func (c *Client) advance(ctx context.Context, run *Run) error {
	tasks, outcome, err := c.trace(ctx, run)
	if outcome != nil {
		return c.end(ctx, outcome)
	}
	for i := 0; i < len(tasks) && err == nil; i++ {
		err = c.enqueue(ctx, run.Service, tasks[i])
	}
	return err
}

// end records an outcome, unless the run has one, and clears up. The last thing that it does lets the run's agents go.
func (c *Client) end(ctx context.Context, outcome *Outcome) error {
	run, key := outcome.Run, string(outcome.Run.Stamp)
	outcome.Ended = time.Now()
	outcome, err := c.ended.Create(ctx, key, *outcome)
	if err != nil {
		return err
	}
	manifest, err := json.MarshalIndent(outcome, "", "  ")
	if err != nil {
		return err
	}
	storage := bucket.New()
	defer storage.Close()
	// A run that failed because its files cannot be written must still end.
	if err := storage.WriteFile(ctx, store.Join(run.Files, manifestName), manifest); err != nil && outcome.Published() {
		return err
	}
	_ = storage.RemoveAll(ctx, store.Join(run.Files, workName)) // An agent that is still writing there comes here too.
	if err := c.commits.Delete(ctx, key+".>"); err != nil {
		return err
	}
	if run.Service == "" {
		return c.direct.Delete(ctx, key)
	}
	return c.settle(ctx, outcome)
}

// Cancel ends a run as failed. Its agents drop their tasks.
func (c *Client) Cancel(ctx context.Context, run *Run, why string) error {
	if _, err := c.queued.Create(ctx, string(run.Stamp), *run); err != nil {
		return err
	}
	return c.end(ctx, &Outcome{Run: *run, ExitCode: pipeline.ExitFailed, Message: "the run was given up, as " + why})
}

// Progress describes the stage that an unfinished run has reached.
func (c *Client) Progress(ctx context.Context, run *Run) (pipeline.Progress, error) {
	tasks, _, err := c.trace(ctx, run)
	if len(tasks) == 0 {
		return pipeline.Progress{Phase: "ending", Total: 1}, err
	}
	t := tasks[0]
	return pipeline.Progress{Phase: fmt.Sprintf("pass %d: %s", t.Pass, t.Step), Done: int64(t.Parts - len(tasks)), Total: int64(t.Parts)}, nil
}

// Await waits for a direct run to end, however long its server is away.
func (c *Client) Await(ctx context.Context, run *Run, progress func(pipeline.Progress)) (*Outcome, error) {
	for started := time.Now(); ; {
		open, err := c.direct.Get(ctx, string(run.Stamp))
		if err != nil && !site.Passing(err) {
			return nil, err
		}
		if err == nil && open == nil {
			return c.Outcome(ctx, run.Stamp)
		}
		if progress != nil {
			if stage, err := c.Progress(ctx, run); err == nil {
				progress(stage)
			}
		}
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
	options.Out, options.Storage, storage.Temp = run.Passes[0].Out, storage, options.Temp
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
	_, err = c.queued.Create(ctx, string(run.Stamp), *run)
	return outcome, errors.Join(err, c.end(ctx, outcome))
}
