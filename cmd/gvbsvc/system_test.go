//go:build system && unix

package main

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/onepass/onepass/internal/tests/opstest"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/bucket"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/ops/stamp"
	"github.com/onepass/onepass/pipeline"
)

// longRows make tasks last long enough to be caught.
const longRows = 2_000_000

var (
	processLine = regexp.MustCompile(`started as session \d+, process (\d+)`)
	lastBegun   = regexp.MustCompile(`(run \S+, pass 1: (?:stage \d: )?(?:extract|format)[ \d/]*): began.*\n$`)
)

// caught is an agent that is paused in mid-task.
type caught struct {
	process   int
	log, task string
}

func (s store) logs() []string {
	paths, _ := filepath.Glob(filepath.Join(s.path, "logs", "*-*-*-*.log"))
	return paths
}

// catch pauses an agent of the store that has begun a task, and not committed it.
func (s store) catch() caught { return s.catchIn("") }

// catchIn is catch for a task whose name has some words.
func (s store) catchIn(words string) (c caught) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		for _, c.log = range s.logs() {
			text := read(s.t, c.log)
			begun := lastBegun.FindStringSubmatch(text)
			if begun == nil || !strings.Contains(begun[1], words) {
				continue
			}
			c.task = begun[1]
			c.process, _ = strconv.Atoi(processLine.FindStringSubmatch(text)[1])
			c.signal(syscall.SIGSTOP)
			if read(s.t, c.log) == text {
				s.t.Cleanup(func() { c.signal(syscall.SIGCONT) })
				return c
			}
			c.signal(syscall.SIGCONT)
		}
	}
	s.t.Fatal("no agent was seen in mid-task")
	return c
}

func (c caught) signal(signal syscall.Signal) { _ = syscall.Kill(c.process, signal) }

// takenUp waits until another agent has begun the task. How long that took depends on the machine, so it is only logged.
func (c caught) takenUp(t *testing.T, lost time.Time, stores ...store) {
	t.Helper()
	opstest.Eventually(t, "another agent to begin "+c.task, func() bool {
		return slices.ContainsFunc(stores, func(s store) bool {
			return slices.ContainsFunc(s.logs(), func(log string) bool { return log != c.log && strings.Contains(read(t, log), c.task+": began") })
		})
	})
	t.Logf("the task was taken up after %.1f s", time.Since(lost).Seconds())
}

func (c caught) showsDead(s store) {
	s.t.Helper()
	opstest.Eventually(s.t, "the agent to show as DEAD", func() bool {
		return slices.ContainsFunc(s.agents(), func(a ops.AgentStatus) bool { return a.Process == c.process && a.State == ops.Dead })
	})
}

