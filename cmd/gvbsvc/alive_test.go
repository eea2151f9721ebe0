//go:build system && linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"golang.org/x/sys/unix"

	"github.com/onepass/onepass/internal/tests/opstest"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/pipeline"
)

// limitFiles makes a process's writes fail past that size of file, as a full disk would.
func limitFiles(t *testing.T, process int, size uint64) {
	must(t, unix.Prlimit(process, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
}

func TestAManagerRecoversFromAFullDisk(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.do("service", "define", "books", sales(t, 2))
	manager := s.manager()
	limitFiles(t, manager.Process.Pid, 0)
	start := s.start("service", "start", "books")
	manager.Await("all work stops until")
	limitFiles(t, manager.Process.Pid, unix.RLIM_INFINITY)
	opstest.Eventually(t, "the manager's return", func() bool { return start.Ended() && strings.Count(manager.Messages(), "is ready") == 2 })
	s.do("service", "start", "books")
	opstest.Eventually(t, "a published run", func() bool { return s.details("books").LastPublished != nil })
}

func TestARunTakesOverFromTheKilledCommandThatItJoined(t *testing.T) {
	t.Parallel()
	s, pass, held, out := newStore(t), sales(t, 10), t.TempDir(), t.TempDir()
	defer hold(t, held)()
	release := hold(t, out)
	first := s.start("run", pass, "--out", held)
	s.logged("waiting for "+held, 1)
	second := s.start("run", pass, fixedDate, "--out", out)
	s.logged("waiting for "+out, 1)
	first.Kill()
	release()
	second.Expect(0, "In balance")
	sameRun(t, out, plainRun(t, 0, pass))
}

func TestOrderlyStopsAreNotDeaths(t *testing.T) {
	t.Parallel()
	s, out := newStore(t), t.TempDir()
	release := hold(t, out)
	s.do("service", "define", "books", sales(t, 2), "--out", out, "--control", "START")
	for stops := range 12 {
		manager := s.manager()
		s.logged("waiting for "+out, stops+1)
		manager.Stop()
	}
	release()
	s.manager()
	if run := s.ended(1)[0]; run.Outcome != "published" {
		t.Errorf("the run is %+v", run)
	}
}

// working waits for an agent that is at a step of a run.
func (s store) working(step string) (agent ops.AgentStatus) {
	opstest.Eventually(s.t, "an agent to "+step, func() bool {
		return slices.ContainsFunc(s.agents(), func(a ops.AgentStatus) bool {
			agent = a
			return a.State == ops.Running && strings.Contains(a.Task, step)
		})
	})
	return agent
}

func TestAnAgentThatHangsWhilePublishingIsKilled(t *testing.T) {
	t.Parallel()
	s, out := newStore(t), t.TempDir()
	// The agent reads the folder's report once it holds the folder, and waits there for the pipe's writer.
	report := filepath.Join(out, "control-report.json")
	must(t, syscall.Mkfifo(report, 0o600))
	s.do("service", "define", "books", sales(t, 2), "--out", out, "--control", "START")
	manager := s.manager()
	agent := s.working("publish")
	must(t, syscall.Kill(agent.Process, syscall.SIGSTOP))
	must(t, syscall.Unlink(report))
	manager.Await("an agent hangs, and is killed")
	if run := s.ended(1)[0]; run.Outcome != "published" {
		t.Errorf("the run is %+v", run)
	}
}

func TestAnAgentThatCannotDropItsTaskEnds(t *testing.T) {
	t.Parallel()
	s, pass := newStore(t), sales(t, 2)
	s.do("service", "define", "books", pass, "--control", "START")
	// Reading the pass file now waits for ever, as on a disk that has hung.
	must(t, errors.Join(syscall.Unlink(pass), syscall.Mkfifo(pass, 0o600)))
	s.manager()
	s.working("plan")
	s.do("service", "cancel", "books")
	s.logged("hangs, so the agent ends", 1)
}

func TestAClusterOfTwoIsRefused(t *testing.T) {
	t.Parallel()
	own, other := opstest.FreeAddress(t), opstest.FreeAddress(t)
	for _, peers := range []string{other, own + "," + other} {
		newStore(t).refuses("a cluster needs three servers", "manager", "--files", t.TempDir(), "--cluster", own, "--peer", peers)
	}
}

func TestAServerOfOnesOwnIsChecked(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.do("stamp")
	key := strings.Fields(strings.Split(read(t, filepath.Join(s.path, "credential")), "public key is")[1])[0]
	own := func(payload, sync string) []string {
		options := &server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, HTTPHost: "127.0.0.1", HTTPPort: server.RANDOM_PORT, NoSigs: true}
		must(t, options.ProcessConfigString(fmt.Sprintf("max_payload: %s\njetstream {store_dir: %q, sync_interval: %q}\nauthorization {users: [{nkey: %s}]}", payload, t.TempDir(), sync, key)))
		nats, err := server.NewServer(options)
		must(t, err)
		nats.Start()
		t.Cleanup(nats.Shutdown)
		opstest.Eventually(t, "the server", func() bool { return nats.ReadyForConnections(time.Second) })
		return []string{"--files", t.TempDir(), "--server", nats.ClientURL(), "--server-monitor", "http://" + nats.MonitorAddr().String()}
	}
	s.refuses("max_payload: 8MB", append([]string{"manager"}, own("1MB", "always")...)...)
	lazy := own("8MB", "2m")
	s.refuses("sync_interval: always", append([]string{"manager"}, lazy...)...)
	s.refuses("cannot see whether", append([]string{"manager"}, lazy[:4]...)...)
	sound := own("8MB", "always")
	s.refuses("another server", slices.Concat([]string{"manager"}, lazy[:4], sound[4:])...)
	s.manager(slices.Concat(sound[:5], []string{"none"})...).Stop()
	s.manager(own("8MB", "always")...)
}

func TestAPassingFaultIsRetriedAndBadDataIsNot(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	feed := s.queueService()
	s.manager()
	// An agent that can open no more files stands for any fault that passes.
	agent := s.working("")
	var usual unix.Rlimit
	must(t, unix.Prlimit(agent.Process, unix.RLIMIT_NOFILE, nil, &usual))
	must(t, unix.Prlimit(agent.Process, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: usual.Max}, nil))
	s.do("activate", "books", write(t, feed, salesRows(0, 3)))
	s.logged("it is tried again in", 1)
	must(t, unix.Prlimit(agent.Process, unix.RLIMIT_NOFILE, &usual, nil))
	published(t, s.ended(1)[0], salesRows(0, 3))

	retries := strings.Count(read(t, s.logs()[0]), "tried again")
	s.do("activate", "books", write(t, feed, "id,shop,amount\n1,1,much\n"))
	failedWith(t, s.ended(2)[1], "much")
	if strings.Count(read(t, s.logs()[0]), "tried again") != retries {
		t.Error("bad data was tried again")
	}
	s.start("status").Expect(pipeline.ExitFailed, "")
}

