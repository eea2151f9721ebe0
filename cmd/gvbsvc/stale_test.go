//go:build system && unix

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onepass/onepass/internal/tests/opstest"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/pipeline"
)

// hold takes an output folder, so that a run gets as far as publishing there and no further.
func hold(t *testing.T, out string) (release func()) {
	folder, err := pipeline.LocalStorage().OpenFolder(t.Context(), out)
	must(t, err)
	return folder.Close
}

// logged waits until the agents' logs have said something that many times.
func (s store) logged(text string, times int) {
	s.t.Helper()
	opstest.Eventually(s.t, "an agent to log "+text, func() bool {
		count := 0
		for _, log := range s.logs() {
			count += strings.Count(read(s.t, log), text)
		}
		return count >= times
	})
}

func (s store) details(name string) serviceDetails {
	s.t.Helper()
	return opstest.Decode[serviceDetails](s.t, s.do("service", "show", name, "--json"))
}

// published checks the rows that a run has copied.
func published(t *testing.T, run runRow, rows string) {
	t.Helper()
	if run.Outcome != "published" {
		t.Fatalf("the run is %+v", run)
	}
	if got := read(t, filepath.Join(run.Outs[len(run.Outs)-1], "copy.csv")); got != rows {
		t.Errorf("run %s published\n%s\nwant\n%s", run.Stamp, got, rows)
	}
}

func failedWith(t *testing.T, run runRow, message string) {
	t.Helper()
	if run.Outcome != "failed" || !strings.Contains(run.Message, message) {
		t.Fatalf("the run is %+v, and should have failed with %q", run, message)
	}
}

// queueService defines books, which copies each activated file to a folder of its own.
func (s store) queueService(flags ...string) (feed string) {
	dir := s.t.TempDir()
	s.do(append([]string{"service", "define", "books", sales(s.t, 2), "--input", "sales", "--control", "START", "--out", filepath.Join(dir, "out", "{run}")}, flags...)...)
	return filepath.Join(dir, "feed.csv")
}

func TestAnOlderRunNeverReplacesANewerOne(t *testing.T) {
	t.Parallel()
	s, out, newer := newStore(t), t.TempDir(), sales(t, 10)
	idle := s.manager("--debug")
	killed := s.start("run", sales(t, 20), fixedDate, "--out", out)
	idle.Await("is under way")
	killed.Kill()
	idle.Stop()
	opstest.Run(t, "gvbmr95", "run", newer, fixedDate, "--out", out)
	s.manager()
	failedWith(t, s.ended(1)[0], "holds the results of a later run")
	sameRun(t, out, plainRun(t, 0, newer))
	if left, _ := filepath.Glob(filepath.Join(out, "*.failed.*")); left != nil {
		t.Errorf("the older run has left %v", left)
	}
}

func TestAnOlderRunNeverHidesANewerFailure(t *testing.T) {
	t.Parallel()
	s, out, pass := newStore(t), t.TempDir(), sales(t, 10)
	s.do("service", "define", "books", pass, "--out", out, "--control", "START")
	s.manager("--debug").Await("is under way").Stop()
	bad := write(t, filepath.Join(t.TempDir(), "bad.csv"), "id,shop,amount\n1,1,much\n")
	opstest.Start(t, "gvbmr95", "run", pass, "--dd", "sales="+bad, "--out", out).Expect(pipeline.ExitFailed, "much")
	s.manager()
	failedWith(t, s.ended(1)[0], "holds the failure of a later run")
	if report := read(t, filepath.Join(out, "control-report.failed.txt")); !strings.Contains(report, "much") {
		t.Errorf("the later failure's report is now\n%s", report)
	}
}

func TestARunThatWaitedForItsManagerSeesCorrections(t *testing.T) {
	t.Parallel()
	s, out := newStore(t), t.TempDir()
	input := write(t, filepath.Join(t.TempDir(), "day.csv"), salesRows(0, 3))
	s.do("service", "define", "books", sales(t, 2), "--dd", "sales="+input, "--out", out, "--control", "START")
	release, manager := hold(t, out), s.manager()
	s.logged("waiting for "+out, 1)
	manager.Stop()
	release()
	write(t, input, salesRows(5, 3))
	s.manager()
	published(t, s.ended(2)[1], salesRows(5, 3))
}