func TestFailures(t *testing.T) {
	pass := sales(t, longRows)
	want := plainRun(t, 0, pass)
	begin := func(t *testing.T) (s store, manager, run *opstest.Process, out string) {
		t.Parallel()
		s, out = newStore(t), t.TempDir()
		return s, s.manager(), s.start("run", pass, fixedDate, "--out", out), out
	}

	t.Run("an agent is killed", func(t *testing.T) {
		s, _, run, out := begin(t)
		agent := s.catch()
		agent.signal(syscall.SIGKILL)
		agent.takenUp(t, time.Now(), s)
		agent.showsDead(s)
		run.Expect(0, "In balance")
		sameRun(t, out, want)
	})

	t.Run("an agent is killed in a later stage", func(t *testing.T) {
		t.Parallel()
		s, pass, out := newStore(t), staged(t, longRows), t.TempDir()
		s.manager()
		run := s.start("run", pass, fixedDate, "--out", out)
		agent := s.catchIn("stage 3: extract")
		agent.signal(syscall.SIGKILL)
		agent.takenUp(t, time.Now(), s)
		run.Expect(0, "In balance")
		sameRun(t, out, plainRun(t, 0, pass))
	})

	t.Run("the manager is killed", func(t *testing.T) {
		s, manager, run, out := begin(t)
		agent := s.catch()
		manager.Kill()
		agent.signal(syscall.SIGKILL)
		lost := time.Now()
		s.manager()
		agent.takenUp(t, lost, s)
		agent.showsDead(s)
		run.Expect(0, "In balance")
		sameRun(t, out, want)
		s.ended(1)
	})

	t.Run("an agent is paused past its lease", func(t *testing.T) {
		s, _, run, out := begin(t)
		agent := s.catch()
		agent.takenUp(t, time.Now(), s)
		agent.showsDead(s)
		run.Expect(0, "In balance")
		sameRun(t, out, want)

		// What it does on waking must not touch a later run's outputs.
		later := sales(t, 10)
		s.do("run", later, fixedDate, "--out", out)
		agent.signal(syscall.SIGCONT)
		opstest.Eventually(t, "the agent to end", func() bool { return syscall.Kill(agent.process, 0) != nil })
		sameRun(t, out, plainRun(t, 0, later))
		if left, _ := filepath.Glob(filepath.Join(s.path, "files", "*", "work")); left != nil {
			t.Errorf("work files are left in %v", left)
		}
	})

	t.Run("the command is interrupted", func(t *testing.T) {
		s, _, run, out := begin(t)
		agent := s.catch()
		run.Stop()
		run.Expect(pipeline.ExitFailed, "the run was stopped")
		agent.signal(syscall.SIGCONT)
		opstest.Eventually(t, "the agent to stop", func() bool { return strings.Contains(read(t, agent.log), "stopped:") })
		if s.ended(1)[0].Outcome != "failed" || len(outputs(t, out)) > 0 {
			t.Error("the run went on")
		}
	})

	t.Run("STOP lets the task finish", func(t *testing.T) {
		t.Parallel()
		s, out := newStore(t), t.TempDir()
		s.do("service", "define", "books", pass, fixedDate, "--out", out, "--agents", "2", "--control", "START")
		s.manager()
		agent := s.catch()
		s.do("service", "stop", "books")
		agent.signal(syscall.SIGCONT)
		opstest.Eventually(t, "the agent to stop", func() bool { return strings.Contains(read(t, agent.log), "stopped:") })
		if run := list[runRow](s, "runs")[0]; run.Outcome != "stopped" || !strings.Contains(read(t, agent.log), agent.task+": done") {
			t.Fatalf("the run is %+v, and the log\n%s", run, read(t, agent.log))
		}
		s.do("service", "start", "books")
		s.ended(1)
		sameRun(t, out, want)
	})

	t.Run("a cluster loses its leader", func(t *testing.T) {
		t.Parallel()
		stores, managers := cluster(t)
		leader := leaderOf(t, stores["a"], "tasks")
		lost := stores[leader]
		delete(stores, leader)
		survivors := slices.Collect(maps.Values(stores))
		s, out := survivors[0], t.TempDir()
		// The run is shared among the agents that are up when it is planned.
		s.do("service", "define", "idle", pass, "--input", "sales", "--control", "START", "--agents", "1")
		s.awaitAgents(3)
		run := s.start("run", pass, fixedDate, "--out", out, "--agents", "1")
		agent := lost.catch()
		managers[leader].Kill()
		agent.signal(syscall.SIGKILL)
		agent.takenUp(t, time.Now(), survivors...)
		agent.showsDead(s)
		run.Expect(0, "In balance")
		sameRun(t, out, want)
		for name := range stores {
			if log := s.do("log", name+"-1"); !strings.Contains(log, "started as session") {
				t.Errorf("the log of %s is %q", name, log)
			}
		}
		backup, restored := filepath.Join(t.TempDir(), "cluster.zip"), newStore(t)
		s.do("backup", backup)
		restored.do("restore", backup)
		restored.ended(1)
		if a, b := s.do("stamp"), survivors[1].do("stamp"); a >= b {
			t.Errorf("one server drew %s, and then another %s", a, b)
		}
	})
}

