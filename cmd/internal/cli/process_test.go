//go:build unix

package cli

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	ossignal "os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
)

var kills = flag.Int("kills", 25, "how many runs TestKillsAtRandomMoments kills")

// editionPass writes many files, all of which differ with the edition, and has a sort that spills into a second stage.
const editionPass = `
params:
  edition: {type: number}
files:
  sales:
    paths: sales.txt
    format: lines
    fields:
      - {name: shop, type: zoned, length: 2}
      - {name: amount, type: zoned, length: 8}
views:
  sorted:
    source: sales
    columns: [{name: amount, sort: asc}, {name: issue, value: edition}]
  shop:
    source: sales
    columns: [{name: shop, value: shop + edition, sort: asc}, {name: amount, value: amount + edition, aggregate: sum}]
    output: {format: csv, split_by: shop}
  highest:
    source: sorted
    columns: [{name: amount, value: amount + edition, aggregate: max}]
  copy:
    source: sales
    columns: [{name: shop}, {name: edition, value: edition}]
`

type workspace struct {
	*testing.T
	dir string
}

func newWorkspace(t *testing.T) workspace {
	var sales strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&sales, "%02d%08d\n", i%40, i*7919%100_003)
	}
	s := workspace{t, t.TempDir()}
	storetest.Plant(t, s.dir, map[string]string{"pass.yaml": editionPass, "sales.txt": sales.String(), "run/temp/keep": ""})
	return s
}

func (s workspace) command(edition int, flags ...string) *exec.Cmd {
	command := exec.CommandContext(s.Context(), "gvbmr95", append([]string{"run", "pass.yaml", "--set", fmt.Sprint("edition=", edition),
		"--out", "run/out", "--temp", "run/temp", "--memory", "256KB", "--quiet"}, flags...)...)
	command.Dir, command.Stderr = s.dir, new(bytes.Buffer)
	return command
}

func (s workspace) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// files is all that runs have left, but for their reports.
func (s workspace) files() map[string]string {
	files := storetest.Tree(s, filepath.Join(s.dir, "run"))
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.Contains(name, "control-report.") })
	return files
}

func (s workspace) visible() map[string]string {
	files := s.files()
	maps.DeleteFunc(files, func(name, _ string) bool {
		return strings.Contains(name, ".onepass") && !strings.HasSuffix(name, "-sets") || strings.HasSuffix(name, ".spill")
	})
	return files
}

func (s workspace) has(name string) bool {
	_, err := os.Stat(filepath.Join(s.dir, "run", name))
	return err == nil
}

func TestKillsAtRandomMoments(t *testing.T) {
	s := newWorkspace(t)
	elsewhere := "--dd=copy=run/sent/copy.csv"
	var editions [2]map[string]string
	var took time.Duration
	for edition := range editions {
		started := time.Now()
		s.must(s.command(edition, elsewhere).Run())
		editions[edition], took = s.files(), time.Since(started)
	}
	random, current, outcomes := rand.New(rand.NewPCG(1, 2)), 1, map[string]int{}
	for killed := 0; killed < *kills; {
		command := s.command(1-current, elsewhere)
		s.must(command.Start())
		delay := time.Duration(random.Int64N(int64(took)))
		if random.IntN(3) == 0 {
			// Publishing is too brief to be hit often by chance.
			for deadline := time.Now().Add(4 * took); !s.has("out/.onepass/journal") && time.Now().Before(deadline); {
				time.Sleep(50 * time.Microsecond)
			}
			delay /= 20
		}
		time.Sleep(delay)
		s.must(command.Process.Kill())
		if command.Wait() == nil {
			current = 1 - current
			continue
		}
		if command.ProcessState.Exited() {
			t.Fatalf("the run failed by itself: %s", command.Stderr)
		}
		killed++

		journalled, seen := s.has("out/.onepass/journal"), s.visible()
		if s.has("out/control-report.json") && !maps.Equal(seen, editions[0]) && !maps.Equal(seen, editions[1]) {
			t.Fatalf("kill %d left a report over a mixture of outputs", killed)
		}
		report, err := pipeline.Verify(t.Context(), nil, filepath.Join(s.dir, "run", "out"))
		s.must(err)
		outcome := "before the commit"
		if renewed := report.Parameters["edition"] != fmt.Sprint(current); renewed {
			current = 1 - current
			outcome = map[bool]string{true: "while publishing", false: "after publishing"}[journalled]
		} else if journalled {
			t.Fatalf("kill %d left a journal that was not completed", killed)
		}
		outcomes[outcome]++
		if !maps.Equal(s.visible(), editions[current]) {
			t.Fatalf("kill %d, %s, left the wrong outputs", killed, outcome)
		}
	}
	s.must(s.command(0, elsewhere).Run())
	if !maps.Equal(s.files(), editions[0]) {
		t.Errorf("the next run did not clean up: %v", slices.Sorted(maps.Keys(s.files())))
	}
	t.Logf("%d kills: %v", *kills, outcomes)
}

