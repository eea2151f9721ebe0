package pipeline_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

// differences compares two sides, and spells each row that differs as "output: before > after".
func (f fixture) differences(before, after string, options pipeline.CompareOptions) (rows []string, results []*pipeline.Comparison) {
	f.Helper()
	options.Temp = f.dir
	options.Each = func(c *pipeline.Comparison, change pipeline.RowChange) error {
		rows = append(rows, c.Output+": "+strings.Join(change.Before, "|")+" > "+strings.Join(change.After, "|"))
		return nil
	}
	results, err := pipeline.CompareRows(f.Context(), f.path(before), f.path(after), options)
	if err != nil {
		f.Fatal(err)
	}
	return rows, results
}

func (f fixture) wantRows(got []string, want ...string) {
	f.Helper()
	if !slices.Equal(got, want) {
		f.Fatalf("got\n%.2000s\nwant\n%.2000s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func ledgerFixture(t *testing.T, outputs string) fixture {
	f := fixture{t, t.TempDir()}
	f.plant("pass.yaml", `
files:
  ledger:
    paths: ledger.csv
    fields: [{name: id, type: number}, name, {name: amount, type: number, decimals: 2}]
views:
  lines:
    source: ledger
    columns:
      - {name: name, length: 8}
      - {name: id, sort: asc, type: zoned, length: 6}
      - {name: amount, type: packed, length: 3, decimals: 2, signed: true}
    output: `+outputs)
	return f
}

func (f fixture) runLedger(out, rows string) {
	f.Helper()
	f.plant("ledger.csv", "id,name,amount\n"+rows)
	f.run(out)
}

// Random files with many repeated keys and rows give what counting them in maps does, in memory or not.
func TestCompareRowsAgainstCounting(t *testing.T) {
	for seed, size := range []int{0, 3, 40, 40, 60_000} {
		f, random := ledgerFixture(t, "csv"), rand.New(rand.NewPCG(uint64(seed), 0))
		surplus := map[int]map[string]int{}
		var texts [2]strings.Builder
		for range size {
			id, rest := random.IntN(size/3), fmt.Sprintf("n%d|%d.00", random.IntN(2), random.IntN(3))
			if surplus[id] == nil {
				surplus[id] = map[string]int{}
			}
			for side := range texts {
				if random.IntN(4) > 0 {
					surplus[id][rest] += 2*side - 1
					fmt.Fprintf(&texts[side], "%d,%s\n", id, strings.ReplaceAll(rest, "|", ","))
				}
			}
		}
		var want []string
		for id, rows := range surplus {
			var removed, added []string
			for rest, n := range rows {
				row := []string{fmt.Sprint(id, "|", rest)}
				removed, added = append(removed, slices.Repeat(row, max(-n, 0))...), append(added, slices.Repeat(row, max(n, 0))...)
			}
			if len(removed) == 1 && len(added) == 1 {
				want = append(want, "lines.csv: "+removed[0]+" > "+added[0])
				continue
			}
			for _, row := range removed {
				want = append(want, "lines.csv: "+row+" > ")
			}
			for _, row := range added {
				want = append(want, "lines.csv:  > "+row)
			}
		}
		slices.Sort(want)
		f.runLedger("a", texts[0].String())
		f.runLedger("b", texts[1].String())
		roomy, _ := f.differences("a", "b", pipeline.CompareOptions{Options: pipeline.Options{Threads: 4}})
		tight, _ := f.differences("a", "b", pipeline.CompareOptions{Options: pipeline.Options{Memory: 1 << 20}})
		f.wantRows(tight, roomy...)
		f.wantRows(slices.Sorted(slices.Values(roomy)), want...)
	}
}

func TestCompareRowsAcrossANewColumn(t *testing.T) {
	f := fixture{t, t.TempDir()}
	f.plant("pass.yaml", `
files: {ledger: {paths: ledger.csv, fields: [id, name, {name: amount, type: number}]}}
views: {grid: {source: ledger, columns: [{name: id, sort: asc}, {name: name, sort: asc}, {name: amount, aggregate: sum}], output: {format: csv, across: name}}}`)
	f.runLedger("a", "A,jan,1\nB,jan,2\nD,dec,4\n")
	f.runLedger("b", "A,jan,1\nB,jan,2\nB,feb,900\n")
	rows, _ := f.differences("a", "b", pipeline.CompareOptions{})
	f.wantRows(rows, "grid.csv: B||2| > B|900|2|", "grid.csv: D|||4 > ")
}

func TestCompareRowsOfEachFormat(t *testing.T) {
	f := ledgerFixture(t, `
      - {format: csv, delimiter: ";", encoding: cp037, trailer: [count]}
      - {format: fixed, encoding: cp037, trailer: [count], path: lines.dat.zst}
      - {format: jsonl, trailer: [count]}
      - {format: csv, path: part.csv, split_by: id}
      - xlsx`)
	f.runLedger("a", "9,TRAILER,1.00\n10,\"é;\"\"\",-2.50\n")
	f.runLedger("b", "9,TRAILER,1.01\n10,\"é;\"\"\",-2.50\n11,TRAILER,\n")
	rows, results := f.differences("a", "b", pipeline.CompareOptions{})
	f.wantRows(rows,
		"lines.csv: 9|TRAILER|1.00 > 9|TRAILER|1.01", "lines.csv:  > 11|TRAILER|",
		"lines.dat.zst: 9|TRAILER|1.00 > 9|TRAILER|1.01", "lines.dat.zst:  > 11|TRAILER|",
		`lines.jsonl: 9|"TRAILER"|1.00 > 9|"TRAILER"|1.01`, `lines.jsonl:  > 11|"TRAILER"|null`,
		"part-9.csv: 9|TRAILER|1.00 > 9|TRAILER|1.01", "part-11.csv:  > 11|TRAILER|")
	for _, c := range results {
		if c.Identical != (c.Output == "part-10.csv") || (c.Skipped != nil) != (c.Output == "lines.xlsx") || c.New != (c.Output == "part-11.csv") {
			t.Error(c.Summary())
		}
	}
}

func TestCompareRowsWithHostFile(t *testing.T) {
	f := ledgerFixture(t, "[csv, fixed]")
	f.runLedger("out", "1,AB,1.00\n2,AB,-2.50\n3,AB,3.00\n")
	record := func(id byte, amount, tail string) string {
		return "\xC1\xC2\x40\x40\x40\x40\x40\x40\xF0\xF0\xF0\xF0\xF0" + string([]byte{0xF0 + id}) + amount + tail
	}
	f.plant("host.bin", record(3, "\x00\x3A\x0C", "\x40")+record(2, "\x00\x25\x0C", "\x00")+record(1, "\x00\x10\x0C", "\xE7"))
	rows, _ := f.differences("host.bin,encoding=cp037,lrecl=18", "out", pipeline.CompareOptions{})
	f.wantRows(rows, "lines.dat: 1|AB|1.00|X > 1|AB|1.00|", "lines.dat: 2|AB|2.50| > 2|AB|-2.50|", "lines.dat: 3|AB|X'003A0C'| > 3|AB|3.00|")

	const rdw = "\x00\x15\x00\x00"
	f.plant("host.bin", rdw+record(1, "\x00\x10\x0F", "")+rdw+record(2, "\x00\x25\x0D", "")+rdw+record(3, "\x00\x30\x0C", ""))
	rows, results := f.differences("out", "host.bin,recfm=VB,encoding=cp037", pipeline.CompareOptions{})
	if c := results[0]; rows != nil || c.Identical || c.Unchanged != 3 || !strings.Contains(c.Summary(), "the files differ") {
		t.Errorf("%s: %q", c.Summary(), rows)
	}
	if _, err := pipeline.CompareRows(t.Context(), f.path("out"), f.path("host.bin"), pipeline.CompareOptions{}); pipeline.ExitCode(err) != pipeline.ExitFailed {
		t.Errorf("a file that ends within a record gave %v", err)
	}
}

func TestCompareRowsOfAnExport(t *testing.T) {
	const examples = "../testdata/workbench/"
	export, err := os.ReadFile(examples + "sales.xml")
	if err != nil {
		t.Fatal(err)
	}
	f := fixture{t, t.TempDir()}
	f.plant("sales.xml", strings.Replace(string(export), "HCOPY", "FILE", 1))
	f.done(pipeline.Run(t.Context(), pipeline.Pass{Definitions: f.paths("sales.xml"), Bindings: []pipeline.Binding{
		{Name: "SALES", Path: examples + "sales.dat", RecordFormat: "VB"}, {Name: "PRICES", Path: examples + "prices.dat", RecordFormat: "VB"},
	}}, f.options("out")))
	for view, want := range map[string]struct {
		keys    int
		columns string
	}{"101": {2, "Store,Product,Quantity,Value,(other bytes)"}, "102": {0, "COL.1,COL.2,Product,COL.4,(other bytes)"}} {
		// The file ends in a digit of the last row's last column.
		host := []byte(f.tree("out")["F0000"+view])
		host[len(host)-1] ^= 1
		f.plant("host.bin", string(host))
		rows, results := f.differences("host.bin", "out", pipeline.CompareOptions{Views: []string{view}})
		c := results[0]
		if c.Changed != 1 || len(rows) != 1 || c.Keys != want.keys || strings.Join(c.Columns, ",") != want.columns {
			t.Fatalf("view %s: %+v", view, c)
		}
		if change := c.First[0]; !slices.Equal(change.Before[:3], change.After[:3]) || change.Before[3] == change.After[3] {
			t.Errorf("view %s: %q", view, rows)
		}
	}
}

// A report without layouts, as the first release wrote them, borrows the other side's.
func TestCompareRowsWithoutLayouts(t *testing.T) {
	f := ledgerFixture(t, "fixed")
	f.runLedger("a", "1,x,1.00\n")
	f.runLedger("b", "1,x,2.00\n")
	strip := func(out string) {
		var report map[string]any
		if err := json.Unmarshal([]byte(f.tree(out)["control-report.json"]), &report); err != nil {
			t.Fatal(err)
		}
		maps.DeleteFunc(report["views"].([]any)[0].(map[string]any), func(key string, _ any) bool { return key == "layouts" })
		content, _ := json.Marshal(report)
		f.plant(out+"/control-report.json", string(content))
	}
	strip("a")
	rows, _ := f.differences("a", "b", pipeline.CompareOptions{})
	f.wantRows(rows, "lines.dat: 1|x|1.00 > 1|x|2.00")
	strip("b")
	if _, results := f.differences("a", "b", pipeline.CompareOptions{}); results[0].Skipped == nil || results[0].Identical {
		t.Error(results[0].Summary())
	}
}