func TestEveryStageIsSharedOut(t *testing.T) {
	t.Parallel()
	s, pass, out := newStore(t), staged(t, 140_000), t.TempDir()
	s.do("run", pass, fixedDate, "--agents", "3", "--out", out)
	sameRun(t, out, plainRun(t, 0, pass))
	for stage := 1; stage <= 3; stage++ {
		for share := 1; share <= 3; share++ {
			s.logged(fmt.Sprintf("stage %d: extract %d/3: done", stage, share), 1)
		}
	}
}

// cluster starts three servers, with TLS between them.
func cluster(t *testing.T) (map[string]store, map[string]*opstest.Process) {
	stores, managers, files := map[string]store{}, map[string]*opstest.Process{}, t.TempDir()
	secure := opstest.TLSFlags(opstest.Certificate(t))
	peers := []string{opstest.FreeAddress(t), opstest.FreeAddress(t), opstest.FreeAddress(t)}
	for i, name := range []string{"a", "b", "c"} {
		s := store{t, t.TempDir()}
		if i == 0 {
			s.do("stamp")
		} else {
			write(t, filepath.Join(s.path, "credential"), read(t, filepath.Join(stores["a"].path, "credential")))
		}
		manager := []string{"manager", "--name", name, "--files", files, "--cluster", peers[i], "--peer", strings.Join(peers, ",")}
		stores[name] = s
		managers[name] = s.start(append(manager, secure...)...)
	}
	for _, manager := range managers {
		manager.Await("is ready")
	}
	return stores, managers
}

func leaderOf(t *testing.T, s store, name string) string {
	connection, err := site.Connect(t.Context(), site.Access{Store: s.path})
	must(t, err)
	defer connection.Close()
	stream, err := connection.Stream(t.Context(), jetstream.StreamConfig{Name: name})
	must(t, err)
	return stream.CachedInfo().Cluster.Leader
}

func TestABackupWaitsForAnElection(t *testing.T) {
	t.Parallel()
	stores, managers := cluster(t)
	leader := leaderOf(t, stores["a"], "KV_counters")
	managers[leader].Kill()
	delete(stores, leader)
	backup := filepath.Join(t.TempDir(), "cluster.zip")
	slices.Collect(maps.Values(stores))[0].do("backup", backup)
	newStore(t).do("restore", backup)
}

func TestACommandLearnsOfItsRunsEndWithoutAServer(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	idle := s.manager("--debug")
	run := s.start("run", sales(t, 10), "--out", t.TempDir())
	idle.Await("is under way")
	must(t, run.Process.Signal(syscall.SIGSTOP))
	idle.Kill()
	manager := s.manager()
	opstest.Eventually(t, "the manifest", func() bool {
		found, _ := filepath.Glob(filepath.Join(s.path, "files", "*", "manifest.json"))
		return found != nil
	})
	manager.Stop()
	must(t, run.Process.Signal(syscall.SIGCONT))
	run.Expect(0, "In balance")
}

func TestAProfileChangesWithTheTimeOfDay(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.manager()
	shift := func(agents int, after time.Duration) string {
		return fmt.Sprintf("%d@%s", agents, time.Now().Add(after).Format(time.TimeOnly))
	}
	pass := sales(t, 2)
	define := func(profile string) {
		s.do("service", "define", "books", pass, "--input", "sales", "--control", "START", "--replace", "--agents", profile)
	}
	define(shift(1, -time.Hour) + "," + shift(3, time.Hour))
	s.awaitAgents(1)
	define(shift(1, -time.Hour) + "," + shift(3, 4*time.Second))
	s.awaitAgents(3)
	define(shift(3, -time.Hour) + "," + shift(2, 4*time.Second))
	s.awaitAgents(2)
}

func (s store) awaitAgents(want int) {
	s.t.Helper()
	opstest.Eventually(s.t, fmt.Sprint(want, " agents"), func() bool {
		return len(slices.DeleteFunc(s.agents(), func(a ops.AgentStatus) bool { return a.State != ops.Running })) == want
	})
}