// waiting starts a run that cannot end, because its input is a pipe that stays open.
func (s workspace) waiting(command *exec.Cmd) *exec.Cmd {
	stdin, err := command.StdinPipe()
	s.must(err)
	s.must(command.Start())
	// Only once the run is reading can more be written than a pipe holds.
	_, err = stdin.Write(bytes.Repeat([]byte("0100000001\n"), 100_000))
	s.must(err)
	return command
}

func (s workspace) ends(command *exec.Cmd, words string) {
	s.Helper()
	_ = command.Wait()
	if command.ProcessState.ExitCode() != pipeline.ExitFailed || !strings.Contains(fmt.Sprint(command.Stderr), words) {
		s.Fatalf("got %v and %q; want exit code 12 and %q", command.ProcessState, command.Stderr, words)
	}
}

func TestSignalsStopARunCleanly(t *testing.T) {
	s := newWorkspace(t)
	s.must(s.command(0).Run())
	good := s.files()
	for signal, words := range map[syscall.Signal]string{syscall.SIGINT: "stopped: interrupt", syscall.SIGTERM: "stopped: terminated", syscall.SIGHUP: "stopped: hangup"} {
		if ossignal.Ignored(signal) {
			continue // The tests run under nohup, and so would the command.
		}
		first, second := s.waiting(s.command(1, "--dd=sales=-")), s.command(1)
		s.must(second.Start())
		s.ends(second, "another run is using")
		s.must(first.Process.Signal(signal))
		s.ends(first, words)
		if !maps.Equal(s.files(), good) || !s.has("out/control-report.failed.json") {
			t.Errorf("%v left %v", signal, slices.Sorted(maps.Keys(s.files())))
		}
	}
}

func TestOneSignalStopsTheReadingOfDefinitions(t *testing.T) {
	for _, verb := range []string{"run", "check"} {
		s := newWorkspace(t)
		fifo := filepath.Join(s.dir, "slow.yaml")
		s.must(syscall.Mkfifo(fifo, 0o600))
		command := s.command(0, "slow.yaml")
		command.Args[1] = verb
		s.must(command.Start())
		writer, err := os.OpenFile(fifo, os.O_WRONLY, 0) // This waits until the command reads.
		s.must(err)
		s.must(command.Process.Signal(syscall.SIGTERM))
		s.ends(command, "stopped: terminated")
		s.must(writer.Close())
	}
}

func TestClosedStandardStreams(t *testing.T) {
	s := newWorkspace(t)
	shell := func(line string) *exec.Cmd {
		command := exec.CommandContext(t.Context(), "sh", "-c", "exec gvbmr95 run pass.yaml --set edition=1 "+line)
		command.Dir, command.Stderr = s.dir, new(bytes.Buffer)
		s.must(command.Start())
		return command
	}
	s.ends(shell("--dd sales=- <&-"), "standard input is closed")
	s.ends(shell("--dd copy=- >&-"), "writing standard output: it is closed")
	s.must(shell("--dd copy=- >/dev/null").Wait())
	s.must(shell("<&- >&-").Wait())
}

