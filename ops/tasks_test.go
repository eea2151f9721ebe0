package ops

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

// follow plays a run out, and returns its stages. Each task gets the commit that results has for its name, or else a good one.
func follow(run *Run, results map[string]commit) (stages string, outcome *Outcome) {
	var commits []commit
	for {
		tasks, outcome := nextTasks(run, commits)
		if outcome != nil {
			return strings.TrimSpace(stages), outcome
		}
		stages += fmt.Sprintf(" %s*%d", tasks[0].Step, len(tasks))
		for _, t := range tasks {
			result, given := results[t.name()]
			if !given {
				result = commit{Folder: t.name(), Stages: []plannedStage{{Shares: 2}}, Groups: [][]string{{"a"}, {"b"}}, Rows: map[string]int64{"a": taskRows, "b": 1}}
			}
			result.Task = t.name()
			commits = append(commits, result)
		}
	}
}

func TestTheCourseOfARun(t *testing.T) {
	const shared = "plan*1 extract*2 format*2 publish*1"
	failed := commit{ExitCode: pipeline.ExitFailed}
	badRecord := commit{ExitCode: pipeline.ExitFailed, BadRecord: true, Folder: "report"}
	staged := commit{Stages: []plannedStage{{Shares: 3, Kept: []string{"a", "b"}}, {Shares: 1}}, Groups: [][]string{{"a"}}}
	for name, c := range map[string]struct {
		passes   []Pass
		results  map[string]commit
		want     string
		exitCode int
	}{
		"two passes":            {make([]Pass, 2), map[string]commit{"1-publish-1": {ExitCode: pipeline.ExitWarnings}}, shared + " " + shared, pipeline.ExitWarnings},
		"one share":             {make([]Pass, 1), map[string]commit{"1-plan-1": {}}, "plan*1 whole*1 publish*1", 0},
		"stages":                {make([]Pass, 1), map[string]commit{"1-plan-1": staged}, "plan*1 extract*3 rows*2 extract*1 format*1 publish*1", 0},
		"rows that fail":        {make([]Pass, 1), map[string]commit{"1-plan-1": staged, "1-stage1-rows-2": failed}, "plan*1 extract*3 rows*2", pipeline.ExitFailed},
		"a record to set aside": {[]Pass{{MaxRejects: 1}}, map[string]commit{"1-extract-2": badRecord}, "plan*1 extract*2 whole*1 publish*1", 0},
		"a bad record":          {make([]Pass, 2), map[string]commit{"1-extract-2": badRecord, "1-publish-1": failed}, "plan*1 extract*2 publish*1", pipeline.ExitFailed},
		"a failure, no report":  {make([]Pass, 2), map[string]commit{"1-format-2": failed}, "plan*1 extract*2 format*2", pipeline.ExitFailed},
	} {
		if got, outcome := follow(&Run{Passes: c.passes}, c.results); got != c.want || outcome.ExitCode != c.exitCode {
			t.Errorf("%s: got %s and exit code %d, want %s and %d", name, got, outcome.ExitCode, c.want, c.exitCode)
		}
	}
}

func TestSmallViewsShareAFormatTask(t *testing.T) {
	plan := commit{Groups: [][]string{{"tiny"}, {"half", "other half"}, {"small"}, {"large"}}}
	share := commit{Rows: map[string]int64{"tiny": 1, "small": 2, "half": taskRows / 4, "other half": taskRows / 4, "large": taskRows}}
	var got [][]string
	for _, task := range formatTasks(plan, []commit{share, share}) {
		got = append(got, task.Views)
	}
	if want := "[[large] [half other half] [small tiny]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
