package ops

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/onepass/onepass/ops/stamp"
	"github.com/onepass/onepass/pipeline"
)

// step is what a task does.
type step string

const (
	stepPlan    step = "plan"
	stepExtract step = "extract"
	stepRows    step = "rows"
	stepFormat  step = "format"
	stepWhole   step = "whole"
	stepPublish step = "publish"
)

// task is a message on the work queue.
type task struct {
	Run stamp.Stamp `json:"Run"`
	// Pass counts from 1, and so does Part, up to Parts.
	Pass  int  `json:"Pass"`
	Step  step `json:"Step"`
	Part  int  `json:"Part"`
	Parts int  `json:"Parts"`
	// Stage counts from 1 in the extract and rows tasks of a pass that has several stages, and is otherwise 0.
	Stage int `json:"Stage,omitempty"`
	// Folders hold what the task reads of earlier tasks' work.
	Folders []string `json:"Folders,omitempty"`
	// Views and Bindings are those of a format task. A rows task has one view.
	Views    []string `json:"Views,omitempty"`
	Bindings bindings `json:"Bindings,omitempty"`
}

// name is unique within the run.
func (t task) name() string {
	if t.Stage > 0 {
		return fmt.Sprintf("%d-stage%d-%s-%d", t.Pass, t.Stage, t.Step, t.Part)
	}
	return fmt.Sprintf("%d-%s-%d", t.Pass, t.Step, t.Part)
}

func (t task) key() string { return string(t.Run) + "." + t.name() }

// phase names the round that this task belongs to. A round is the tasks that can run in parallel.
func (t task) phase() string {
	if t.Stage > 0 {
		return fmt.Sprintf("pass %d: stage %d: %s", t.Pass, t.Stage, t.Step)
	}
	return fmt.Sprintf("pass %d: %s", t.Pass, t.Step)
}

func (t task) String() string {
	if t.Parts == 1 {
		return t.phase()
	}
	return fmt.Sprintf("%s %d/%d", t.phase(), t.Part, t.Parts)
}

// commit is the stored result of a task, from the first attempt to finish.
type commit struct {
	// Task is the task's name.
	Task     string    `json:"Task"`
	At       time.Time `json:"At,omitzero"`
	ExitCode int       `json:"ExitCode"`
	Message  string    `json:"Message,omitempty"`
	// Folder holds the attempt's files and its control report, if it got as far as one.
	Folder string `json:"Folder,omitempty"`
	// BadRecord says that one record caused the failure.
	BadRecord bool `json:"BadRecord,omitempty"`

	// A plan task sets these three. They say how each stage is shared out, and which views must
	// be formatted together. Without Stages the pass runs as one task.
	Stages   []plannedStage `json:"Stages,omitempty"`
	Groups   [][]string     `json:"Groups,omitempty"`
	Bindings bindings       `json:"Bindings,omitempty"`
	// Inputs are all that the pass reads, its definitions too.
	Inputs []input `json:"Inputs,omitempty"`
	// Rows counts what a share extracted, by view.
	Rows map[string]int64 `json:"Rows,omitempty"`
	// Report is the run's copy of the control report that was published.
	Report string `json:"Report,omitempty"`

	// transient says that the failure may be gone at the next try. It is not stored.
	transient bool
}

func (c commit) failed() bool { return c.ExitCode > pipeline.ExitWarnings }

// plannedStage is one stage of a pass that is shared out.
type plannedStage struct {
	Shares int `json:"Shares"`
	// Kept names the views whose rows later stages read.
	Kept []string `json:"Kept,omitempty"`
}

// taskPlanner works out a run's next tasks from its commits alone, so that every process comes to the same answer.
type taskPlanner struct {
	run     *Run
	commits map[string]commit
	pass    int
	// waiting are the tasks that the current round still lacks.
	waiting []task
}

// nextTasks returns the tasks that are due, or else the run's outcome.
func nextTasks(run *Run, commits []commit) ([]task, *Outcome) {
	c := taskPlanner{run: run, commits: map[string]commit{}}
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

// round numbers tasks that can run in parallel, and returns their commits. If any task has
// no commit yet, round adds the task to c.waiting and returns nil.
func (c *taskPlanner) round(step step, tasks ...task) (commits []commit) {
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

// publishTask is the name of a pass's last task.
func publishTask(pass int) string { return task{Pass: pass, Step: stepPublish, Part: 1}.name() }

// hasPublished reports whether the pass of one of a run's commits has got to its end.
func hasPublished(commits []commit, of commit) bool {
	number, _, _ := strings.Cut(of.Task, "-")
	pass, _ := strconv.Atoi(number) // Every task's name starts with it.
	return slices.ContainsFunc(commits, func(c commit) bool { return c.Task == publishTask(pass) })
}

// followPass returns the commit that ended the pass, unless the pass is waiting.
func (c *taskPlanner) followPass() commit {
	if published, ok := c.commits[publishTask(c.pass)]; ok {
		return published
	}
	results := c.round(stepPlan, task{})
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
	results = c.round(stepPublish, task{Folders: folders(results)})
	if results == nil {
		return commit{}
	}
	return results[0]
}

// followPlan returns the commits whose folders are to be published.
func (c *taskPlanner) followPlan(plan commit) []commit {
	if len(plan.Stages) == 0 {
		return c.round(stepWhole, task{})
	}
	var extracts, rows []commit
	for i, stage := range plan.Stages {
		number := i + 1
		if len(plan.Stages) == 1 {
			number = 0
		}
		shares := c.round(stepExtract, slices.Repeat([]task{{Stage: number, Folders: folders(rows)}}, stage.Shares)...)
		var kept []commit
		if c.waiting == nil && !slices.ContainsFunc(shares, commit.failed) {
			kept = c.round(stepRows, rowsTasks(number, stage.Kept, shares)...)
		}
		if c.waiting != nil {
			return nil
		}
		done := slices.Concat(shares, kept)
		if i := slices.IndexFunc(done, commit.failed); i >= 0 {
			// Only a single reader can keep to --max-rejects and write the rejects in order.
			if done[i].BadRecord && c.run.Passes[c.pass-1].MaxRejects > 0 {
				return c.round(stepWhole, task{})
			}
			return done[i : i+1]
		}
		extracts, rows = append(extracts, shares...), append(rows, kept...)
	}
	return c.round(stepFormat, formatTasks(plan, extracts)...)
}

// rowsTasks gives a task to each view of a stage whose rows a later stage reads.
func rowsTasks(stage int, kept []string, shares []commit) (tasks []task) {
	for _, view := range kept {
		tasks = append(tasks, task{Stage: stage, Folders: folders(shares), Views: []string{view}})
	}
	return tasks
}

// taskRows is about the fewest rows that are worth the overhead of a format task.
const taskRows = 1 << 16

// formatTasks gives each group of views a task, but packs small groups together. The largest
// go first, so that the agents finish at about the same time.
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