func TestTheNextFileIsNoCorrectionOfAGoodOne(t *testing.T) {
	t.Parallel()
	s, pass, dir := newStore(t), sales(t, 2), t.TempDir()
	feed := write(t, filepath.Join(dir, "feed.csv"), salesRows(0, 3))
	s.do("service", "define", "books", pass, "--input", "sales", "--control", "START", "--out", filepath.Join(dir, "{run}"))
	s.do("activate", "books", feed)
	must(t, os.Rename(pass, pass+".away"))
	s.manager()
	s.ended(1)
	s.settled(ops.Stop)
	must(t, os.Rename(pass+".away", pass))
	write(t, feed, salesRows(5, 3))
	s.do("service", "start", "books")
	published(t, s.ended(2)[1], salesRows(0, 3))
	s.do("activate", "books", feed)
	published(t, s.ended(3)[2], salesRows(5, 3))
}

func TestAFrequencyGoesByTheManagersClockAndOutlivesARedefinition(t *testing.T) {
	t.Parallel()
	s, pass := newStore(t), sales(t, 2)
	define := func(name string, first time.Time, flags ...string) {
		command := opstest.Command(t, "gvbsvc", append([]string{"--store", s.path, "service", "define", name, pass, "--frequency", first.Format("20060102 15:04") + " 1D"}, flags...)...)
		command.Env = append(os.Environ(), "TZ=Etc/GMT-14") // It is as far ahead as any.
		command.Begin().Expect(0, "")
	}
	due := time.Now().Add(-time.Hour)
	define("due", due)
	define("coming", time.Now().Add(time.Hour))
	manager := s.manager()
	s.ended(1)
	opstest.Eventually(t, "the run's end", func() bool { return s.details("due").LastPublished != nil })
	manager.Stop()
	s.do("service", "run", "due", "--date", "2026-01-31")
	define("due", due, "--replace")
	s.manager()
	if runs := s.ended(2); runs[0].Service != "due" || runs[1].Service != "due" || !strings.HasSuffix(runs[1].RunDate, "31") {
		t.Errorf("the runs are %+v", runs)
	}
}

func TestAQueueRunsExactlyWhatWasActivatedAndOnlyOnce(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	feed, idle := s.queueService(), s.manager("--debug")
	days := []string{salesRows(0, 3), salesRows(10, 3), salesRows(20, 3)}
	for _, rows := range days {
		s.do("activate", "books", write(t, feed, rows))
		idle.Await("is under way") // The second file takes the first one's path during its run.
	}
	s.start("activate", "books", feed).Expect(0, "is passed over")
	write(t, feed, "not activated")
	idle.Stop()
	s.manager()
	for i, run := range s.ended(3) {
		published(t, run, days[i])
	}
	s.settled(ops.Start)
	s.start("activate", "books", write(t, feed+".resent", days[0])).Expect(0, "is passed over")
	s.do("activate", "books", feed+".resent", "--again")
	published(t, s.ended(4)[3], days[0])
	opstest.Eventually(t, "the copies to go", func() bool {
		copies, _ := filepath.Glob(filepath.Join(s.path, "files", "activated", "*", "*"))
		return !slices.ContainsFunc(copies, func(path string) bool {
			info, err := os.Lstat(path)
			return err == nil && info.Mode().IsRegular()
		})
	})
}

func TestAFileWhoseWriterPausesIsNotTakenForWhole(t *testing.T) {
	t.Parallel()
	s, whole := newStore(t), salesRows(0, 6)
	feed := write(t, s.queueService(), salesRows(0, 3))
	if runtime.GOOS == "linux" {
		writer, err := os.OpenFile(feed, os.O_WRONLY, 0)
		must(t, err)
		s.refuses("is still being written", "activate", "books", feed)
		must(t, writer.Close())
	}
	// This writer closes the file between its writes, and the other tests' processes may hold it a moment longer.
	opstest.Eventually(t, "the file to be closed", func() bool { return !bucket.OpenForWriting(feed) })
	s.do("activate", "books", feed)
	write(t, feed, whole)
	s.manager()
	failedWith(t, s.ended(1)[0], "has grown since it was activated")
	s.settled(ops.Stop)
	s.do("service", "start", "books")
	published(t, s.ended(2)[1], whole)
}

func TestAQueueMustKeepEachFilesResults(t *testing.T) {
	t.Parallel()
	s, pass, out := newStore(t), sales(t, 2), t.TempDir()
	define := []string{"service", "define", "books", pass, "--input", "sales"}
	s.refuses("would replace the last one's results", append(define, "--out", out)...)
	s.refuses("would replace the last one's results", append(define, "--dd", "ranked="+filepath.Join(out, "top.csv"))...)
	s.do(define...)
	s.refuses("would replace the last one's results", "service", "add", "books", pass, "--out", out+"/{date}")
	s.do(append(define, "--replace", "--out", out, "--overwrite")...)
}

