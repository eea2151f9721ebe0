package examples

import (
	"archive/zip"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/golden"
	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
)

// edit changes the content of one of an example's files.
type edit struct {
	file   string
	change func(string) string
}

func replacing(file string, oldAndNew ...string) edit {
	return edit{file, strings.NewReplacer(oldAndNew...).Replace}
}

// run runs a copy of an example, and returns its output folder.
func run(t *testing.T, example string, edits ...edit) (out string, report *pipeline.Report, err error) {
	t.Helper()
	dir, out := t.TempDir(), t.TempDir()
	files := storetest.Tree(t, filepath.Join("..", "..", "testdata", example))
	for _, e := range edits {
		before := files[e.file]
		files[e.file] = e.change(before)
		if files[e.file] == before {
			t.Fatalf("the edit leaves %s as it was", e.file)
		}
	}
	storetest.Plant(t, dir, files)
	pass := pipeline.Pass{Definitions: []string{filepath.Join(dir, "pass.yaml")}, Parms: []string{"RUN_DATE=20260331"}}
	report, err = pipeline.Run(t.Context(), pass, pipeline.Options{Out: out})
	return out, report, err
}

// checkOutputs runs an example, and holds its CSVs and reports to the golden file.
func checkOutputs(t *testing.T, example string, edits ...edit) (out string, report *pipeline.Report) {
	t.Helper()
	out, report, err := run(t, example, edits...)
	if err != nil {
		t.Fatal(err)
	}
	golden.Check(t, example+".txt", printedOutputs(t, out))
	return out, report
}

// printedOutputs joins the CSVs and reports of an output folder, each under its name.
func printedOutputs(t *testing.T, out string) (all []byte) {
	t.Helper()
	outputs := storetest.Tree(t, out)
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		if extension := filepath.Ext(name); extension == ".csv" || extension == ".txt" && name != "control-report.txt" {
			all = append(all, "-- "+name+" --\n"+outputs[name]...)
		}
	}
	return all
}

// checkFailure runs an edited example, which must stop with some words, and publish nothing.
func checkFailure(t *testing.T, example string, e edit, words ...string) {
	t.Helper()
	out, _, err := run(t, example, e)
	if pipeline.ExitCode(err) != pipeline.ExitFailed || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(err.Error(), w) }) {
		t.Errorf("got exit code %d and %v; want %d and %q", pipeline.ExitCode(err), err, pipeline.ExitFailed, words)
	}
	for name := range storetest.Tree(t, out) {
		if !strings.HasPrefix(name, "control-report.failed.") {
			t.Errorf("%s was published", name)
		}
	}
}

func TestFamily(t *testing.T) {
	_, report := checkOutputs(t, "family")
	joining, reusing := report.Views[2], report.Views[3]
	inFile := report.ExtractFiles[slices.IndexFunc(report.ExtractFiles, func(f pipeline.ReportExtract) bool { return f.Name == "EXTR001" })]
	for what, counts := range map[string][2]int64{
		"records read":                 {report.RecordsRead(), 18},
		"lookups performed by 3263":    {joining.LookupsPerformed, 2 * 18},
		"extracted by 3264":            {reusing.Extracted.Extracted, 13},
		"records of 3264, with header": {reusing.ExtractRecords + reusing.HeaderRecords, 14},
		"records in EXTR001":           {inFile.Records, 15},
		"lookups performed by 3264":    {reusing.LookupsPerformed, 0},
		"lookups reused by 3264":       {reusing.LookupsReused, 2 * 13},
	} {
		if counts[0] != counts[1] {
			t.Errorf("%s: got %d, want %d", what, counts[0], counts[1])
		}
	}
}

func TestMonthEnd(t *testing.T) {
	out, _ := checkOutputs(t, "month-end")
	workbook, err := os.ReadFile(filepath.Join(out, "trial_balance.xlsx"))
	if err != nil {
		t.Fatal(err)
	}
	parts, err := zip.NewReader(strings.NewReader(string(workbook)), int64(len(workbook)))
	if err != nil {
		t.Fatal(err)
	}
	// 12,345.67 euros at 1.0825
	if sheet, err := fs.ReadFile(parts, "xl/worksheets/sheet1.xml"); !strings.Contains(string(sheet), "<v>13364.19</v>") {
		t.Errorf("the workbook lacks the German sales (%v):\n%s", err, sheet)
	}
}

func TestMonthEndFailures(t *testing.T) {
	const record = 47
	without := func(from, to int) edit {
		return edit{"ledger.dat", func(feed string) string { return feed[:from] + feed[to:] }}
	}
	checkFailure(t, "month-end", without(16*record, 19*record), "tie_out", "assert")
	checkFailure(t, "month-end", without(2*record, 4*record), "tie_out", "16", "18")
	checkFailure(t, "month-end", without(18*record+10, 19*record), "ledger.dat", "47")
	checkFailure(t, "month-end", replacing("rates.csv", "EUR,2026-01-16,2026-01-31,1.091\n", ""), "record 11", "fx", "EUR", "2026-01-22")
}

func TestOrders(t *testing.T) { checkOutputs(t, "orders") }

func TestSettlement(t *testing.T) { checkOutputs(t, "settlement") }

// The files give the same outputs however people and their programs save them.
func TestOtherWaysOfSaving(t *testing.T) {
	windows := func(file string) edit {
		return edit{file, func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }}
	}
	for name, e := range map[string]edit{
		"pass file from Windows": windows("pass.yaml"),
		"copybook from Windows":  windows("ledger.cpy"),
		"CSV from Windows":       windows("rates.csv"),
		"tabs":                   replacing("rates.csv", ",", "\t"),
		"blanks after commas":    replacing("accounts.csv", ",", ", "),
		"upper-case header":      replacing("rates.csv", "Valid from", "VALID_FROM"),
		"named months":           replacing("rates.csv", "2026-01-16", "16-Jan-26", "2026-01-31", `"January 31, 2026"`),
	} {
		t.Run(name, func(t *testing.T) { checkOutputs(t, "month-end", e) })
	}
	checkFailure(t, "month-end", replacing("rates.csv", "2026-01-15", "01/12/2026"), "record 2", "01/12/2026", "`date")
	checkFailure(t, "month-end", replacing("rates.csv", ",", ";", ".", ","), "record 2", "1,0825", "`decimal: \",\"`")
}
