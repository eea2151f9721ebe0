package pipeline_test

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

func (f fixture) table(content string) [][]string {
	f.Helper()
	rows, err := csv.NewReader(strings.NewReader(content)).ReadAll()
	f.must(err)
	return rows[1:]
}

func TestDrillAddsUpToEveryRowThroughAPipe(t *testing.T) {
	f := newFixture(t, 700)
	f.plant("pass.yaml", salesPass+`
  piped:
    source: copy
    columns:
      - {name: shop, sort: asc}
      - {name: band, logic: 'IF amount > 50000 THEN COLUMN = 1 ELSE COLUMN = 0 ENDIF', sort: desc}
      - {name: amount, aggregate: sum}
      - {name: lines, aggregate: count}
      - {name: mean, calculate: amount / lines, decimals: 2}
`)
	f.run("out")
	pass, inputs := f.pass(), f.tree(".")
	pass.Views = []string{"piped"}
	rows := f.table(inputs["out/piped.csv"])
	for _, row := range rows {
		var listing strings.Builder
		found, err := pipeline.Drill(t.Context(), pass, map[string]string{"shop": row[0], "band": row[1]}, &listing, f.options("unused"))
		f.must(err)
		records := f.table(listing.String())
		if found.Totals[0].AtExtract != row[2] || strconv.Itoa(len(records)) != row[3] {
			t.Errorf("row %v: %d records, %+v", row, len(records), found)
		}
		for _, record := range records {
			number, err := strconv.Atoi(record[1])
			f.must(err)
			line := strings.Split(inputs[record[0]], "\n")[number-1]
			if digits := strings.Replace(record[4], ".", "", 1); !strings.HasPrefix(line, row[0]) || !strings.HasSuffix(line, digits) {
				t.Fatalf("%v is not the record %s", record, line)
			}
		}
	}
	if len(rows) != 6 {
		t.Error(rows)
	}
}

func TestDrillLeavesOutWhatAnotherViewRejected(t *testing.T) {
	f := newFixture(t, 0)
	f.plant("pass.yaml", salesPass+`
  items:
    source: sales
    columns: [{name: shop, sort: asc}, {name: lines, aggregate: count}]
`)
	f.plant("sales-1.txt", "S1good  0000001\nS1bad   00000x1\n")
	pass, options := f.pass(), f.options("out")
	options.MaxRejects = 1
	if report := f.done(pipeline.Run(t.Context(), pass, options)); report.ExitCode != pipeline.ExitWarnings {
		t.Fatal(report.Verdict())
	}
	pass.Views = []string{"items"}
	found, err := pipeline.Drill(t.Context(), pass, map[string]string{"shop": "S1"}, io.Discard, options)
	f.must(err)
	if found.Records != 1 || f.tree("out")["items.csv"] != "shop,lines\nS1,1\n" {
		t.Error(found)
	}
}

func (f fixture) drill(pass pipeline.Pass, view string, keys map[string]string) [][]string {
	f.Helper()
	var listing strings.Builder
	pass.Views = []string{view}
	_, err := pipeline.Drill(f.Context(), pass, keys, &listing, f.options("unused"))
	f.must(err)
	return f.table(listing.String())
}

func TestDrillTakesAKeyAsTheCSVGuardsIt(t *testing.T) {
	f := newFixture(t, 0)
	f.plant("sales-1.txt", "S1plain 0000001\nS1=1+2  0000002\nS1'plain0000003\n")
	for key, record := range map[string]string{"'=1+2": "2", "=1+2": "2", "'plain": "3", "plain": "1"} {
		if got := f.drill(f.pass(), "copy", map[string]string{"item": key}); len(got) != 1 || got[0][1] != record {
			t.Errorf("%s: %v", key, got)
		}
	}
}

func TestDrillTakesDatesAsTheCSVSpellsThem(t *testing.T) {
	f := newFixture(t, 0)
	f.plant("days.csv", "day\n2026-01-31\n2026-02-01\n")
	f.plant("pass.yaml", `
files: {days: {paths: days.csv, fields: [{name: day, type: date}]}}
views:
  dated:
    source: days
    columns: [{name: month, value: day, date: CCYYMM, sort: asc}, {name: day, date: DD/MM/CCYY, sort: asc}]
`)
	for _, key := range [][2]string{{"month", "202602"}, {"month", "2026-02"}, {"day", "01/02/2026"}, {"day", "2026-02-01"}} {
		if got := f.drill(f.pass(), "dated", map[string]string{key[0]: key[1]}); len(got) != 1 || got[0][1] != "2" {
			t.Errorf("%v: %v", key, got)
		}
	}
	pass := f.pass()
	pass.Views = []string{"dated"}
	_, err := pipeline.Drill(t.Context(), pass, map[string]string{"month": "2026-02-01"}, io.Discard, f.options("unused"))
	f.fails(err, pipeline.ExitRefused, "as a CSV output does")
}

func TestAnExportsExtractOnlyView(t *testing.T) {
	f := newFixture(t, 0)
	report := f.done(pipeline.Run(t.Context(), exportedPass(), f.options("out")))
	if view := report.Views[1]; view.Name != "Returns" || view.RowsWritten != 1 {
		t.Errorf("%+v", view)
	}
	if got := f.drill(exportedPass(), "Returns", map[string]string{"COL.1": "S07"}); len(got) != 1 || got[0][1] != "5" {
		t.Error(got)
	}
	if got := f.drill(exportedPass(), "Returns", map[string]string{"COL.1": "N01"}); len(got) != 0 {
		t.Error(got)
	}
}

func TestDrillLeavesOutTheTablesThatHaveNoRecords(t *testing.T) {
	f := newFixture(t, 0)
	f.plant("a.csv", "k,n\nx,1\nboth,2\n")
	f.plant("b.csv", "k,n\ny,3\nboth,4\n")
	f.plant("pass.yaml", `
files:
  a: {paths: a.csv, fields: [k, {name: n, type: number}]}
  b: {paths: b.csv, fields: [k, {name: n, type: number}]}
views:
  of_a: {source: a, columns: [{name: k, sort: asc}, {name: n, aggregate: sum}]}
  of_b: {source: b, columns: [{name: k, sort: asc}, {name: n, aggregate: sum}]}
  all: {source: [of_a, of_b], columns: [{name: k, sort: asc}, {name: n, aggregate: sum}]}
`)
	pass := f.pass()
	pass.Views = []string{"all"}
	for key, want := range map[string]struct{ tables, lines int }{"x": {1, 2}, "y": {1, 2}, "both": {2, 5}, "none": {1, 1}} {
		var listing strings.Builder
		_, err := pipeline.Drill(t.Context(), pass, map[string]string{"k": key}, &listing, f.options("unused"))
		f.must(err)
		if got := listing.String(); strings.Count(got, "source_file") != want.tables || strings.Count(got, "\n") != want.lines {
			t.Errorf("%s:\n%s", key, got)
		}
	}
}
