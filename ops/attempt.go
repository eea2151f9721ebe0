package ops

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/store"
)

// attempt is one agent's try at one task.
type attempt struct {
	client *Client
	task   task
	run    *Run
	// pass has absolute paths.
	pass    Pass
	storage *bucket.Storage
	options pipeline.Options
	// agents is how many agents this server gives the run.
	agents int
	logf   func(format string, args ...any)
	// ended is set once the attempt has returned.
	ended atomic.Bool
}

// do returns the result to commit.
func (a *attempt) do(ctx context.Context) commit {
	if a.run.Refusal != "" {
		return commitOf(Refused(errors.New(a.run.Refusal)))
	}
	if err := bucket.MakePrivate(a.run.Files); err != nil {
		return commitOf(fmt.Errorf("an agent cannot reach the run's folders, which every server must have at the same paths: %w", err))
	}
	switch a.task.Step {
	case stepPlan:
		return a.plan(ctx)
	case stepPublish:
		return a.publish(ctx)
	}
	return a.work(ctx)
}

// work does a task that leaves its files in a folder of the attempt's own.
func (a *attempt) work(ctx context.Context) commit {
	if a.run.Throwaway {
		a.storage.SkipSyncs()
	}
	options := a.options
	options.Out = store.Join(a.run.Files, workName, a.task.name()+"-"+rand.Text())
	options.Storage = pipeline.Drafts(a.storage)
	var report *pipeline.Report
	var err error
	switch {
	case a.task.Step == stepExtract:
		options.Storage = a.storage // Extract files are read by the format tasks, and never published.
		options.MaxRejects = 0      // A share that meets a bad record has the pass run whole.
		share := pipeline.Share{Part: a.task.Part, Parts: a.task.Parts}
		report, err = pipeline.Extract(ctx, a.pass.Pass, pipeline.ExtractOptions{Options: options, Share: share, Stage: a.task.Stage, Rows: a.task.Folders})
	case a.task.Step == stepRows:
		options.Storage = a.storage // Rows are read by the later stages, and never published.
		report, err = pipeline.Format(ctx, pipeline.Extracts{Paths: a.task.Folders, Views: a.task.Views, Rows: true}, options)
	case a.task.Step == stepFormat:
		report, err = pipeline.Format(ctx, pipeline.Extracts{Paths: a.task.Folders, Views: a.task.Views, Bindings: a.task.Bindings}, options)
	case a.pass.ExtractOnly:
		report, err = pipeline.Extract(ctx, a.pass.Pass, pipeline.ExtractOptions{Options: options})
	default:
		report, err = pipeline.Run(ctx, a.pass.Pass, options)
	}
	result := a.commitOfWork(ctx, err)
	if report != nil {
		result.Folder = options.Out
	}
	if err == nil && a.task.Step == stepExtract {
		result.Rows = map[string]int64{}
		for _, view := range slices.Concat(report.Views, report.Datasets) {
			result.Rows[view.Name] += view.ExtractRecords
		}
	}
	return result
}

// commitOfWork is commitOf for a task that reads the definitions. After a mistake in the definitions
// no publish task runs, so commitOfWork itself marks the last run's outputs as outdated.
func (a *attempt) commitOfWork(ctx context.Context, err error) commit {
	return commitOf(pipeline.ReportRefusal(ctx, err, pipeline.Options{Out: a.pass.Out, Storage: fenced{a.storage, a}}))
}

func commitOf(err error) commit {
	if err == nil {
		return commit{}
	}
	const mostBytes = 64 << 10
	message := err.Error()
	_, badRecord := errors.AsType[*pipeline.DataError](err)
	return commit{ExitCode: pipeline.ExitCode(err), Message: message[:min(len(message), mostBytes)], BadRecord: badRecord, transient: IsTransient(err)}
}

var errObsolete = errors.New("the task is no longer wanted: another attempt has done it, or the run has ended")

// checkWanted returns errObsolete if another attempt has committed the task, or the run has ended.
func (a *attempt) checkWanted(ctx context.Context) error {
	commit, err := a.client.commits.Get(ctx, a.task.key())
	outcome, outcomeErr := a.client.Outcome(ctx, a.task.Run)
	if commit != nil || outcome != nil {
		return errObsolete
	}
	return cmp.Or(err, outcomeErr)
}