func TestChainedPassesReadOnlyTheirOwnRunsOutputs(t *testing.T) {
	t.Parallel()
	chain := func(s store, name string, rows int, between, out string) string {
		pass := sales(s.t, rows)
		s.do("service", "define", name, pass, "--out", between)
		s.do("service", "add", name, pass, "--dd", "sales="+filepath.Join(between, "copy.csv"), "--out", out)
		s.do("service", "start", name)
		return read(s.t, filepath.Join(plainRun(s.t, 0, pass), "copy.csv"))
	}
	t.Run("services take turns at a folder", func(t *testing.T) {
		s, between := newStore(t), t.TempDir()
		want := map[string]string{
			"a": chain(s, "a", 4, between, t.TempDir()), "b": chain(s, "b", 6, between, t.TempDir()),
			"c": chain(s, "c", 8, filepath.Join(t.TempDir(), "{date}-{run}"), t.TempDir()),
		}
		s.manager()
		for _, run := range s.ended(3) {
			published(t, run, want[run.Service])
		}
	})
	t.Run("a run from elsewhere is noticed", func(t *testing.T) {
		s, between, out := newStore(t), t.TempDir(), t.TempDir()
		chain(s, "a", 4, between, out)
		release := hold(t, out)
		s.manager()
		s.logged("waiting for "+out, 1)
		opstest.Run(t, "gvbmr95", "run", sales(t, 6), "--out", between)
		release()
		failedWith(t, s.ended(1)[0], "another run has replaced what pass 1 published")
	})
}

func TestARunHasTheDateThatItWasDueOn(t *testing.T) {
	t.Parallel()
	s, due := newStore(t), time.Now().Add(-25*time.Hour)
	first := due.AddDate(0, 0, -14)
	s.do("service", "define", "books", sales(t, 2), "--frequency", first.Format("20060102 15:04")+" 1W")
	manager := s.manager()
	hasDate := func(run runRow, day time.Time) {
		t.Helper()
		if report, err := pipeline.ReadReport(t.Context(), nil, run.Outs[0]); err != nil || report.RunDate != day.Format(time.DateOnly) {
			t.Errorf("the run is %+v (%v), and should be of %v", run, err, day)
		}
	}
	run := s.ended(1)[0]
	hasDate(run, due)
	manager.Await("missed=2")
	if missed := s.details("books").Missed; run.Missed != 2 || len(missed) != 2 || !missed[0].Equal(first.Truncate(time.Minute)) {
		t.Errorf("the run is %+v, and the service has missed %v", run, missed)
	}
	s.do("service", "run", "books", "--date", first.Format(time.DateOnly))
	hasDate(s.ended(2)[1], first)
	s.settled(ops.Stop)
	if missed := s.details("books").Missed; len(missed) != 1 {
		t.Errorf("the service has still missed %v", missed)
	}
}

func TestStartIsNeverDroppedAndSeesCorrections(t *testing.T) {
	t.Parallel()
	s, pass, out := newStore(t), sales(t, 2), t.TempDir()
	input := write(t, filepath.Join(t.TempDir(), "day.csv"), salesRows(0, 3))
	s.do("service", "define", "books", pass, "--dd", "sales="+input, "--out", out, "--control", "START")
	release := hold(t, out)
	manager := s.manager()
	s.logged("waiting for "+out, 1)
	s.do("service", "start", "books")
	release()
	published(t, s.ended(2)[1], salesRows(0, 3))
	s.settled(ops.Stop)

	release = hold(t, out)
	s.do("service", "start", "books")
	s.logged("waiting for "+out, 2)
	s.do("service", "stop", "books")
	manager.Stop()
	release()
	write(t, input, salesRows(5, 3))
	s.do("service", "start", "books")
	s.manager()
	runs := s.ended(4)
	if runs[2].Outcome != "superseded" {
		t.Errorf("the stopped run is %+v", runs[2])
	}
	published(t, runs[3], salesRows(5, 3))
	s.settled(ops.Stop)
}

func TestAStoppedQueueRunsItsCorrectedFile(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	feed := write(t, s.queueService(), salesRows(0, 3))
	s.do("activate", "books", feed)
	s.manager("--debug").Await("is under way").Stop()
	s.do("service", "stop", "books")
	write(t, feed, salesRows(5, 3))
	s.do("service", "start", "books")
	s.manager().Await("is taken for a correction")
	published(t, s.ended(2)[1], salesRows(5, 3))
	if queue := s.settled(ops.Start).Queue; len(queue) > 0 {
		t.Errorf("the queue still has %v", queue)
	}
}