func TestRunsThatStartTogetherOnANewStoreAllEnd(t *testing.T) {
	t.Parallel()
	s, pass := newStore(t), sales(t, 10)
	var runs []*opstest.Process
	for range 4 {
		runs = append(runs, s.start("run", pass, "--out", t.TempDir()))
	}
	for _, run := range runs {
		run.Expect(0, "In balance")
	}
}

func TestAnActivationQueueOutlivesItsManager(t *testing.T) {
	t.Parallel()
	s, dir := newStore(t), t.TempDir()
	var files []string
	for i := range 12 {
		files = append(files, write(t, filepath.Join(dir, fmt.Sprint(i, ".csv")), salesRows(i*1000, 1000)))
	}
	s.do("service", "define", "books", sales(t, 2), "--input", "sales", "--control", "START", "--agents", "2")
	s.do(append([]string{"activate", "books"}, files[:8]...)...)
	for _, left := range []int{7, 4} {
		manager := s.manager()
		opstest.Eventually(t, "the queue to shorten", func() bool { return len(s.service().Queue) <= left })
		manager.Kill()
	}
	s.do(append([]string{"activate", "books"}, files[8:]...)...)
	s.manager()
	opstest.Eventually(t, "the queue to empty", func() bool { return len(s.service().Queue) == 0 })
	for i, run := range s.ended(len(files)) {
		if run.Activated != files[i] || read(t, filepath.Join(run.Outs[0], "copy.csv")) != read(t, files[i]) {
			t.Errorf("run %d is %+v", i, run)
		}
	}
	s.settled(ops.Start)
}

func TestFiftyThousandStamps(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	var last stamp.Stamp
	draw := func(flags ...string) {
		var jobs []*opstest.Process
		for range 5 {
			jobs = append(jobs, s.start(append([]string{"stamp", "-n", "10000"}, flags...)...))
		}
		var all []stamp.Stamp
		for _, job := range jobs {
			lines := strings.Fields(job.Expect(0, "").Printed())
			if !slices.IsSorted(lines) {
				t.Fatal("one process's stamps do not ascend")
			}
			for _, line := range lines {
				all = append(all, stamp.Stamp(line))
			}
		}
		slices.Sort(all)
		if err := stamp.Verify(all); err != nil || len(all) != 50_000 || all[0] <= last {
			t.Fatalf("got %d stamps from %s, after %s: %v", len(all), all[0], last, err)
		}
		last = all[len(all)-1]
	}
	draw()
	// To a process, a last stamp in the future is a clock that has been set back.
	last = stamp.Stamp(time.Now().UTC().Add(time.Hour).Format("2006-01-02-15.04.05.000") + "998")
	write(t, filepath.Join(s.path, "stamp"), string(last))
	draw()

	killed := s.start("stamp", "-n", "100000000")
	opstest.Eventually(t, "stamps", func() bool { return killed.Printed() != "" })
	killed.Kill()
	last = stamp.Stamp(slices.Max(strings.Fields(killed.Printed())))
	address := opstest.FreeAddress(t)
	manager := s.manager("--listen", address)
	draw("--server", "nats://"+address)
	manager.Kill()
	if next := stamp.Stamp(s.do("stamp")); next <= last {
		t.Errorf("the store drew %s, after its server had drawn %s", next, last)
	}
	if said := s.do("stamp", "--verify"); !strings.HasPrefix(said, "50,000 stamps") {
		t.Errorf("--verify said %q", said)
	}
}

// inS3 returns a new URL for a test to write under.
func inS3(t *testing.T) (root string, storage *bucket.Storage) {
	root = os.Getenv("ONEPASS_TEST_S3")
	if root == "" {
		t.Skip("ONEPASS_TEST_S3 names no bucket; .ci/s3 starts one")
	}
	t.Parallel()
	storage = bucket.New()
	t.Cleanup(storage.Close)
	return root + "/" + rand.Text(), storage
}

