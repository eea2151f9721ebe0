package main

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onepass/onepass/internal/tests/opstest"
	"github.com/onepass/onepass/ops"
)

func TestBadDefinitionsAreRefused(t *testing.T) {
	t.Parallel()
	s, pass := newStore(t), sales(t, 10)
	misspelt := write(t, filepath.Join(filepath.Dir(pass), "misspelt.yaml"), strings.Replace(salesPass, "value: place.region", "value: place.regoin", 1))
	s.refuses("regoin", "service", "define", "a", misspelt)
	s.refuses("cannot be a name", "service", "define", "a.b", pass)
	for message, flags := range map[string][]string{
		"no class 4":               {"--class=4"},
		"no control GO":            {"--control=go"},
		"is not a shift":           {"--agents=2@25:00"},
		"a real date":              {"--frequency=20270230 14:00 1D"},
		"cannot be AUTO":           {"--frequency=20270215 14:00 1D", "--control=AUTO"},
		"not one of the service's": {"--servers=york", "--agents=leeds=1"},
		"no standard input":        {"--dd=sales=-"},
		"no input called shops":    {"--input=shops"},
		"s3://BUCKET/KEY":          {"--out=ftp://books"},
	} {
		s.refuses(message, append([]string{"service", "define", "a", pass}, flags...)...)
	}
	s.start("service", "define", "a", pass, fmt.Sprint("--agents=", min(2*runtime.NumCPU()+1, ops.MaxAgents))).Expect(0, "more than two for each")
	s.refuses("--replace", "service", "define", "a", pass)
	s.refuses("regoin", "service", "add", "a", misspelt)
	s.refuses("no activation queue", "activate", "a", pass)
	s.do("service", "delete", "a")
	s.refuses("there is no service a", "service", "start", "a")
}

func TestStartRunsThePassesOnceInOrder(t *testing.T) {
	t.Parallel()
	s, pass, first, second := newStore(t), sales(t, 100), t.TempDir(), t.TempDir()
	s.do("service", "define", "books", pass, fixedDate, "--out", first, "--user", "clerk", "--agents", "2")
	s.do("service", "add", "books", pass, fixedDate, "--out", second, "--dd", "sales="+filepath.Join(first, "copy.csv"))
	s.do("service", "start", "books")
	s.ended(0)

	s.manager()
	s.refuses("another manager", "manager")
	s.settled(ops.Stop)
	if run := s.ended(1)[0]; run.Outcome != "published" || run.User != "clerk" || len(run.Reports) != 2 {
		t.Errorf("the run is %+v", run)
	}
	sameRun(t, second, plainRun(t, 0, pass))
	opstest.Eventually(t, "the agents to stop", func() bool {
		return !slices.ContainsFunc(s.agents(), func(a ops.AgentStatus) bool { return a.State != ops.Stopped })
	})
	if log := s.do("log", "here-1"); !strings.Contains(log, "stopped: no work") {
		t.Errorf("the log is %q", log)
	}
}

func TestAutoRunsWheneverAManagerComesUp(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.do("service", "define", "books", sales(t, 10), "--control", "auto")
	s.do("service", "define", "elsewhere", sales(t, 10), "--control", "auto", "--servers", "york")
	for count := 1; count <= 2; count++ {
		manager := s.manager()
		s.ended(count)
		s.settled(ops.Auto)
		manager.Stop()
		s.ended(count)
	}
}

func TestFrequencyStartsAServiceAndMovesOn(t *testing.T) {
	t.Parallel()
	s, due := newStore(t), time.Now().Add(-time.Hour).AddDate(0, 0, -2)
	s.do("service", "define", "books", sales(t, 10), "--frequency", due.Format("20060102 15:04")+" 1D")
	s.refuses("by hand", "service", "start", "books")
	s.manager()
	s.ended(1)
	if got, want := s.settled(ops.Stop).Frequency, due.AddDate(0, 0, 3).Format("20060102 15:04")+" 1D"; got != want {
		t.Errorf("the frequency is %s, want %s", got, want)
	}
	s.do("service", "frequency", "books", "none")
	s.do("service", "start", "books")
	s.ended(2)
}

func TestAFailedFileStopsItsQueue(t *testing.T) {
	t.Parallel()
	s, pass := newStore(t), sales(t, 10)
	bad := write(t, filepath.Join(t.TempDir(), "bad.csv"), "id,shop,amount\n1,1,much\n")
	good := filepath.Join(filepath.Dir(pass), "sales-1.csv")
	s.manager()
	s.do("service", "define", "books", pass, "--input", "sales", "--control", "AUTO")
	s.refuses("there is no file", "activate", "books", bad+".missing")
	s.do("activate", "books", bad, good, good)
	if queue := s.settled(ops.Stop).Queue; !slices.Equal(queue, []string{bad, good}) || s.ended(1)[0].Outcome != "failed" {
		t.Fatalf("the queue is %v", queue)
	}
	s.do("activate", "books", bad, "--remove")
	s.do("service", "start", "books")
	if run := s.ended(2)[1]; run.Activated != good || run.Outcome != "published" || len(s.settled(ops.Start).Queue) != 0 {
		t.Errorf("the run is %+v", run)
	}
}

func TestAQueueTakesParquetFilesWhoseFieldsAreNotListed(t *testing.T) {
	t.Parallel()
	parquet := func(rows int) string {
		pass := write(t, sales(t, rows), strings.Replace(salesPass, "columns: all", "columns: all\n    output: parquet", 1))
		return filepath.Join(plainRun(t, 0, pass), "copy.parquet")
	}
	s, dir, sample, feed := newStore(t), t.TempDir(), parquet(2), parquet(5)
	pass := write(t, filepath.Join(dir, "pass.yaml"), "files: {sales: {paths: '"+sample+"'}}\nviews: {copy: {source: sales, columns: all}}\n")
	s.manager()
	s.refuses("no such file", "service", "define", "books", pass, "--input", "sails")
	s.do("service", "define", "books", pass, "--input", "sales", "--control", "AUTO", "--out", filepath.Join(dir, "out"), "--overwrite")
	s.do("activate", "books", feed)
	s.ended(1)
	if got, want := outputs(t, filepath.Join(dir, "out"))["copy.csv"], outputs(t, plainRun(t, 0, pass, "--dd", "sales="+feed))["copy.csv"]; got != want || want == "" {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDebugPrintsTheAgentsCommandAndClassesGoInOrder(t *testing.T) {
	t.Parallel()
	s, pass := newStore(t), sales(t, 10)
	s.do("service", "define", "later", pass, "--class", "3", "--control", "START")
	s.do("service", "define", "urgent", pass, "--class", "1", "--control", "START")
	manager := s.manager("--debug").Await("later is under way").Await("urgent is under way")
	opstest.Eventually(t, "the agent's command", func() bool { return strings.HasSuffix(manager.Printed(), " here 1\n") })
	if agents := s.agents(); len(agents) != 0 {
		t.Fatalf("the manager started %+v", agents)
	}
	s.do("agent", "here", "1")
	runs, log := s.ended(2), s.do("log", "here-1")
	// The agent may take a task of class 3 in the moment before the next of class 1 can be fetched.
	later, urgent := string(runs[0].Stamp), string(runs[1].Stamp)
	if strings.Index(log, urgent) > strings.Index(log, later) || strings.LastIndex(log, urgent) > strings.LastIndex(log, later) {
		t.Errorf("class 3 went before class 1:\n%s", log)
	}
}
