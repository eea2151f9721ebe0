package ops

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/store"
)

// publish assembles the tasks' files in the output folder. It waits for the folder's lock,
// which an earlier attempt may still hold.
func (a *attempt) publish(ctx context.Context) commit {
	options := a.options
	options.Out, options.Storage, options.Began = a.pass.Out, fenced{a.storage, a}, a.run.Stamp.Time().Local()
	report, err := pipeline.Assemble(ctx, a.pass.Pass, a.task.Folders, options)
	if errors.Is(err, pipeline.ErrBusy) {
		a.logf("waiting for %s, which another run or attempt is using", options.Out)
	}
	// In S3, two attempts that ask for the lock at once may both be refused, so the pause is random.
	for errors.Is(err, pipeline.ErrBusy) && site.Sleep(ctx, heartbeat/2+rand.N(heartbeat)) == nil {
		report, err = pipeline.Assemble(ctx, a.pass.Pass, a.task.Folders, options)
	}
	result := commitOf(err)
	if report != nil {
		result.ExitCode = report.ExitCode
		if result.Report, err = keepReport(ctx, a.storage, a.run, a.task.Pass, report); err != nil {
			result.Report = ""
			a.logf("the run has no copy of its control report: %v", err)
		}
	}
	return result
}

func reportPath(run *Run, pass int) string {
	return store.Join(run.Files, fmt.Sprintf("control-report-%d.json", pass))
}

// keepReport copies a report to the run's files, where the next run on the same folder will not replace it.
func keepReport(ctx context.Context, storage *bucket.Storage, run *Run, pass int, report *pipeline.Report) (string, error) {
	path := reportPath(run, pass)
	content, err := report.JSON()
	if err != nil {
		return "", err
	}
	return path, storage.WriteFile(ctx, path, content)
}

// fenced is a Storage that keeps an attempt from publishing if the attempt is obsolete or
// its results are stale. The checks run while the output folder is locked.
type fenced struct {
	pipeline.Storage
	attempt *attempt
}

func (f fenced) OpenFolder(ctx context.Context, path string) (pipeline.Folder, error) {
	folder, err := f.Storage.OpenFolder(ctx, path)
	if err != nil {
		return nil, err
	}
	for _, check := range []func(context.Context) error{f.attempt.checkNoLaterRun, f.attempt.checkChain, f.attempt.checkActivated} {
		if err := check(ctx); err != nil {
			folder.Close()
			return nil, err
		}
	}
	return fencedFolder{folder, func() error { return f.attempt.fence(ctx) }}, nil
}

// fence is checkWanted, retried for as long as the server is unreachable. An outage is no reason for the run to fail.
func (a *attempt) fence(ctx context.Context) error {
	for {
		if err := a.checkWanted(ctx); !site.Passing(err) {
			return err
		}
	}
}

type fencedFolder struct {
	pipeline.Folder
	fence func() error
}

func (f fencedFolder) Publish(report []pipeline.Document) error {
	if err := f.fence(); err != nil {
		return err
	}
	return f.Folder.Publish(report)
}

func (f fencedFolder) Fail(report []pipeline.Document) error {
	if err := f.fence(); err != nil {
		return err
	}
	return f.Folder.Fail(report)
}
