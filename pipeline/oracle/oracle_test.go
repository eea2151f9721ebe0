package oracle

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
)

var (
	first = flag.Uint64("first", 1, "the first seed")
	seeds = flag.Uint64("seeds", 60, "how many random passes to try")
	keep  = flag.String("keep", "", "a folder in which to leave each pass with its data and outputs")
)

func TestRandomPasses(t *testing.T) {
	for seed := *first; seed < *first+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			newTrial(t, seed).try()
		})
	}
}

// trial runs one pass in several ways.
type trial struct {
	*testing.T
	*pass
	dir      string
	finished []*finished
	// how describes the latest run, and earlier has the outputs of the one before.
	how     string
	earlier map[string]string
}

func newTrial(t *testing.T, seed uint64) *trial {
	tr := &trial{T: t, pass: newPass(seed), dir: t.TempDir()}
	if *keep != "" {
		tr.dir = filepath.Join(*keep, fmt.Sprint(seed))
		if err := os.RemoveAll(tr.dir); err != nil {
			t.Fatal(err)
		}
	}
	storetest.Plant(t, tr.dir, tr.folder())
	for _, v := range tr.views {
		tr.finished = append(tr.finished, tr.finish(v))
		if tr.finished[len(tr.finished)-1].doubtful {
			t.Skip("the manual leaves open what comes of these rows")
		}
	}
	return tr
}

func (t *trial) failf(format string, args ...any) {
	t.Helper()
	t.Fatalf("%s\n%s\n%s", fmt.Sprintf(format, args...), t.how, t.yaml())
}

func (t *trial) options(out string) pipeline.Options {
	o := pipeline.Options{
		Out: filepath.Join(t.dir, out), Temp: filepath.Join(t.dir, "temp"), MaxRejects: int64(t.maxRejects),
		Threads: pick(t.dice, 1, 2, 3, 8), BatchSize: pick(t.dice, 1, 2, 7, 7, 512, 0), Memory: pick[int64](t.dice, 2<<20, 4<<20, 256<<20),
	}
	if t.large {
		o.BatchSize, o.Memory = pick(t.dice, 100, 512, 0), max(o.Memory, 4<<20)
	}
	t.how += fmt.Sprintf("%s: %d threads, batches of %d, %d KB, %d rejects, --set %v, --view %v; ", out, o.Threads, o.BatchSize, o.Memory>>10, o.MaxRejects, t.setParams, t.chosen)
	return o
}

func (t *trial) try() {
	pass := pipeline.Pass{Definitions: []string{filepath.Join(t.dir, "pass.yaml")}, Params: t.setParams, Parms: []string{"RUN_DATE=" + runDate.Format("20060102"), "FISCAL_DATE_DEFAULT=" + fiscalDate.Format("20060102")}}
	pass.Views = t.chosen
	report, err := pipeline.Run(t.Context(), pass, t.options("run"))
	t.check(report, err, "run")

	t.how = ""
	var extracts pipeline.Extracts
	parts := pick(t.dice, 0, 0, 2, 3)
	if parts > 0 && t.isStaged() && t.tryByStage(pass, parts) {
		return
	}
	if t.indivisible || t.fatal != nil {
		parts = 0
	}
	folders := []string{"format"}
	for part := range max(parts, 1) {
		folders = append(folders, fmt.Sprint("extract", part+1))
		o := pipeline.ExtractOptions{Options: t.options(folders[part+1]), Compression: pick(t.dice, "", "s2", "zstd")}
		if parts > 0 {
			o.Share = pipeline.Share{Part: part + 1, Parts: parts}
		}
		if report, err = pipeline.Extract(t.Context(), pass, o); err != nil {
			t.check(report, err)
			return
		}
		if len(report.ExtractFiles) > 0 {
			extracts.Paths = append(extracts.Paths, o.Out)
		}
	}
	if extracts.Paths != nil {
		report, err = pipeline.Format(t.Context(), extracts, t.options("format"))
	} else {
		folders = folders[1:]
	}
	t.check(report, err, folders...)
}

// check holds a run to the evaluator's results. Its outputs may be spread over several folders.
func (t *trial) check(report *pipeline.Report, err error, folders ...string) {
	switch {
	case t.fatal != nil:
		want := t.fatal
		got, isData := errors.AsType[*pipeline.DataError](err)
		if !isData || pipeline.ExitCode(err) != pipeline.ExitFailed || filepath.Base(got.Path) != want.partition || got.Record != int64(want.number) {
			t.failf("got error %v, want a failure at %s record %d", err, want.partition, want.number)
		}
	case slices.ContainsFunc(t.finished, func(f *finished) bool { return f.overflowed }):
		if pipeline.ExitCode(err) != pipeline.ExitFailed {
			t.failf("got error %v, want a sum that does not fit", err)
		}
	case slices.ContainsFunc(t.finished, func(f *finished) bool { return f.assertFailed }) || t.hasExceptions("fail"):
		if pipeline.ExitCode(err) != pipeline.ExitFailed || !strings.Contains(err.Error(), "assert") && !strings.Contains(err.Error(), "should have no rows") {
			t.failf("got error %v, want a failed check", err)
		}
	case err != nil:
		t.failf("got error %v", err)
	default:
		outputs := map[string]string{}
		for _, folder := range folders {
			maps.Copy(outputs, storetest.Tree(t, filepath.Join(t.dir, folder)))
		}
		t.checkRejects(report, outputs, len(folders) <= 2)
		maps.DeleteFunc(outputs, func(name, _ string) bool { return !strings.HasPrefix(name, "view") })
		t.checkOutputs(outputs)
		t.checkCounts(report)
		t.checkEvents(report)
		if !t.joinsUncounted {
			t.checkMissingKeys(report)
		}
		if slices.ContainsFunc(report.Phases, func(p pipeline.ReportPhase) bool { return p.Spilled > 0 }) {
			t.Log("rows spilled")
		}
	}
}