func TestRunsTakeTurnsAtAFolderInS3(t *testing.T) {
	out, storage := inS3(t)
	other, err := storage.OpenFolder(t.Context(), out)
	must(t, err)
	var runs []*opstest.Process
	for _, rows := range []int{1000, 2000} {
		s := newStore(t)
		runs = append(runs, s.start("run", sales(t, rows), "--agents", "1", "--out", out))
		opstest.Eventually(t, "the run to wait", func() bool {
			return slices.ContainsFunc(s.logs(), func(log string) bool { return strings.Contains(read(t, log), "waiting for "+out) })
		})
	}
	other.Close()
	runs[1].Expect(0, "In balance")
	// The older run publishes only if its turn comes first.
	opstest.Eventually(t, "the older run", runs[0].Ended)
	if said := runs[0].Messages(); !strings.Contains(said, "In balance") && !strings.Contains(said, "results of a later run") {
		t.Errorf("the older run said %q", said)
	}
	_, err = pipeline.Verify(t.Context(), storage, out)
	must(t, err)
}

func TestEverythingInS3(t *testing.T) {
	root, storage := inS3(t)
	pass, s := sales(t, 200_000), newStore(t)
	upload := func() string {
		for name, content := range outputs(t, filepath.Dir(pass)) {
			must(t, storage.WriteFile(t.Context(), root+"/in/"+name, []byte(content)))
		}
		return plainRun(t, 0, pass)
	}
	remote := write(t, filepath.Join(t.TempDir(), "pass.yaml"), strings.ReplaceAll(salesPass, "paths: ", "paths: "+root+"/in/"))
	run := func(code int, message string) {
		s.start("run", remote, fixedDate, "--agents", "3", "--files", root+"/files", "--out", root+"/out").Expect(code, message)
	}
	run(pipeline.ExitFailed, "no file matches")
	want := upload()
	run(0, root+"/out/copy.csv")
	sameCounts(t, storage, root+"/out", want)
	if _, err := os.Stat(filepath.Join(s.path, "files")); err == nil {
		t.Error("the store has files of the run")
	}

	// A split_by file that the next run does not write goes, as do the work files.
	write(t, filepath.Join(filepath.Dir(pass), "shops.csv"), "id,region\n1,East\n2,East\n3,East\n")
	want = upload()
	run(0, "In balance")
	sameCounts(t, storage, root+"/out", want)
	for pattern, count := range map[string]int{"/out/by_shop-*": 1, "/out/*.failed.*": 0, "/files/*/work/*/*": 0, "/files/*/manifest.json": 3} {
		if found, err := storage.Glob(t.Context(), root+pattern); err != nil || len(found) != count {
			t.Errorf("%s matches %v (%v), want %d", pattern, found, err, count)
		}
	}
}

func TestAQueueOutlastsAnOutageOfS3(t *testing.T) {
	root, storage := inS3(t)
	endpoint, err := url.Parse(os.Getenv("AWS_ENDPOINT_URL"))
	must(t, err)
	var mended atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "" && !mended.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			httputil.NewSingleHostReverseProxy(endpoint).ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	s := newStore(t)
	must(t, storage.WriteFile(t.Context(), root+"/shops.csv", []byte("id,region\n1,East\n2,West\n3,East\n")))
	must(t, storage.WriteFile(t.Context(), root+"/feed.csv", []byte(salesRows(0, 3))))
	s.queueService("--dd", "shops="+root+"/shops.csv")
	s.do("activate", "books", root+"/feed.csv")
	manager := opstest.Command(t, "gvbsvc", "manager", "--store", s.path)
	manager.Env = append(os.Environ(), "AWS_ENDPOINT_URL="+proxy.URL, "AWS_MAX_ATTEMPTS=2")
	manager.Begin()
	s.logged("it is tried again in", 1)
	mended.Store(true)
	published(t, s.ended(1)[0], salesRows(0, 3))
}
