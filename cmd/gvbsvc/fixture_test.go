package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/exittest"
	"github.com/onepass/onepass/internal/tests/opstest"
	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/pipeline"
)

func TestMain(m *testing.M) {
	exittest.Main()
	opstest.Main(m)
}

const salesPass = `files:
  sales:
    paths: sales-*.csv
    format: csv
    fields:
      - {name: id,     type: number}
      - {name: shop,   type: number}
      - {name: amount, type: number, decimals: 2}
  shops:
    paths: shops.csv
    format: csv
    fields:
      - {name: id,     type: number}
      - {name: region, type: text}
lookups:
  place: {file: shops, match: {id: shop}}
views:
  copy:
    source: sales
    columns: all
  ranked:
    source: sales
    columns:
      - {name: amount, sort: desc}
      - {name: id}
  by_shop:
    source: sales
    columns:
      - {name: region, value: place.region, sort: asc}
      - {name: shop, sort: asc}
      - {name: amount, aggregate: sum}
    output: [report, {format: csv, split_by: region}]
`

// stagedPass has three stages. The last reads the sales again.
var stagedPass = strings.Replace(salesPass, "views:", "  grand: {file: grand_total}\nviews:", 1) + `  grand_total:
    source: by_shop
    columns: [{name: amount, aggregate: sum}]
  parts:
    source: sales
    where: amount > 99000
    columns: [{name: id, sort: desc}, {name: part, value: 1000000 * amount / grand.amount, decimals: 4}]
`

var write, read, must = opstest.Write, opstest.Read, opstest.Must

func salesRows(first, count int) string {
	random, text := rand.New(rand.NewPCG(uint64(first), 1)), []byte("id,shop,amount\n")
	for id := first; id < first+count; id++ {
		text = fmt.Appendf(text, "%d,%d,%d.%02d\n", id, random.IntN(3)+1, random.IntN(100_000), random.IntN(100))
	}
	return string(text)
}

// sales writes a pass with an even number of rows in two files, and returns the path of its pass file.
func sales(t *testing.T, rows int) string {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "sales-1.csv"), salesRows(0, rows/2))
	write(t, filepath.Join(dir, "sales-2.csv"), salesRows(rows/2, rows/2))
	write(t, filepath.Join(dir, "shops.csv"), "id,region\n1,East\n2,West\n3,East\n4,North\n")
	return write(t, filepath.Join(dir, "pass.yaml"), salesPass)
}

// staged is sales for the stagedPass.
func staged(t *testing.T, rows int) string { return write(t, sales(t, rows), stagedPass) }

const fixedDate = "--parm=RUN_DATE=20260131"

// plainRun returns the output folder of gvbmr95 run.
func plainRun(t *testing.T, code int, args ...string) string {
	t.Helper()
	out := t.TempDir()
	opstest.Start(t, "gvbmr95", append([]string{"run", fixedDate, "--out", out}, args...)...).Expect(code, "")
	return out
}

// outputs is everything in a folder but its control reports.
func outputs(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := storetest.Tree(t, dir)
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, "control-report.") })
	return files
}

// sameRun checks that a folder has the files of another, and a balanced report with the same counts.
func sameRun(t *testing.T, got, want string) {
	t.Helper()
	if a, b := outputs(t, got), outputs(t, want); !maps.Equal(a, b) {
		t.Errorf("the files %v differ from %v", slices.Sorted(maps.Keys(a)), slices.Sorted(maps.Keys(b)))
	}
	sameCounts(t, pipeline.LocalStorage(), got, want)
}

func sameCounts(t *testing.T, storage pipeline.Storage, got, want string) {
	t.Helper()
	counts := func(folder string) (text string) {
		report, err := pipeline.Verify(t.Context(), storage, folder)
		if err != nil || !report.InBalance {
			t.Fatalf("%s is not in balance: %v", folder, err)
		}
		for _, view := range report.Views {
			text += fmt.Sprintln(view.Name, view.Read, view.Extracted.Extracted, view.RowsWritten, view.Totals, view.Asserts)
		}
		for _, event := range report.Events {
			text += fmt.Sprintln(event.Subject, event.Count)
		}
		return text + fmt.Sprintln(report.RecordsRead(), report.Rejected(), report.Outputs)
	}
	if a, b := counts(got), counts(want); a != b {
		t.Errorf("the report says\n%s\nwant\n%s", a, b)
	}
}

// store runs commands on one store folder.
type store struct {
	t    *testing.T
	path string
}

func newStore(t *testing.T) store { return store{t, filepath.Join(t.TempDir(), "store")} }

func (s store) start(args ...string) *opstest.Process {
	s.t.Helper()
	return opstest.Start(s.t, "gvbsvc", append(args, "--store", s.path)...)
}

func (s store) do(args ...string) string {
	s.t.Helper()
	return s.start(args...).Expect(0, "").Printed()
}

func (s store) refuses(message string, args ...string) {
	s.t.Helper()
	s.start(args...).Expect(pipeline.ExitRefused, message)
}

func (s store) manager(args ...string) *opstest.Process {
	s.t.Helper()
	return s.start(append([]string{"manager", "--name", "here"}, args...)...).Await("is ready")
}

func list[T any](s store, args ...string) []T {
	s.t.Helper()
	return opstest.Decode[[]T](s.t, s.do(append(args, "--json")...))
}

func (s store) agents() []ops.AgentStatus { return list[ops.AgentStatus](s, "agents") }

func (s store) service() serviceRow { return list[serviceRow](s, "service", "list")[0] }

// ended waits until that many runs have ended, and insists that there are no more.
func (s store) ended(count int) (runs []runRow) {
	s.t.Helper()
	opstest.Eventually(s.t, fmt.Sprint("the end of run ", count), func() bool {
		runs = list[runRow](s, "runs")
		return len(runs) >= count && !slices.ContainsFunc(runs[:count], func(r runRow) bool { return r.ExitCode == nil })
	})
	if len(runs) != count {
		s.t.Fatalf("got the runs %+v, want %d", runs, count)
	}
	return runs
}

// settled waits until the only service has that control, and no run.
func (s store) settled(control ops.Control) (row serviceRow) {
	s.t.Helper()
	opstest.Eventually(s.t, "the control "+string(control), func() bool {
		row = s.service()
		return row.Control == control && row.Run == ""
	})
	return row
}
