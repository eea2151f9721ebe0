package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/opstest"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/pipeline"
)

func sharedRun(t *testing.T, code int, args ...string) (out string, process *opstest.Process) {
	t.Helper()
	out = t.TempDir()
	return out, opstest.Start(t, "gvbsvc", append([]string{"run", fixedDate, "--out", out}, args...)...).Expect(code, "")
}

func TestAgentsGiveTheBytesOfOneProcess(t *testing.T) {
	passes, _ := filepath.Glob("../../testdata/*/pass.yaml")
	passes = slices.DeleteFunc(passes, func(pass string) bool { return strings.Contains(pass, "exits") }) // It needs programs.
	for _, pass := range append(passes, sales(t, 140_000)) {
		t.Run(filepath.Base(filepath.Dir(pass)), func(t *testing.T) {
			t.Parallel()
			code := pipeline.ExitDone
			if filepath.Base(filepath.Dir(pass)) == "close" {
				code = pipeline.ExitWarnings // It lists exceptions.
			}
			want := plainRun(t, code, pass)
			for _, agents := range []string{"1", "2", "5"} {
				got, _ := sharedRun(t, code, pass, "--agents", agents)
				sameRun(t, got, want)
			}
		})
	}
}

func TestAnExportIsSharedOut(t *testing.T) {
	t.Parallel()
	const dir = "../../testdata/workbench/"
	args := []string{dir + "sales.xml", "--dd", "SALES=" + dir + "sales.dat,recfm=VB", "--dd", "PRICES=" + dir + "prices.dat,recfm=VB"}
	got, _ := sharedRun(t, 0, append(args, "--agents", "3")...)
	sameRun(t, got, plainRun(t, 0, args...))
}

func TestPassesThatCannotBeSharedOut(t *testing.T) {
	t.Parallel()
	pass := sales(t, 1000)
	dir := filepath.Dir(pass)
	t.Run("unmatched", func(t *testing.T) {
		idle := write(t, filepath.Join(dir, "idle.yaml"), salesPass+"  idle:\n    source: {unmatched: place}\n    columns: all\n")
		got, _ := sharedRun(t, 0, idle)
		sameRun(t, got, plainRun(t, 0, idle))
	})
	t.Run("standard input and output", func(t *testing.T) {
		run := opstest.Command(t, "gvbsvc", "run", pass, "--dd", "sales=-", "--dd", "copy=-", "--out", t.TempDir())
		run.Stdin = strings.NewReader(salesRows(0, 10))
		if got := run.Begin().Expect(0, "In balance").Printed(); got != salesRows(0, 10) {
			t.Errorf("printed %q", got)
		}
	})
	t.Run("rejects", func(t *testing.T) {
		args := []string{pass, "--max-rejects", "2", "--dd", "sales=" + write(t, filepath.Join(dir, "bad.csv"), salesRows(0, 5)+"6,1,six\n"+salesRows(7, 500)[15:]+"9,1,nine\n")}
		got, _ := sharedRun(t, pipeline.ExitWarnings, args...)
		sameRun(t, got, plainRun(t, pipeline.ExitWarnings, args...))
	})
}

func TestOutputsGoWhereTheyAreBound(t *testing.T) {
	t.Parallel()
	pass := sales(t, 1000)
	elsewhere := filepath.Join(t.TempDir(), "top.csv")
	out, _ := sharedRun(t, 0, pass, "--dd", "ranked="+elsewhere, "--dd", "copy=DUMMY")
	if files := outputs(t, out); files["copy.csv"] != "" || read(t, elsewhere) != read(t, filepath.Join(plainRun(t, 0, pass), "ranked.csv")) {
		t.Error("the bindings were not followed")
	}
	shops := filepath.Join(filepath.Dir(pass), "shops.csv")
	if _, run := sharedRun(t, pipeline.ExitRefused, pass, "--dd", "ranked="+shops); !strings.Contains(run.Messages(), "reads it") {
		t.Error("an output may replace an input")
	}
}

func TestBadDataFailsOnceAndLeavesTheLastRun(t *testing.T) {
	t.Parallel()
	s, pass, out := newStore(t), sales(t, 1000), t.TempDir()
	s.do("run", pass, fixedDate, "--out", out)
	want := plainRun(t, 0, pass)
	write(t, filepath.Join(filepath.Dir(pass), "sales-2.csv"), salesRows(0, 900)+"900,1,much\n")
	plain := opstest.Start(t, "gvbmr95", "run", pass, "--out", t.TempDir()).Expect(pipeline.ExitFailed, "record 901")
	message, _, _ := strings.Cut(strings.TrimPrefix(plain.Messages(), "gvbmr95: "), "\n")
	s.start("run", pass, "--out", out).Expect(pipeline.ExitFailed, message)
	sameRun(t, out, want)

	runs := s.ended(2)
	if runs[0].Outcome != "published" || runs[1].Outcome != "failed" || runs[1].Message != message {
		t.Errorf("the runs are %+v", runs)
	}
	manifest := opstest.Decode[ops.Outcome](t, read(t, filepath.Join(s.path, "files", string(runs[1].Stamp), "manifest.json")))
	if report, err := pipeline.ReadReport(t.Context(), nil, manifest.Reports[0]); err != nil || report.Failure.Record.Record != 901 {
		t.Errorf("the manifest leads to %+v, %v", report, err)
	}
	if left, _ := filepath.Glob(filepath.Join(s.path, "files", "*", "work")); left != nil {
		t.Errorf("work files are left in %v", left)
	}
}

func TestTheStoreIsPrivateAndVersioned(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.do("run", sales(t, 10), "--out", t.TempDir())
	for _, pattern := range []string{".", "credential", "logs", "logs/*", "files/*", "files/*/*"} {
		paths, _ := filepath.Glob(filepath.Join(s.path, pattern))
		if paths == nil {
			t.Errorf("the store has no %s", pattern)
		}
		for _, path := range paths {
			if info, err := os.Stat(path); err != nil || info.Mode()&fs.FileMode(0o077) != 0 && runtime.GOOS != "windows" {
				t.Errorf("%s is open to others", path)
			}
		}
	}
	write(t, filepath.Join(s.path, "format"), "99\n")
	s.refuses(`format version "99"`, "runs")
	store{t, filepath.Dir(sales(t, 2))}.refuses("is not a store", "runs")
}

func TestTheRunOfAKilledCommandIsGivenUp(t *testing.T) {
	t.Parallel()
	s, later, out, otherOut := newStore(t), sales(t, 10), t.TempDir(), t.TempDir()
	queue := func(count int, args ...string) *opstest.Process {
		command := s.start(append([]string{"run", fixedDate}, args...)...)
		opstest.Eventually(t, "the run to be queued", func() bool { return len(list[runRow](s, "runs")) == count })
		return command
	}
	idle := s.manager("--debug") // It starts no agents, so the runs stay queued.
	patient := queue(1, later, "--out", otherOut)
	queue(2, sales(t, 140_000), "--out", out).Kill()
	idle.Kill()

	s.do("run", later, fixedDate, "--out", out)
	patient.Expect(0, "In balance")
	want := plainRun(t, 0, later)
	sameRun(t, out, want)
	sameRun(t, otherOut, want)
	if killed := s.ended(3)[1]; killed.Outcome != "failed" || !strings.Contains(killed.Message, "given up") {
		t.Errorf("the killed command's run is %+v", killed)
	}
}
