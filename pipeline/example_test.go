package pipeline_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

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
