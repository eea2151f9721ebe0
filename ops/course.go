package ops

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/onepass/onepass/ops/stamp"
	"github.com/onepass/onepass/pipeline"
)

// step is what a task does.
type step string

const (
	stepPlan    step = "plan"
	stepExtract step = "extract"
	stepFormat  step = "format"
	stepWhole   step = "whole"
	stepPublish step = "publish"
)

// task is a message on the work queue.
type task struct {
	Run stamp.Stamp
	// Pass counts from 1, and so does Part, up to Parts.
	Pass        int
	Step        step
	Part, Parts int
	// Folders hold what the stage before has left.
	Folders []string `json:",omitempty"`
	// Views and Bindings are those of a format task.
	Views    []string           `json:",omitempty"`
	Bindings []pipeline.Binding `json:",omitempty"`
}

// name is unique within the run.
func (t task) name() string { return fmt.Sprintf("%d-%s-%d", t.Pass, t.Step, t.Part) }

func (t task) key() string { return string(t.Run) + "." + t.name() }

func (t task) String() string {
	if t.Parts == 1 {
		return fmt.Sprintf("pass %d: %s", t.Pass, t.Step)
	}
	return fmt.Sprintf("pass %d: %s %d/%d", t.Pass, t.Step, t.Part, t.Parts)
}

// commit is the result of the attempt at a task that counts.
type commit struct {
	// Task is the task's name.
	Task     string
	ExitCode int
	Message  string `json:",omitempty"`
	// Folder holds the attempt's files and its control report, if it got as far as one.
	Folder string `json:",omitempty"`
	// BadRecord says that one record caused the failure.
	BadRecord bool `json:",omitempty"`

	// A plan says how many shares to extract, and how the views can be formatted.
	Shares   int                `json:",omitempty"`
	Groups   [][]string         `json:",omitempty"`
	Bindings []pipeline.Binding `json:",omitempty"`
	// Rows counts what a share extracted, by view.
	Rows map[string]int64 `json:",omitempty"`
	// Report is the run's copy of the control report that was published.
	Report string `json:",omitempty"`
}

func (c commit) failed() bool { return c.ExitCode > pipeline.ExitWarnings }

// course works out from the commits alone where a run stands, so that every process comes to the same answer.
type course struct {
	run     *Run
	commits map[string]commit
	pass    int
	// waiting are the tasks that the current stage still lacks.
	waiting []task
}

// followCourse returns the tasks that are due, or else the run's outcome.
func followCourse(run *Run, commits []commit) ([]task, *Outcome) {
	c := course{run: run, commits: map[string]commit{}}
	for _, commit := range commits {
		c.commits[commit.Task] = commit
	}
	outcome := &Outcome{Run: *run}
	for c.pass = 1; c.pass <= len(run.Passes) && outcome.Published(); c.pass++ {
		last := c.followPass()
		if c.waiting != nil {
			return c.waiting, nil
		}
		outcome.ExitCode = max(outcome.ExitCode, last.ExitCode)
		outcome.Message = last.Message
		if last.Report != "" {
			outcome.Reports = append(outcome.Reports, last.Report)
		}
	}
	return nil, outcome
}

// stage returns the commits of some tasks, or nil if it has to wait for any.
func (c *course) stage(step step, tasks ...task) (commits []commit) {
	for i, t := range tasks {
		t.Run, t.Pass, t.Step = c.run.Stamp, c.pass, step
		t.Part, t.Parts = i+1, len(tasks)
		if commit, ok := c.commits[t.name()]; ok {
			commits = append(commits, commit)
		} else {
			c.waiting = append(c.waiting, t)
		}
	}
	if c.waiting != nil {
		return nil
	}
	return commits
}

// followPass returns the commit that ended the pass, unless the pass is waiting.
func (c *course) followPass() commit {
	results := c.stage(stepPlan, task{})
	if results != nil && !results[0].failed() {
		results = c.followPlan(results[0])
	}
	if results == nil {
		return commit{}
	}
	// A failure that has no report leaves nothing to publish.
	if i := slices.IndexFunc(results, func(r commit) bool { return r.Folder == "" }); i >= 0 {
		return results[i]
	}
	results = c.stage(stepPublish, task{Folders: folders(results)})
	if results == nil {
		return commit{}
	}
	return results[0]
}

// followPlan returns the commits whose folders are to be published.
func (c *course) followPlan(plan commit) []commit {
	if plan.Shares == 1 {
		return c.stage(stepWhole, task{})
	}
	shares := c.stage(stepExtract, make([]task, plan.Shares)...)
	if shares == nil {
		return nil
	}
	i := slices.IndexFunc(shares, commit.failed)
	if i < 0 {
		return c.stage(stepFormat, formatTasks(plan, shares)...)
	}
	// Only one reader can keep to --max-rejects, and set records aside in order.
	rejecting := shares[i].BadRecord && c.run.Passes[c.pass-1].MaxRejects > 0
	if cannotShare := shares[i].ExitCode == pipeline.ExitRefused; cannotShare || rejecting {
		return c.stage(stepWhole, task{})
	}
	return shares[i : i+1]
}

// taskRows is about the fewest rows that repay a format task's own cost.
const taskRows = 1 << 16

// formatTasks gives each view a task, but lets small ones share. The largest go first, so that the agents end together.
func formatTasks(plan commit, shares []commit) (tasks []task) {
	rows := map[string]int64{} // by the first view of each group
	for _, group := range plan.Groups {
		for _, view := range group {
			for _, share := range shares {
				rows[group[0]] += share.Rows[view]
			}
		}
	}
	groups := slices.Clone(plan.Groups)
	slices.SortStableFunc(groups, func(a, b []string) int { return cmp.Compare(rows[b[0]], rows[a[0]]) })
	var held int64
	for i, group := range groups {
		if i == 0 || held >= taskRows {
			tasks = append(tasks, task{Folders: folders(shares), Bindings: plan.Bindings})
			held = 0
		}
		last := &tasks[len(tasks)-1]
		last.Views = append(last.Views, group...)
		held += rows[group[0]]
	}
	return tasks
}

func folders(commits []commit) (list []string) {
	for _, commit := range commits {
		list = append(list, commit.Folder)
	}
	return list
}
