package ops

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/store"
)

// The names within a run's Files.
const (
	manifestName = "manifest.json"
	workName     = "work"
)

// launch records a run and queues its due tasks. Like advance and end, it is idempotent.
func (c *Client) launch(ctx context.Context, run *Run) error {
	if _, err := c.queued.Create(ctx, string(run.Stamp), *run); err != nil {
		return err
	}
	return c.advance(ctx, run)
}

// currentTasks returns the tasks that are due. If none is left it returns the outcome, which may not be recorded yet.
func (c *Client) currentTasks(ctx context.Context, run *Run) ([]task, *Outcome, error) {
	commits, err := c.commits.Within(string(run.Stamp)).All(ctx)
	if err != nil {
		return nil, nil, err
	}
	// Ending a run deletes its commits, so the outcome must be read after them.
	if outcome, err := c.Outcome(ctx, run.Stamp); outcome != nil || err != nil {
		return nil, outcome, err
	}
	tasks, outcome := nextTasks(run, commits)
	return tasks, outcome, nil
}

// advance queues the tasks that are due, or ends the run.
func (c *Client) advance(ctx context.Context, run *Run) error {
	tasks, outcome, err := c.currentTasks(ctx, run)
	if outcome != nil {
		return c.end(ctx, outcome)
	}
	for i := 0; i < len(tasks) && err == nil; i++ {
		err = c.enqueue(ctx, run.Service, tasks[i])
	}
	return err
}

// withoutCommands returns an outcome that is safe to write outside the store. It drops the
// exits' commands, which may hold passwords.
func withoutCommands(outcome Outcome) Outcome {
	outcome.Run.Passes = slices.Clone(outcome.Run.Passes)
	for i, pass := range outcome.Run.Passes {
		outcome.Run.Passes[i] = pass.withExits(func(e *pipeline.Exit) { e.Command = "" })
	}
	return outcome
}

// end records an outcome, unless the run has one already, and cleans up. Its last step marks
// the run as finished, which releases the run's agents.
func (c *Client) end(ctx context.Context, outcome *Outcome) error {
	run, key := outcome.Run, string(outcome.Run.Stamp)
	outcome.Ended = time.Now()
	outcome, err := c.ended.Create(ctx, key, *outcome)
	if err != nil {
		return err
	}
	manifest, err := json.MarshalIndent(withoutCommands(*outcome), "", "  ")
	if err != nil {
		return err
	}
	storage := bucket.New()
	defer storage.Close()
	// A run that failed because its files cannot be written must still end.
	if err := storage.WriteFile(ctx, store.Join(run.Files, manifestName), manifest); err != nil && outcome.Published() {
		return err
	}
	if run.Receipt != "" && outcome.Published() {
		_ = storage.WriteFile(ctx, run.Receipt, []byte(key+"\n")) // Without it, only a restored store would run the file again.
	}
	_ = storage.RemoveAll(ctx, store.Join(run.Files, workName)) // An agent that is still writing there calls end too.
	if err := errors.Join(c.tries.Delete(ctx, key+".>"), c.commits.Delete(ctx, key+".>")); err != nil {
		return err
	}
	if run.Service == "" {
		if err = c.direct.Delete(ctx, key); err == nil {
			_ = c.Conn.Publish(endSubject(&run), nil) // The command also polls, in case this is lost.
		}
		return err
	}
	return c.recordEnd(ctx, outcome)
}

// Cancel ends a run as failed. Its agents drop their tasks.
func (c *Client) Cancel(ctx context.Context, run *Run, why string) error {
	return c.endUnlaunched(ctx, givenUp(run, why))
}

// supersede is Cancel for a run that another run replaces.
func (c *Client) supersede(ctx context.Context, run *Run, why string) error {
	outcome := givenUp(run, why)
	outcome.Superseded = true
	return c.endUnlaunched(ctx, outcome)
}

func givenUp(run *Run, why string) *Outcome {
	return &Outcome{Run: *run, ExitCode: pipeline.ExitFailed, Message: "the run was given up, as " + why}
}

// endUnlaunched is end for a run that may not have been recorded as queued.
func (c *Client) endUnlaunched(ctx context.Context, outcome *Outcome) error {
	if _, err := c.queued.Create(ctx, string(outcome.Run.Stamp), outcome.Run); err != nil {
		return err
	}
	return c.end(ctx, outcome)
}

// Progress describes the round of tasks that an unfinished run has reached.
func (c *Client) Progress(ctx context.Context, run *Run) (pipeline.Progress, error) {
	tasks, _, err := c.currentTasks(ctx, run)
	if len(tasks) == 0 {
		return pipeline.Progress{Phase: "ending", Total: 1}, err
	}
	t := tasks[0]
	return pipeline.Progress{Phase: t.phase(), Done: int64(t.Parts - len(tasks)), Total: int64(t.Parts)}, nil
}
