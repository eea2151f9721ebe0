package ops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/store"
)

// A run's tasks are spread over time, and the run holds no lock between them. The checks in this file
// keep a run from publishing results whose inputs have changed, or from replacing a later run's results.

// input is a path or a pattern that a pass reads, as the pass's plan found it.
type input struct {
	Pattern string `json:"Pattern"`
	// Version is a digest of the versions of the files that match.
	Version string `json:"Version"`
}

func matches(ctx context.Context, storage *bucket.Storage, pattern string) []string {
	if !store.IsPattern(pattern) {
		return []string{pattern}
	}
	paths, _ := storage.Glob(ctx, pattern) // The task that reads the files reports any fault.
	return paths
}

func inputAt(ctx context.Context, storage *bucket.Storage, pattern string) input {
	var versions []string
	for _, path := range matches(ctx, storage, pattern) {
		version, _ := storage.Version(ctx, path)
		versions = append(versions, filepath.Base(path), version)
	}
	return input{pattern, digest(fmt.Sprint(versions))}
}

// changedInput names a file that a service's current run has read, and that somebody else has changed since.
// One that has gone is no correction. The passes that have published count only if evenPublished is set.
func (c *Client) changedInput(ctx context.Context, s *Service, evenPublished bool) (string, error) {
	run := s.Current
	if len(s.Queue) > 0 && !s.Queue[0].matchesRun(run) {
		return run.Activated, nil
	}
	commits, err := c.commits.Within(string(run.Stamp)).All(ctx)
	if err != nil {
		return "", err
	}
	var read []input
	var written []string
	for _, commit := range commits {
		if evenPublished || !hasPublished(commits, commit) {
			read = append(read, commit.Inputs...)
		}
		for _, binding := range commit.Bindings {
			written = append(written, binding.Path)
		}
	}
	for _, pass := range run.Passes {
		written = append(written, pass.Absolute().Out)
	}
	storage := bucket.New()
	defer storage.Close()
	for _, was := range read {
		own := slices.ContainsFunc(written, func(out string) bool { return out != "" && Within(was.Pattern, out) })
		exists := slices.ContainsFunc(matches(ctx, storage, was.Pattern), func(path string) bool {
			_, err := storage.Version(ctx, path)
			return err == nil
		})
		if !own && exists && inputAt(ctx, storage, was.Pattern) != was {
			return was.Pattern, nil
		}
	}
	return "", nil
}

// startOfRunIn returns the start time in one of a folder's control reports, or the zero time if that cannot be read.
func startOfRunIn(ctx context.Context, storage *bucket.Storage, folder, reportName string) (time.Time, error) {
	var report struct {
		Started time.Time `json:"started"`
	}
	content, err := storage.ReadFile(ctx, store.Join(folder, reportName+".json"))
	if IsTransient(err) {
		return time.Time{}, err
	}
	_ = json.Unmarshal(content, &report)
	return report.Started, nil
}

// checkNoLaterRun keeps a run that was held up from replacing newer results, or from hiding a newer
// failure. The caller holds the folder.
func (a *attempt) checkNoLaterRun(ctx context.Context) error {
	return cmp.Or(a.checkNotLater(ctx, store.ReportName, "results"), a.checkNotLater(ctx, store.FailedReportName, "failure"))
}

func (a *attempt) checkNotLater(ctx context.Context, reportName, what string) error {
	began := a.run.Stamp.Time()
	other, err := startOfRunIn(ctx, a.storage, a.pass.Out, reportName)
	// A start time in the future came from a wrong clock. Honouring it would block the folder until that time.
	if err != nil || !other.After(began) || other.After(time.Now()) {
		return err
	}
	if a.task.Pass > 1 {
		if own, err := a.earlierReport(ctx, a.task.Pass-1); err == nil && own.Started.Equal(other) {
			return nil // Version 1 dated a report by its pass, and not by its run.
		}
	}
	const layout = time.DateTime + ".000"
	return fmt.Errorf("%s holds the %s of a later run, which began at %s; this one began at %s, and has published nothing there",
		a.pass.Out, what, other.Local().Format(layout), began.Local().Format(layout))
}

func (a *attempt) earlierReport(ctx context.Context, pass int) (*pipeline.Report, error) {
	return pipeline.ReadReport(ctx, a.storage, reportPath(a.run, pass))
}

// checkChain returns an error if this pass reads an earlier pass's outputs, and another run
// has replaced them. One check at the end is enough: no run publishes over a later run, so
// outputs that are this run's now have been so all along.
func (a *attempt) checkChain(ctx context.Context) error {
	if a.task.Pass == 1 {
		return nil
	}
	plan, err := a.client.commits.GetOr(ctx, task{Run: a.task.Run, Pass: a.task.Pass, Step: stepPlan, Part: 1}.key(), commit{})
	if err != nil {
		return err
	}
	var read []string
	for _, in := range plan.Inputs {
		read = append(read, matches(ctx, a.storage, in.Pattern)...)
	}
	// A path is checked against the last pass that wrote there.
	claim := func(place string) bool {
		before := len(read)
		read = slices.DeleteFunc(read, func(path string) bool { return Within(path, place) })
		return len(read) < before
	}
	for pass := a.task.Pass - 1; pass > 0; pass-- {
		own, err := a.earlierReport(ctx, pass)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		replaced := func(place string) error {
			return fmt.Errorf("another run has replaced what pass %d published in %s; put {run} in that path, and in the --dd that reads it", pass, place)
		}
		for _, output := range own.Outputs {
			if elsewhere := filepath.IsAbs(output.Path) || store.IsURL(output.Path); elsewhere && claim(output.Path) {
				if sum, _, err := checksum(ctx, a.storage, output.Path, wholeFile); sum != output.Checksum {
					return errors.Join(replaced(output.Path), err)
				}
			}
		}
		if out := a.run.Passes[pass-1].Absolute().Out; claim(out) {
			if started, err := startOfRunIn(ctx, a.storage, out, store.ReportName); !started.Equal(own.Started) {
				return errors.Join(replaced(out), err)
			}
		}
	}
	return nil
}