func TestARestoredQueueRunsNoFileTwice(t *testing.T) {
	t.Parallel()
	s, restored, backup := newStore(t), newStore(t), filepath.Join(t.TempDir(), "store.zip")
	feed, idle := s.queueService(), s.manager("--debug")
	for day := range 3 {
		s.do("activate", "books", write(t, feed, salesRows(day*10, 3)))
	}
	idle.Await("is under way")
	s.do("backup", backup)
	idle.Stop()
	manager := s.manager()
	s.ended(3)
	manager.Stop()

	s.refuses("is not empty", "restore", backup)
	restored.refuses("not a whole backup", "restore", write(t, backup+".cut", read(t, backup)[:1000]))
	restored.do("restore", backup)
	must(t, os.RemoveAll(s.path))
	restored.do("activate", "books", write(t, feed, salesRows(50, 3)))
	restored.manager().Await("published before the store was restored")
	published(t, restored.ended(2)[1], salesRows(50, 3)) // The first is the run that was under way, which keeps its folder.
	if folders, _ := filepath.Glob(filepath.Join(filepath.Dir(feed), "out", "2*")); len(folders) != 4 {
		t.Errorf("four files have the results %v", folders)
	}
}

func TestPurgeInACopyOfAStoreSparesTheOriginal(t *testing.T) {
	t.Parallel()
	for _, elsewhere := range []bool{false, true} {
		t.Run(fmt.Sprint("files elsewhere ", elsewhere), func(t *testing.T) {
			s, copied := newStore(t), newStore(t)
			s.do("service", "define", "books", sales(t, 2), "--control", "START")
			manager := s.manager(map[bool][]string{true: {"--files", t.TempDir()}}[elsewhere]...)
			run := s.ended(1)[0]
			manager.Stop()
			must(t, os.CopyFS(copied.path, os.DirFS(s.path)))
			own := copied.ended(1)[0].Outs[0]
			copied.do("purge", string(run.Stamp))
			opstest.Run(t, "gvbmr95", "verify", run.Outs[0])
			if _, err := os.Stat(own); !elsewhere && (err == nil || !strings.HasPrefix(own, copied.path)) {
				t.Errorf("the copy's own outputs were %s, and have not gone", own)
			}
		})
	}
}

func TestACopyOfAStoreSparesTheOriginalsQueue(t *testing.T) {
	t.Parallel()
	s, copied, files := newStore(t), newStore(t), []string{"--files", t.TempDir()}
	s.manager(files...).Stop()
	feed := write(t, s.queueService(), salesRows(0, 3))
	s.do("activate", "books", feed)
	must(t, errors.Join(os.Remove(feed), os.CopyFS(copied.path, os.DirFS(s.path))))
	copied.do("service", "delete", "books")
	s.manager(files...)
	published(t, s.ended(1)[0], salesRows(0, 3))
}

func TestAWatchedFileThatStaysOpenIsAProblem(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells of a writer")
	}
	t.Parallel()
	s, landing := newStore(t), t.TempDir()
	writer, err := os.Create(filepath.Join(landing, "feed.csv"))
	must(t, err)
	defer writer.Close()
	s.queueService("--watch", filepath.Join(landing, "*.csv"), "--settle", "100ms")
	s.manager().Await("its writer still has it open")
	s.start("status").Expect(pipeline.ExitFailed, "")
}

func TestResultsAreOutdatedAsSoonAsTheirWatchedFileGrows(t *testing.T) {
	t.Parallel()
	s, landing := newStore(t), t.TempDir()
	s.queueService("--watch", filepath.Join(landing, "*.csv"), "--settle", "200ms")
	feed := write(t, filepath.Join(landing, "feed.csv"), salesRows(0, 3))
	manager := s.manager()
	out := s.ended(1)[0].Outs[0]
	writer, err := os.OpenFile(feed, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer writer.Close()
	_, err = writer.WriteString("3,1,")
	must(t, err)
	manager.Await("marked as outdated")
	if text := read(t, filepath.Join(out, "control-report.failed.txt")); !strings.Contains(text, "has grown") {
		t.Error(text)
	}
	opstest.Start(t, "gvbmr95", "run", sales(t, 2), "--dd", "sales="+filepath.Join(out, "copy.csv"), "--out", t.TempDir()).Expect(12, "a later run there failed")
}

func TestAMistakeInAServicesDefinitionsOutdatesItsOutputs(t *testing.T) {
	t.Parallel()
	s, pass, out := newStore(t), sales(t, 2), t.TempDir()
	s.do("service", "define", "books", pass, "--out", out, "--control", "START")
	s.manager()
	s.ended(1)
	s.settled(ops.Stop)
	write(t, pass, salesPass+"  bad: {source: nothing}\n")
	s.do("service", "start", "books")
	failedWith(t, s.ended(2)[1], "nothing")
	opstest.Start(t, "gvbmr95", "verify", out).Expect(0, "A later run failed")
}
