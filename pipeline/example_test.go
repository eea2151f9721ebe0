package pipeline_test

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/onepass/onepass/pipeline"
)

var family = pipeline.Pass{Definitions: []string{"../testdata/family/pass.yaml"}}

func ExampleRun() {
	out, err := os.MkdirTemp("", "family")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(out) }()

	report, err := pipeline.Run(context.Background(), family, pipeline.Options{Out: out})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict())
	for _, view := range report.Views {
		fmt.Println(view.Name, "extracted", view.Extracted.Extracted, "of", view.Read)
	}
	// Output:
	// In balance
	// journal_copy extracted 18 of 18
	// trial_balance extracted 18 of 18
	// named_lines extracted 18 of 18
	// income_and_spending extracted 13 of 18
}

// The shares could as well be extracted on different machines.
func ExampleFormat() {
	dir, err := os.MkdirTemp("", "family")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	ctx, pass := context.Background(), family
	pass.Parms = []string{"RUN_DATE=20260131"}
	var extracts pipeline.Extracts
	for part := 1; part <= 2; part++ {
		options := pipeline.ExtractOptions{Share: pipeline.Share{Part: part, Parts: 2}}
		options.Out = filepath.Join(dir, fmt.Sprint("share", part))
		if _, err := pipeline.Extract(ctx, pass, options); err != nil {
			log.Fatal(err)
		}
		extracts.Paths = append(extracts.Paths, options.Out)
	}
	report, err := pipeline.Format(ctx, extracts, pipeline.Options{Out: filepath.Join(dir, "out")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict(), "over", report.RecordsRead(), "records")
	// Output: In balance over 18 records
}

func ExampleCheck() {
	pass := family
	pass.Parms = []string{"RUN_DATE=20260231"}
	_, err := pipeline.Check(pass)
	fmt.Println(pipeline.ExitCode(err), err)
	// Output: 8 parameter RUN_DATE=20260231: give a real date, as CCYYMMDD
}

func ExampleDrill() {
	pass := family
	pass.Views = []string{"trial_balance"}
	found, err := pipeline.Drill(context.Background(), pass, map[string]string{"account_id": "5900"}, os.Stdout, pipeline.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(found.Totals[0].Column, found.Totals[0].AtExtract)
	// Output:
	// source_file,record_number,account_id,balance,lines
	// journal.txt,16,5900,12.00,1
	// balance 12.00
}

//go:embed testdata/ledger
var ledger embed.FS

// The pass file, its copybook and its data are all in the program.
func ExamplePass_embedded() {
	out, err := os.MkdirTemp("", "ledger")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(out) }()

	pass := pipeline.Pass{FS: ledger, Definitions: []string{"testdata/ledger/pass.yaml"}}
	report, err := pipeline.Run(context.Background(), pass, pipeline.Options{Out: out})
	if err != nil {
		log.Fatal(err)
	}
	total := report.Views[0].Totals[0]
	fmt.Println(report.Verdict(), filepath.ToSlash(report.Sources[0].Path), total.Column, total.AtFormat)
	// Output: In balance <fs>/testdata/ledger/journal.txt amount 112.45
}

func Example_typedRows() {
	out, err := os.MkdirTemp("", "balances")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(out) }()

	pass := pipeline.Pass{FS: pipeline.InMemory(map[string]string{"pass.yaml": `
files:
  journal:
    format: csv
    fields: [account_id, {name: posted, type: date}, {name: amount, type: number, decimals: 2}]
views:
  balances:
    source: journal
    columns:
      - {name: account_id, sort: asc}
      - {name: latest, value: posted, aggregate: max}
      - {name: amount, aggregate: sum}
    output: none
`})}
	type Entry struct {
		AccountID string
		Posted    time.Time
		Amount    pipeline.Decimal
	}
	type Balance struct {
		AccountID string
		Latest    time.Time
		Total     pipeline.Decimal `onepass:"amount"`
	}
	january := func(day int) time.Time { return time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC) }
	entries := []Entry{
		{"rent", january(2), pipeline.NewDecimal(950_00, 2)},
		{"food", january(9), pipeline.NewDecimal(10, 2)},
		{"food", january(5), pipeline.NewDecimal(20, 2)},
	}
	pass.Sources = map[string]pipeline.Source{"journal": pipeline.FromSlice(entries)}
	pass.Sinks = map[string]pipeline.Sink{"balances": pipeline.ToFunc(func(b Balance) error {
		fmt.Println(b.AccountID, b.Latest.Format(time.DateOnly), b.Total)
		return nil
	})}
	report, err := pipeline.Run(context.Background(), pass, pipeline.Options{Out: out})
	if err != nil {
		log.Fatal(err)
	}
	delivered := report.Handovers[0]
	fmt.Println(report.Verdict(), "with", delivered.RowsGot, "rows that total", delivered.Totals[0].Got)
	// Output:
	// food 2026-01-09 0.30
	// rent 2026-01-02 950.00
	// In balance with 2 rows that total 950.30
}

func ExampleDiagnostics() {
	_, err := pipeline.Check(pipeline.Pass{FS: pipeline.InMemory(map[string]string{"pass.yaml": `
files:
  journal: {format: csv, fields: [account]}
views:
  accounts: {source: journal, columns: [acount]}
`})})
	faults, _ := errors.AsType[pipeline.Diagnostics](err)
	for _, fault := range faults {
		fmt.Println("line", fault.At.Line, fault.Hint)
	}
	// Output: line 5 did you mean account?
}

// One exit writes the file of invoices, and another splits each row of the output into two instalments.
func ExampleExit() {
	out, err := os.MkdirTemp("", "instalments")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(out) }()

	pass := pipeline.Pass{FS: pipeline.InMemory(map[string]string{"pass.yaml": `
files:
  invoices: {format: csv, fields: [invoice, {name: amount, type: number, decimals: 2}]}
views:
  schedule: {source: invoices, columns: all}
`})}
	unload := func(_ context.Context, _ pipeline.ExitUse, file io.Writer) error {
		_, err := io.WriteString(file, "invoice,amount\n1001,100.01\n")
		return err
	}
	split := pipeline.ExitFunc(func(call pipeline.ExitCall) (answer pipeline.ExitAnswer, err error) {
		invoice, text, _ := strings.Cut(string(call.Data), ",")
		amount, err := pipeline.ParseDecimal(text)
		cents, _ := amount.Units(2)
		for _, part := range []int64{cents / 2, cents - cents/2} {
			answer.Records = append(answer.Records, fmt.Appendf(nil, "%s,%s", invoice, pipeline.NewDecimal(part, 2)))
		}
		return answer, err
	})
	pass.Exits = []pipeline.Exit{{Name: "invoices", Read: unload}, {Name: "schedule", Open: split.Open}}
	if _, err := pipeline.Run(context.Background(), pass, pipeline.Options{Out: out}); err != nil {
		log.Fatal(err)
	}
	schedule, err := os.ReadFile(filepath.Join(out, "schedule.csv"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(schedule))
	// Output:
	// invoice,amount
	// 1001,50.00
	// 1001,50.01
}
