package pipeline_test

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/store"
)

// spilling is so little memory that a few thousand records do not fit.
const spilling = 96 << 10

// inTurn does a command again and again, with a fault at its first operation of
// some sort, its second, and so on, each time over the outputs of an earlier run.
// The sorts are counted apart because how often a run spills depends on timing.
func (f fixture) inTurn(fault func(cancel func()) error, want error, command func(context.Context, pipeline.Options) (*pipeline.Report, error)) {
	f.done(command(f.Context(), f.options("new")))
	renewed, old := f.outputs("new"), f.tree("new")
	for name := range renewed {
		if name[0] != '.' {
			old[name] = "old"
		}
	}
	operations := map[string]bool{}
	var mu sync.Mutex
	sorts := []string{""} // the first run has no fault, and finds the sorts
	for n := int64(1); len(sorts) > 0; n++ {
		f.must(os.RemoveAll(f.path("out")))
		storetest.Plant(f, f.path("out"), old)
		ctx, cancel := context.WithCancel(f.Context())
		var count atomic.Int64
		var at string
		sort := sorts[0]
		options := f.hooked("out", func(op, path string) error {
			mu.Lock()
			defer mu.Unlock()
			if sort == "" && !slices.Contains(sorts, op) {
				sorts = append(sorts, op)
			}
			if op != sort || count.Add(1) != n {
				return nil
			}
			at = op + " " + path
			operations[op] = true
			return fault(cancel)
		})
		options.Memory = spilling
		_, err := command(ctx, options)
		cancel()
		if count.Load() < n {
			sorts, n = sorts[1:], 0
		}
		if err != nil && (pipeline.ExitCode(err) != pipeline.ExitFailed || !errors.Is(err, want)) {
			f.Fatalf("%s: exit code %d, %v", at, pipeline.ExitCode(err), err)
		}

		folder, openErr := f.options("out").Storage.OpenFolder(f.Context(), f.path("out"))
		f.must(openErr)
		folder.Close()
		if err == nil || errors.Is(err, pipeline.ErrCommitted) {
			f.sameShape(at, renewed)
			continue
		}
		left := f.tree("out")
		maps.DeleteFunc(left, func(name, _ string) bool { return strings.Contains(name, ".failed.") })
		f.sameOutputs(left, old)
	}
	if !operations["write"] || !operations["rename"] {
		f.Errorf("too few sorts of operation were reached: %v", operations)
	}
}

// sameShape checks that "out" has the files of a good run, as its report describes them.
func (f fixture) sameShape(at string, want map[string]string) {
	got := f.outputs("out")
	for name := range got {
		if strings.HasPrefix(name, "EXTR") { // They hold the time of their run.
			got[name] = want[name]
		}
	}
	f.sameOutputs(got, want)
	if _, err := pipeline.Verify(f.Context(), nil, f.path("out")); err != nil {
		f.Fatalf("%s: %v", at, err)
	}
}

func TestEveryOperationFailingInTurn(t *testing.T) {
	broken := func(func()) error { return syscall.EIO }
	t.Run("run", func(t *testing.T) {
		t.Parallel()
		f := newFixture(t, 700)
		options := f.options("spilled")
		options.Memory = spilling
		var spilled int64
		for _, phase := range f.done(pipeline.Run(t.Context(), f.pass(), options)).Phases {
			spilled += phase.Spilled
		}
		if spilled == 0 {
			t.Fatal("the run should spill")
		}
		f.inTurn(broken, syscall.EIO, func(ctx context.Context, options pipeline.Options) (*pipeline.Report, error) {
			return pipeline.Run(ctx, f.pass(), options)
		})
	})
	t.Run("stages", func(t *testing.T) {
		t.Parallel()
		f := newClose(t, 800)
		options := f.options("spilled")
		options.Memory = spilling
		phases := f.done(pipeline.Run(t.Context(), f.pass(), options)).Phases
		if !slices.ContainsFunc(phases, func(p pipeline.ReportPhase) bool { return p.Spilled > 0 }) {
			t.Fatal("the run should spill")
		}
		f.inTurn(broken, syscall.EIO, func(ctx context.Context, options pipeline.Options) (*pipeline.Report, error) {
			return pipeline.Run(ctx, f.pass(), options)
		})
	})
	t.Run("extract", func(t *testing.T) {
		t.Parallel()
		f := newFixture(t, 20)
		f.inTurn(broken, syscall.EIO, func(ctx context.Context, options pipeline.Options) (*pipeline.Report, error) {
			return pipeline.Extract(ctx, f.pass(), pipeline.ExtractOptions{Options: options})
		})
	})
	t.Run("format", func(t *testing.T) {
		t.Parallel()
		f := newFixture(t, 20)
		f.extract("work", f.pass(), pipeline.Share{Part: 1, Parts: 1})
		f.inTurn(broken, syscall.EIO, func(ctx context.Context, options pipeline.Options) (*pipeline.Report, error) {
			return pipeline.Format(ctx, pipeline.Extracts{Paths: f.paths("work")}, options)
		})
	})
}

