package pipeline_test

import (
	"io"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/store"
)

// Each stage reads a field of its own: amount, then units, then cost.
const threeReadings = `
files:
  sales: {paths: sales-*.csv, fields: [id, {name: amount, type: number}, {name: units, type: number}, {name: cost, type: number}]}
  rate: {paths: rate.csv, fields: [{name: factor, type: number}]}
lookups: {first: {file: first_total}, second: {file: second_total}, rate: {file: rate}}
views:
  first_total: {source: sales, columns: [{name: amount, value: amount * rate.factor, aggregate: sum}]}
  second_total: {source: sales, where: first.amount > 0, columns: [{name: units, aggregate: sum}]}
  lines: {source: sales, columns: [id, cost, {name: amount, value: first.amount}, {name: units, value: second.units}]}
`

func newThreeReadings(t *testing.T) fixture {
	f := fixture{t, t.TempDir()}
	f.plant("pass.yaml", threeReadings)
	f.plant("rate.csv", "factor\n2\n")
	f.plant("sales-1.csv", "id,amount,units,cost\na,1,10,5\nb,2,20,x\nc,x,40,5\nd,8,x,5\n")
	f.plant("sales-2.csv", "id,amount,units,cost\ne,16,x,x\nf,32,320,6\n")
	return f
}

func TestARecordThatALaterStageCannotReadReachesNoStage(t *testing.T) {
	f := newThreeReadings(t)
	const lines = "id,cost,amount,units\na,5,66,330\nf,6,66,330\n"
	for _, batchSize := range []int{1, 3, 0} {
		options, pass := f.options("out"), f.pass()
		options.MaxRejects, options.BatchSize = 4, batchSize
		// A stream that only the first stage reads must outlast the first attempt.
		options.Storage = &store.Local{FS: store.OS, Stdin: strings.NewReader("factor\n2\n")}
		pass.Bindings = []pipeline.Binding{{Name: "rate", Path: "-"}}
		report := f.done(pipeline.Run(t.Context(), pass, options))
		got := f.tree("out")
		for name, want := range map[string]string{
			"first_total.csv": "amount\n66\n", "second_total.csv": "units\n330\n", "lines.csv": lines,
			"rejects/sales-1.csv": "id,amount,units,cost\nb,2,20,x\nc,x,40,5\nd,8,x,5\n",
			"rejects/sales-2.csv": "id,amount,units,cost\ne,16,x,x\n",
		} {
			if got[name] != want {
				t.Errorf("batches of %d: %s is %q, want %q", batchSize, name, got[name], want)
			}
		}
		if report.Rejected() != 4 || len(report.Sources) != 2 || report.Rejects[0].Field != "cost" || report.ExitCode != pipeline.ExitWarnings {
			t.Errorf("batches of %d: the report has %+v and %+v", batchSize, report.Sources, report.Rejects)
		}
	}

	options := f.options("extracts")
	options.MaxRejects = 4
	f.done(pipeline.Extract(t.Context(), f.pass(), pipeline.ExtractOptions{Options: options}))
	f.done(f.format("formatted", "extracts"))
	if got := f.outputs("extracts")["lines.csv"] + f.outputs("formatted")["first_total.csv"]; got != lines+"amount\n66\n" {
		t.Errorf("extract and format give %q", got)
	}

	var listing strings.Builder
	pass := f.pass()
	pass.Views = []string{"second_total"}
	if drilled, err := pipeline.Drill(t.Context(), pass, nil, &listing, options); err != nil || drilled.Records != 2 || strings.Count(listing.String(), "\n") != 3 {
		t.Errorf("drill gives %q, %v", &listing, err)
	}
}

func TestARunStartsAgainOnlyWhereItCan(t *testing.T) {
	f := newThreeReadings(t)
	options, pass := f.options("out"), f.pass()
	options.MaxRejects = 3
	_, err := pipeline.Run(t.Context(), pass, options)
	f.fails(err, pipeline.ExitFailed, "more than the 3 that --max-rejects allows")

	options.MaxRejects, options.Storage = 4, &store.Local{FS: store.OS, Stdout: io.Discard}
	pass.Bindings = []pipeline.Binding{{Name: "first_total", Path: "-"}}
	_, err = pipeline.Run(t.Context(), pass, options)
	f.fails(err, pipeline.ExitFailed, "an output has already gone to a stream")

	options.Out = f.path("first")
	f.done(pipeline.Extract(t.Context(), f.pass(), pipeline.ExtractOptions{Options: options, Stage: 1}))
	f.done(pipeline.Format(t.Context(), pipeline.Extracts{Paths: f.paths("first"), Rows: true}, f.options("rows")))
	options.Out = f.path("second")
	_, err = pipeline.Extract(t.Context(), f.pass(), pipeline.ExtractOptions{Options: options, Stage: 2, Rows: f.paths("rows")})
	f.fails(err, pipeline.ExitFailed, "an earlier stage have counted it")
}

func TestARejectedRecordIsNeitherASourceNorUnmatched(t *testing.T) {
	got, report, err := staged(t, map[string]string{
		"sales.csv": "key\nA\n",
		"chart.csv": "key,v,w\nA,1,1\nQ,x,2\nR,3,y\nS,4,4\n",
		"pass.yaml": `
files:
  sales: {paths: sales.csv, fields: [key]}
  chart: {paths: chart.csv, fields: [key, {name: v, type: number}, {name: w, type: number}]}
lookups: {known: {file: chart, match: {key: key}}}
views:
  found: {source: sales, where: ISFOUND(known), columns: [key]}
  listed: {source: chart, columns: [key, v]}
  unused: {source: {unmatched: known}, columns: [key, w]}`,
	}, pipeline.Options{MaxRejects: 2})
	if err != nil || got["listed.csv"] != "key,v\nA,1\nS,4\n" || got["unused.csv"] != "key,w\nS,4\n" || report.Rejected() != 2 {
		t.Errorf("the run gives %q, %v", got, err)
	}
}

func TestRejectsHaveTheHeadersThatOnlyALaterStageCarries(t *testing.T) {
	f := fixture{t, t.TempDir()}
	f.plant("feed.csv", "kind,bank,amount,fee\nH,AAA,0,0\nD,,1,1\nD,,x,1\nH,BBB,0,0\nD,,3,1\nD,,4,x\n")
	f.plant("pass.yaml", `
files:
  feed:
    paths: feed.csv
    fields: [kind, bank, {name: amount, type: number}, {name: fee, type: number}]
    when: {bank: kind = "H"}
    carry: [bank]
lookups: {grand: {file: total}}
views:
  total: {source: feed, columns: [{name: amount, aggregate: sum}]}
  lines: {source: feed, where: kind = "D", columns: [bank, fee, {name: total, value: grand.amount}]}`)
	options := f.options("out")
	options.MaxRejects = 2
	f.done(pipeline.Run(t.Context(), f.pass(), options))
	files := f.tree("out")
	const want = "bank,fee,total\nAAA,1,4\nBBB,1,4\n" + "kind,bank,amount,fee\nH,AAA,0,0\nD,,x,1\nH,BBB,0,0\nD,,4,x\n"
	if got := files["lines.csv"] + files["rejects/feed.csv"]; got != want {
		t.Errorf("the rows and the rejects are %q, want %q", got, want)
	}
}