func TestUsersShareAFolder(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can run as other users")
	}
	const team, ann, ben = 5000, 5001, 5002
	s := newWorkspace(t)
	program, out := filepath.Join(s.dir, "gvbmr95"), filepath.Join(s.dir, "run", "out")
	installed, err := exec.LookPath("gvbmr95")
	s.must(err)
	content, err := os.ReadFile(installed)
	s.must(errors.Join(err, os.WriteFile(program, content, 0o755), os.Chmod(filepath.Dir(s.dir), 0o755), os.Chmod(s.dir, 0o755),
		os.Mkdir(out, 0o700), os.Chown(out, 0, team), os.Chmod(out, 0o770), os.Chmod(filepath.Join(s.dir, "run", "temp"), 0o777)))
	as := func(user uint32, flags ...string) *exec.Cmd {
		command := s.command(1, flags...)
		command.Path = program
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user, Groups: []uint32{team}}}
		return command
	}
	if err := as(ann).Run(); errors.Is(err, fs.ErrPermission) {
		t.Skip("other users cannot reach the temporary folder")
	} else {
		s.must(err)
	}
	forTeam, forStrangers := filepath.Join(out, "copy.csv"), filepath.Join(out, "sorted.csv")
	s.must(errors.Join(os.Chown(forTeam, ann, team), os.Chmod(forTeam, 0o640), os.Chown(forStrangers, ann, 6000), os.Chmod(forStrangers, 0o640)))

	killed, second := s.waiting(as(ann, "--dd=sales=-")), as(ben)
	s.must(second.Start())
	s.ends(second, "another run is using")
	s.must(killed.Process.Kill())
	_ = killed.Wait()
	if after := as(ben); after.Run() != nil {
		t.Fatalf("after another user's killed run: %s", after.Stderr)
	}
	// Ben cannot give a file to strangers, and his own group must not gain their right to read it.
	for path, want := range map[string][2]uint32{forTeam: {team, 0o640}, forStrangers: {ben, 0o600}} {
		info, err := os.Stat(path)
		s.must(err)
		if got := [2]uint32{info.Sys().(*syscall.Stat_t).Gid, uint32(info.Mode().Perm())}; got != want {
			t.Errorf("%s has group %d and mode %o", path, got[0], got[1])
		}
	}
}

func TestAClosedPipe(t *testing.T) {
	s := newWorkspace(t)
	reader, writer, err := os.Pipe()
	s.must(err)
	s.must(reader.Close())
	run := s.command(0, "--dd=copy=-")
	run.Stdout = writer
	s.must(run.Start())
	s.ends(run, "writing standard output: broken pipe")
	if left := s.files(); len(left) != 1 {
		t.Error(slices.Sorted(maps.Keys(left)))
	}

	// The reader of a listing is free to stop early.
	dump := exec.CommandContext(t.Context(), "gvbmr95", "dump", "sales.txt", "pass.yaml", "--set", "edition=1")
	dump.Dir, dump.Stdout = s.dir, writer
	s.must(dump.Run())
	s.must(writer.Close())
}

func TestOutputsToDevicesAndNamedPipes(t *testing.T) {
	s := newWorkspace(t)
	fifo := filepath.Join(s.dir, "fifo")
	s.must(syscall.Mkfifo(fifo, 0o600))
	run := s.command(0, "--dd=copy="+fifo, "--dd=sorted="+os.DevNull)
	s.must(run.Start())
	content, err := os.ReadFile(fifo)
	s.must(err)
	s.must(run.Wait())
	if lines := bytes.Count(content, []byte("\n")); lines != 20_001 {
		t.Errorf("the pipe carried %d lines", lines)
	}
}