func TestCancellingAtEveryOperation(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 20)
	f.inTurn(func(cancel func()) error { cancel(); return nil }, context.Canceled, func(ctx context.Context, options pipeline.Options) (*pipeline.Report, error) {
		return pipeline.Run(ctx, f.pass(), options)
	})
}

func TestFullDisks(t *testing.T) {
	f := newFixture(t, 2000)
	f.run("out")
	good := f.outputs("out")
	for disk, words := range map[string]string{"out": "writing ", "temp": "--temp"} {
		options := f.hooked("out", func(op, path string) error {
			if op == "write" && strings.HasPrefix(path, f.path(disk)) {
				return syscall.ENOSPC
			}
			return nil
		})
		options.Memory = spilling
		report, err := pipeline.Run(t.Context(), f.pass(), options)
		f.fails(err, pipeline.ExitFailed, words)
		if !errors.Is(err, syscall.ENOSPC) || (report != nil) != (disk == "temp") {
			t.Errorf("%s: %v", disk, err)
		}
		f.sameOutputs(f.outputs("out"), good)
		f.done(pipeline.Verify(t.Context(), nil, f.path("out")))
	}
	if left := f.tree("temp"); len(left) > 0 {
		t.Error(left)
	}
}

func TestAnInputThatChangesDuringTheRun(t *testing.T) {
	for words, harm := range map[string]func(f fixture, op string) bool{
		"shrank":      func(f fixture, op string) bool { return op == "read" && os.Truncate(f.path("sales-2.txt"), 16) == nil },
		"sales-2.txt": func(f fixture, op string) bool { return op == "open" && os.Remove(f.path("sales-2.txt")) == nil },
	} {
		f := newFixture(t, 100)
		_, err := pipeline.Run(t.Context(), f.pass(), f.hooked("out", func(op, path string) error {
			_ = path == f.path("sales-2.txt") && harm(f, op)
			return nil
		}))
		f.fails(err, pipeline.ExitFailed, words)
		f.sameOutputs(f.outputs("out"), nil)
	}
}

func TestAnInputThatShrinksBeforeItIsOpened(t *testing.T) {
	f := newFixture(t, 100)
	_, err := pipeline.Run(t.Context(), f.pass(), f.hooked("out", func(op, path string) error {
		if op == "open" && path == f.path("returns.txt") {
			return os.Truncate(path, 16)
		}
		return nil
	}))
	f.fails(err, pipeline.ExitFailed, "shrank")
}

func TestAClosedPipe(t *testing.T) {
	f := newFixture(t, 100)
	reader, writer := io.Pipe()
	f.must(reader.Close())
	pass, options := f.pass(), f.options("out")
	pass.Bindings = []pipeline.Binding{{Name: "copy", Path: "-"}}
	options.Storage = &store.Local{FS: storetest.NoFault, Stdout: writer}
	_, err := pipeline.Run(t.Context(), pass, options)
	f.fails(err, pipeline.ExitFailed, "writing standard output")
	f.sameOutputs(f.outputs("out"), nil)
}

func TestASecondRunOnOneFolder(t *testing.T) {
	f := newFixture(t, 100)
	var once sync.Once
	var second error
	f.done(pipeline.Run(t.Context(), f.pass(), f.hooked("out", func(op, _ string) error {
		if op == "write" {
			once.Do(func() { _, second = pipeline.Run(t.Context(), f.pass(), f.options("out")) })
		}
		return nil
	})))
	if !errors.Is(second, pipeline.ErrBusy) {
		t.Error(second)
	}
	f.done(pipeline.Verify(t.Context(), nil, f.path("out")))
}

func TestVerifyingAReportByName(t *testing.T) {
	f := newFixture(t, 5)
	f.run("out")
	f.plant("out/signed.json", f.tree("out")["control-report.json"])
	f.done(pipeline.Verify(t.Context(), nil, f.path("out/signed.json")))

	f.plant("returns.txt", "S1bad   00000x1\n")
	_, err := pipeline.Run(t.Context(), f.pass(), f.options("out"))
	f.fails(err, pipeline.ExitFailed, "record 1")
	_, err = pipeline.Verify(t.Context(), nil, f.path("out/control-report.failed.json"))
	f.fails(err, pipeline.ExitFailed, "a run that failed")
}
