package pipeline_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
)

// packPass has a workbook of an unsorted view and a sheet for each entity, and a workbook of two views for each entity.
const packPass = `
files:
  ledger:
    paths: ledger.csv
    fields: [{name: entity, type: number}, {name: day, type: date, date: CCYY-MM-DD}, {name: amount, type: number, decimals: 2}]
views:
  lines:
    source: ledger
    columns: [day, entity, amount]
    output:
      - {path: pack.xlsx, sheet: TB 9}
      - {path: entity.xlsx, split_by: entity}
  balances:
    source: ledger
    title: Balances of {entity}
    columns: [{name: entity, sort: asc}, {name: amount, aggregate: sum, mask: PY12Y}]
    output:
      - {path: pack.xlsx, split_by: entity, sheet: "TB {entity}"}
      - {path: entity.xlsx, split_by: entity}
      - {path: whole.xlsx}
  nothing:
    source: ledger
    where: entity = 0
    columns: all
    output: {path: nothing.xlsx, split_by: entity, sheet: "{entity}"}
`

func TestViewsShareAWorkbook(t *testing.T) {
	dir := t.TempDir()
	storetest.Plant(t, dir, map[string]string{"pass.yaml": packPass, "ledger.csv": "entity,day,amount\n10,2026-01-05,-1234.50\n9,2026-01-06,2.00\n9,2026-01-07,3.00\n"})
	pass := pipeline.Pass{Definitions: []string{filepath.Join(dir, "pass.yaml")}, Parms: []string{"RUN_DATE=20260131"}}
	into := func(name string) pipeline.Options { return pipeline.Options{Out: filepath.Join(dir, name), Threads: 4} }
	ran := func(report *pipeline.Report, err error) *pipeline.Report {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return report
	}
	workbooks := func(name string) map[string]string {
		files := storetest.Tree(t, filepath.Join(dir, name))
		maps.DeleteFunc(files, func(name, _ string) bool { return !strings.HasSuffix(name, ".xlsx") })
		return files
	}

	report := ran(pipeline.Run(t.Context(), pass, into("run")))
	pack := report.Outputs[slices.IndexFunc(report.Outputs, func(o pipeline.ReportOutput) bool { return o.Path == "pack.xlsx" })]
	if pack.Records != 5 || !slices.Equal(pack.Views, []string{"lines", "balances"}) {
		t.Errorf("the report has %+v", pack)
	}
	got := map[string][]string{}
	for name, content := range workbooks("run") {
		book, err := excelize.OpenReader(strings.NewReader(content))
		if err != nil {
			t.Fatal(err)
		}
		for _, sheet := range book.GetSheetList() {
			rows, _ := book.GetRows(sheet)
			got[name] = append(got[name], fmt.Sprint(sheet, rows))
		}
	}
	nine, ten := "[[Balances of 9] [entity amount] [9 5.00 ]]", "[[Balances of 10] [entity amount] [10 (1,234.50)]]"
	want := map[string][]string{
		"pack.xlsx":      {"TB 9[[day entity amount] [2026-01-05 10 -1,234.50] [2026-01-06 9 2.00] [2026-01-07 9 3.00]]", "TB 9 (2)" + nine, "TB 10" + ten},
		"entity-9.xlsx":  {"lines[[day entity amount] [2026-01-06 9 2.00] [2026-01-07 9 3.00]]", "balances" + nine},
		"entity-10.xlsx": {"lines[[day entity amount] [2026-01-05 10 -1,234.50]]", "balances" + ten},
		"whole.xlsx":     {"balances[[Balances of each entity] [entity amount] [9 5.00 ] [10 (1,234.50)] [Grand total (1,229.50)]]"},
		"nothing.xlsx":   {"(none)[[entity day amount]]"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}

	// An extract leaves to format the unsorted view that it would otherwise finish.
	ran(pipeline.Extract(t.Context(), pass, pipeline.ExtractOptions{Options: into("apart")}))
	ran(pipeline.Format(t.Context(), pipeline.Extracts{Paths: []string{into("apart").Out}}, into("apart")))
	if !maps.Equal(workbooks("apart"), workbooks("run")) {
		t.Error("extract and format give other workbooks than run")
	}
}