func TestTheFirstSignalStopsARunThatIsReadingItsDefinitions(t *testing.T) {
	t.Parallel()
	pass := filepath.Join(t.TempDir(), "pass.yaml")
	must(t, unix.Mkfifo(pass, 0o600))
	run := newStore(t).start("run", pass, "--out", t.TempDir())
	var writer *os.File
	opstest.Eventually(t, "the pass file to be opened", func() bool {
		writer, _ = os.OpenFile(pass, os.O_WRONLY|unix.O_NONBLOCK, 0)
		return writer != nil
	})
	defer writer.Close()
	must(t, run.Process.Signal(unix.SIGTERM))
	run.Expect(12, "the run was stopped")
}

func TestTheCopyOfAKilledActivationIsDeleted(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	feed, manager := s.queueService(), s.manager("--debug")
	s.do("activate", "books", write(t, feed, salesRows(0, 3)))
	endless := write(t, feed+".endless", "")
	must(t, os.Truncate(endless, 1<<36))
	copies := func() []string {
		paths, _ := filepath.Glob(filepath.Join(s.path, "files", "activated", "*", "*"))
		return paths
	}
	killed := s.start("activate", "books", endless)
	opstest.Eventually(t, "the copy to begin", func() bool { return len(copies()) == 2 })
	killed.Kill()
	manager.Await("its copy is deleted")
	if left := copies(); len(left) != 1 || filepath.Base(left[0]) != "feed.csv" {
		t.Errorf("the copies are %v", left)
	}
}
