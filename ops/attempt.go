package ops

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"slices"

	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/pipeline"
)

// attempt is one agent's try at one task.
type attempt struct {
	*Client
	task
	run     *Run
	pass    Pass
	storage *bucket.Storage
	options pipeline.Options
	// agents is how many this server gives the run.
	agents int
	say    func(format string, args ...any)
}

// do returns the result to commit. It changes the folder of the whole process, so that paths read as they were typed.
func (a *attempt) do(ctx context.Context) commit {
	if err := errors.Join(os.Chdir(a.pass.Dir), bucket.MakePrivate(a.run.Files)); err != nil {
		return commitOf(fmt.Errorf("an agent cannot reach the run's folders, which every server must have at the same paths: %w", err))
	}
	switch a.Step {
	case stepPlan:
		return a.plan(ctx)
	case stepPublish:
		return a.publish(ctx)
	}
	options := a.options
	options.Out, options.Storage = store.Join(a.run.Files, workName, a.name()+"-"+rand.Text()), pipeline.Drafts(a.storage)
	var report *pipeline.Report
	var err error
	switch {
	case a.Step == stepExtract:
		options.Storage, options.MaxRejects = a.storage, 0
		report, err = pipeline.Extract(ctx, a.pass.Pass, pipeline.ExtractOptions{Options: options, Share: pipeline.Share{Part: a.Part, Parts: a.Parts}})
	case a.Step == stepFormat:
		report, err = pipeline.Format(ctx, pipeline.Extracts{Paths: a.Folders, Views: a.Views, Bindings: a.Bindings}, options)
	case a.pass.ExtractOnly:
		report, err = pipeline.Extract(ctx, a.pass.Pass, pipeline.ExtractOptions{Options: options})
	default:
		report, err = pipeline.Run(ctx, a.pass.Pass, options)
	}
	result := commitOf(err)
	if report != nil {
		result.Folder = options.Out
	}
	if err == nil && a.Step == stepExtract {
		result.Rows = map[string]int64{}
		for _, view := range slices.Concat(report.Views, report.Datasets) {
			result.Rows[view.Name] += view.ExtractRecords
		}
	}
	return result
}

func commitOf(err error) commit {
	if err == nil {
		return commit{}
	}
	const mostBytes = 64 << 10
	message := err.Error()
	_, badRecord := errors.AsType[*pipeline.DataError](err)
	return commit{ExitCode: pipeline.ExitCode(err), Message: message[:min(len(message), mostBytes)], BadRecord: badRecord}
}

// UsesStreams reports whether a pass reads or writes something that only the calling process has, such as its standard input.
func UsesStreams(outline *pipeline.Outline) bool {
	paths := slices.Concat(outline.Inputs, outline.References)
	for _, target := range outline.Targets {
		paths = append(paths, target.Path)
	}
	return slices.ContainsFunc(paths, store.IsStream)
}

const (
	// shareBytes bounds the work that is lost with an agent. Each share loads the references again, so more would only cost.
	shareBytes = 4 << 30
	maxShares  = 1024
)

// plan gives every agent a share, or as many each as keep them small enough.
func (a *attempt) plan(ctx context.Context) commit {
	outline, err := pipeline.Survey(a.pass.Pass)
	if err != nil {
		return commitOf(err)
	}
	inputs, bytes := a.measure(ctx, outline.Inputs)
	// A target that cannot be written is better refused before the work than after it.
	folder, err := a.storage.OpenFolder(ctx, a.pass.Out)
	if err == nil {
		err = folder.Expect(slices.Concat(inputs, outline.References), outline.Targets)
		folder.Close()
	}
	if errors.Is(err, pipeline.ErrTarget) {
		return commitOf(Refused(err))
	}
	if err != nil && !errors.Is(err, pipeline.ErrBusy) {
		return commitOf(err)
	}
	agents := max(a.agents, a.countAgents(ctx))
	if agents == 1 || a.pass.ExtractOnly || bytes == 0 || len(outline.Groups) == 0 {
		return commit{Shares: 1}
	}
	rounds := int(bytes/shareBytes)/agents + 1
	return commit{Shares: min(agents*rounds, maxShares), Groups: outline.Groups, Bindings: outline.Bindings}
}

