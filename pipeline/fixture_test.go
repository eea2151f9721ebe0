package pipeline_test

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/store"
)

const salesPass = `
params:
  floor: {type: number, default: -100000}
files:
  sales:
    paths: sales-*.txt
    format: lines
    fields: &sale
      - {name: shop, type: text, length: 2}
      - {name: item, type: text, length: 6}
      - {name: amount, type: zoned, length: 7, decimals: 2}
  returns:
    paths: returns.txt
    format: lines
    fields: *sale
  shops:
    paths: shops.csv
    format: csv
    fields:
      - {name: id, type: text}
      - {name: town, type: text}
lookups:
  place: {file: shops, match: {id: shop}}
views:
  by_town:
    source: sales
    where: amount > floor
    columns:
      - {name: town, value: place.town, default: UNKNOWN, sort: asc}
      - {name: amount, aggregate: sum}
      - {name: lines, aggregate: count}
      - {name: latest, value: item, aggregate: last}
    output: [csv, report]
  by_shop:
    source: [sales, returns]
    extract_file: 2
    columns:
      - {name: shop, sort: desc}
      - {name: item}
      - {name: amount, subtotal: sum}
    output: {format: csv, split_by: shop}
  copy:
    source: [sales, returns]
    columns: all
`

// fixture is a folder with a pass and its data.
type fixture struct {
	*testing.T
	dir string
}

func sales(seed uint64, records int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var b strings.Builder
	for range records {
		fmt.Fprintf(&b, "S%d%06d%07d\n", random.IntN(3), random.IntN(1e6), random.IntN(1e7))
	}
	return b.String()
}

func newFixture(t *testing.T, records int) fixture {
	f := fixture{t, t.TempDir()}
	f.plant("pass.yaml", salesPass)
	f.plant("shops.csv", "id,town\nS0,Leeds\nS1,York\n")
	f.plant("sales-1.txt", sales(1, records))
	f.plant("sales-2.txt", sales(2, records))
	f.plant("returns.txt", sales(3, records))
	return f
}

func (f fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f fixture) paths(names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, f.path(name))
	}
	return paths
}

func (f fixture) plant(name, content string) {
	storetest.Plant(f, f.dir, map[string]string{name: content})
}

func (f fixture) tree(name string) map[string]string { return storetest.Tree(f, f.path(name)) }

// outputs is everything in a folder but its control reports.
func (f fixture) outputs(name string) map[string]string {
	files := f.tree(name)
	maps.DeleteFunc(files, func(path, _ string) bool { return strings.HasPrefix(path, "control-report.") })
	return files
}

func (f fixture) sameOutputs(got, want map[string]string) {
	f.Helper()
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want))) {
		a, inGot := got[name]
		if b, inWant := want[name]; a != b || inGot != inWant {
			f.Fatalf("%s differs:\n%.300s\nwant:\n%.300s", name, a, b)
		}
	}
}

func (f fixture) pass() pipeline.Pass {
	return pipeline.Pass{Definitions: f.paths("pass.yaml"), Parms: []string{"RUN_DATE=20260131"}}
}

func (f fixture) options(out string) pipeline.Options { return f.hooked(out, storetest.NoFault) }

func (f fixture) hooked(out string, hook storetest.Hook) pipeline.Options {
	return pipeline.Options{Out: f.path(out), Temp: f.path("temp"), Threads: 3, Storage: &store.Local{FS: hook, Stdout: io.Discard}}
}

func (f fixture) done(report *pipeline.Report, err error) *pipeline.Report {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
	return report
}

func (f fixture) run(out string) *pipeline.Report {
	f.Helper()
	return f.done(pipeline.Run(f.Context(), f.pass(), f.options(out)))
}

func (f fixture) extract(out string, pass pipeline.Pass, share pipeline.Share) *pipeline.Report {
	f.Helper()
	return f.done(pipeline.Extract(f.Context(), pass, pipeline.ExtractOptions{Options: f.options(out), Share: share}))
}

func (f fixture) format(out string, extracts ...string) (*pipeline.Report, error) {
	return pipeline.Format(f.Context(), pipeline.Extracts{Paths: f.paths(extracts...)}, f.options(out))
}

func (f fixture) fails(err error, code int, words string) {
	f.Helper()
	if pipeline.ExitCode(err) != code || !strings.Contains(err.Error(), words) {
		f.Fatalf("got exit code %d and %v; want %d and %q", pipeline.ExitCode(err), err, code, words)
	}
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// exportedPass is the manual's Workbench example.
func exportedPass() pipeline.Pass {
	const folder = "../testdata/workbench/"
	return pipeline.Pass{Definitions: []string{folder + "sales.xml"}, Bindings: []pipeline.Binding{
		{Name: "SALES", Path: folder + "sales.dat", RecordFormat: "VB"}, {Name: "PRICES", Path: folder + "prices.dat", RecordFormat: "VB"},
	}}
}