// measure leaves any fault for the tasks that read the files to report.
func (a *attempt) measure(ctx context.Context, patterns []string) (paths []string, bytes int64) {
	for _, pattern := range patterns {
		matches := []string{pattern}
		if store.IsPattern(pattern) {
			matches, _ = a.storage.Glob(ctx, pattern)
		}
		for _, path := range matches {
			size, _ := a.storage.Size(ctx, path)
			paths, bytes = append(paths, path), bytes+size
		}
	}
	return paths, bytes
}

// countAgents adds up what the run may have on every server that has had an agent lately.
func (a *attempt) countAgents(ctx context.Context) (agents int) {
	statuses, _ := a.Agents(ctx) // Fewer shares give the same result.
	counted := map[string]bool{}
	for _, status := range statuses {
		if counted[status.Server] || !a.Managed(ctx, status.Server) {
			continue
		}
		counted[status.Server] = true
		demands, _ := a.demands(ctx, status.Server, false)
		agents += agentsFor(demands, a.run)
	}
	return agents
}

// publish waits its turn at the output folder, which an earlier attempt may still hold.
func (a *attempt) publish(ctx context.Context) commit {
	options := a.options
	options.Out, options.Storage = a.pass.Out, fenced{a.storage, a}
	report, err := pipeline.Assemble(ctx, a.pass.Pass, a.Folders, options)
	if errors.Is(err, pipeline.ErrBusy) {
		a.say("waiting for %s, which another run or attempt is using", options.Out)
	}
	// In S3 two that ask at once may both be turned away, so the pauses vary.
	for errors.Is(err, pipeline.ErrBusy) && site.Sleep(ctx, heartbeat/2+mathrand.N(heartbeat)) == nil {
		report, err = pipeline.Assemble(ctx, a.pass.Pass, a.Folders, options)
	}
	result := commitOf(err)
	if report != nil {
		result.ExitCode = report.ExitCode
		if result.Report, err = keepReport(ctx, a.storage, a.run, a.Pass, report); err != nil {
			result.Report = ""
			a.say("the run has no copy of its control report: %v", err)
		}
	}
	return result
}

// keepReport copies a report to the run's files, where the next run on the same folder will not replace it.
func keepReport(ctx context.Context, storage *bucket.Storage, run *Run, pass int, report *pipeline.Report) (string, error) {
	path := store.Join(run.Files, fmt.Sprintf("control-report-%d.json", pass))
	content, err := report.JSON()
	if err != nil {
		return "", err
	}
	return path, storage.WriteFile(ctx, path, content)
}

var errOvertaken = errors.New("the task is no longer wanted: another attempt has done it, or the run has ended")

// overtaken returns errOvertaken once the attempt can no longer count.
func (a *attempt) overtaken(ctx context.Context) error {
	commit, err := a.commits.Get(ctx, a.key())
	outcome, outcomeErr := a.Outcome(ctx, a.Run)
	if commit != nil || outcome != nil {
		return errOvertaken
	}
	return cmp.Or(err, outcomeErr)
}

// fenced keeps an attempt that was overtaken from publishing over a later run. It asks while it holds the folder.
type fenced struct {
	pipeline.Storage
	attempt *attempt
}

func (f fenced) OpenFolder(ctx context.Context, path string) (pipeline.Folder, error) {
	folder, err := f.Storage.OpenFolder(ctx, path)
	if err != nil {
		return nil, err
	}
	return fencedFolder{folder, func() error { return f.attempt.fence(ctx) }}, nil
}

// fence waits out a server that is away, which is no reason for the run to fail.
func (a *attempt) fence(ctx context.Context) error {
	for {
		if err := a.overtaken(ctx); !site.Passing(err) {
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
