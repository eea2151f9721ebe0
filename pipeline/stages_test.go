package pipeline_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

// closePass has four stages, reads the journal twice, and keeps a summary, a sorted view and a pipe.
const closePass = `
files:
  journal:
    paths: journal-*.txt
    format: lines
    fields:
      - {name: id, type: zoned, length: 5}
      - {name: account, type: text, length: 3}
      - {name: amount, type: zoned, length: 6, decimals: 2}
      - {name: units, type: zoned, length: 1}
lookups:
  large: {file: large_journals, match: {id: id}}
  grand: {file: grand_total}
views:
  posted: {source: journal, where: amount > 0, columns: [id, account, amount]}
  balances:
    source: posted
    columns: [{name: account, sort: asc}, {name: amount, aggregate: sum}, {name: lines, aggregate: count}]
    output: [csv, report]
  large_journals:
    source: journal
    columns: [{name: id, sort: asc}, {name: net, value: amount, aggregate: sum}]
    having: net > 8000 AND net < 9500
    output: none
  large_lines: {source: journal, where: ISFOUND(large), columns: [record_number, id, {name: net, value: large.net}]}
  grand_total: {source: balances, columns: [{name: amount, aggregate: sum}]}
  shares:
    source: posted
    columns: [{name: account, sort: desc}, record_number, {name: share, value: 100 * amount / grand.amount, decimals: 6}]
  by_share:
    source: shares
    columns: [{name: account, sort: asc}, {name: share, aggregate: sum}]
`

func journal(seed uint64, records int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var b strings.Builder
	for range records {
		fmt.Fprintf(&b, "%05dA%02d%06d1\n", random.IntN(records), random.IntN(40), random.IntN(1e6))
	}
	return b.String()
}

func newClose(t *testing.T, records int) fixture {
	f := fixture{t, t.TempDir()}
	f.plant("pass.yaml", closePass)
	f.plant("journal-1.txt", journal(1, records))
	f.plant("journal-2.txt", journal(2, records))
	return f
}

// staged runs a pass file of the test's own over some files, and returns its outputs.
func staged(t *testing.T, files map[string]string, options pipeline.Options) (map[string]string, *pipeline.Report, error) {
	t.Helper()
	f := fixture{t, t.TempDir()}
	for name, content := range files {
		f.plant(name, content)
	}
	options.Out = f.path("out")
	report, err := pipeline.Run(t.Context(), f.pass(), options)
	if err != nil {
		return nil, report, err
	}
	return f.outputs("out"), report, nil
}

func TestStagesGiveTheSameBytesHoweverTheyAreRun(t *testing.T) {
	f := newClose(t, 20_000)
	report, err := pipeline.Run(t.Context(), f.pass(), pipeline.Options{Out: f.path("run")})
	if err != nil {
		t.Fatal(err)
	}
	want := f.outputs("run")
	if len(report.Sources) != 2 || report.RecordsRead() != 40_000 || len(report.Handovers) != 5 {
		t.Errorf("the report has the sources %+v, and the handovers %+v", report.Sources, report.Handovers)
	}
	same := func(folder string, err error) {
		t.Helper()
		got := f.outputs(folder)
		maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasPrefix(name, "EXTR") })
		if err != nil || !maps.Equal(got, want) {
			t.Errorf("%s has %v, with other bytes than run's: %v", folder, slices.Sorted(maps.Keys(got)), err)
		}
	}

	report, err = pipeline.Run(t.Context(), f.pass(), pipeline.Options{Out: f.path("spilt"), Memory: 1 << 20, Threads: 3, BatchSize: 100})
	same("spilt", err)
	if !slices.ContainsFunc(report.Phases, func(p pipeline.ReportPhase) bool { return p.Spilled > 0 }) {
		t.Error("nothing spilled in one megabyte")
	}

	halves := pipeline.Options{Out: f.path("halves")}
	if _, err = pipeline.Extract(t.Context(), f.pass(), pipeline.ExtractOptions{Options: halves}); err == nil {
		_, err = pipeline.Format(t.Context(), pipeline.Extracts{Paths: f.paths("halves")}, halves)
	}
	same("halves", err)

	for _, parts := range []int{1, 3} {
		out := fmt.Sprint("shares", parts)
		shared, err := pipeline.Format(t.Context(), pipeline.Extracts{Paths: f.extractByStage(out, parts)}, pipeline.Options{Out: f.path(out)})
		same(out, err)
		if err == nil && (!slices.Equal(shared.Sources, report.Sources) || !slices.EqualFunc(shared.Handovers, report.Handovers, pipeline.ReportHandover.Equal)) {
			t.Errorf("%d shares report\n%+v\n%+v\nand run\n%+v\n%+v", parts, shared.Sources, shared.Handovers, report.Sources, report.Handovers)
		}
	}
}

// extractByStage does all but the last step of running the pass a stage at a time, and returns the folders of the extracts.
func (f fixture) extractByStage(name string, parts int) (all []string) {
	f.Helper()
	outline, err := pipeline.Survey(f.pass())
	if err != nil {
		f.Fatal(err)
	}
	var rows []string
	for i, stage := range outline.Stages {
		var shares []string
		for part := range parts {
			options := pipeline.ExtractOptions{Stage: i + 1, Rows: rows, Share: pipeline.Share{Part: part + 1, Parts: parts}}
			options.Out, options.MaxRejects = f.path(fmt.Sprint(name, "-", i+1, "-", part+1)), 5
			if _, err := pipeline.Extract(f.Context(), f.pass(), options); err != nil {
				f.Fatal(err)
			}
			shares = append(shares, options.Out)
		}
		for _, view := range stage.Kept {
			rows = append(rows, f.path(name+"-"+view))
			if _, err := pipeline.Format(f.Context(), pipeline.Extracts{Paths: shares, Rows: true, Views: []string{view}}, pipeline.Options{Out: rows[len(rows)-1]}); err != nil {
				f.Fatal(err)
			}
		}
		all = append(all, shares...)
	}
	return all
}

func TestFormatRefusesStagesThatDoNotBelongTogether(t *testing.T) {
	f := newClose(t, 50)
	first, second := f.extractByStage("first", 1), f.extractByStage("second", 1)
	for _, out := range []string{"leeds", "york"} {
		if _, err := pipeline.Extract(t.Context(), f.pass(), pipeline.ExtractOptions{Options: pipeline.Options{Out: f.path(out)}}); err != nil {
			t.Fatal(err)
		}
	}
	for want, extracts := range map[string]pipeline.Extracts{
		"stage 4 of 4 is missing":         {Paths: first[:3]},
		"stage 2 of 4 is missing":         {Paths: slices.Delete(slices.Clone(first), 1, 2)},
		"rows that came from another":     {Paths: append(second[:1:1], first[1:]...)},
		"only the extracts of one stage":  {Paths: first, Rows: true},
		"no later stage reads":            {Paths: first[3:], Rows: true},
		"saw only the totals of its site": {Sites: [][]string{f.paths("leeds"), f.paths("york")}},
	} {
		if _, err := pipeline.Format(t.Context(), extracts, pipeline.Options{Out: f.path("out")}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %s", err, want)
		}
	}
	for want, options := range map[string]pipeline.ExtractOptions{
		"--stage":                  {Share: pipeline.Share{Part: 1, Parts: 2}},
		"has 4 stages":             {Stage: 5},
		"rows of view grand_total": {Stage: 3, Rows: f.paths("first-posted")},
	} {
		options.Out = f.path("out")
		if _, err := pipeline.Extract(t.Context(), f.pass(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %s", err, want)
		}
	}
	other := f.pass()
	other.Parms = []string{"RUN_DATE=19990101"}
	options := pipeline.ExtractOptions{Stage: 3, Rows: f.paths("first-posted", "first-grand_total"), Options: pipeline.Options{Out: f.path("out")}}
	if _, err := pipeline.Extract(t.Context(), other, options); err == nil || !strings.Contains(err.Error(), "differ") {
		t.Errorf("rows of another day give %v", err)
	}
}

func TestARejectedRecordReachesNoStage(t *testing.T) {
	f := newClose(t, 0)
	// Stage 2 reads no amount, so only stage 1 can tell that the second record is unreadable.
	f.plant("journal-1.txt", "00007A019000001\n00007A01?000001\n00007A020000101\n")
	want := "record_number,id,net\n1,7,9000.10\n3,7,9000.10\n"
	report, err := pipeline.Run(t.Context(), f.pass(), pipeline.Options{Out: f.path("run"), MaxRejects: 1})
	if got := f.outputs("run")["large_lines.csv"]; err != nil || got != want || report.Rejected() != 1 {
		t.Errorf("run gives %q, %v", got, err)
	}
	_, err = pipeline.Format(t.Context(), pipeline.Extracts{Paths: f.extractByStage("by", 2)}, pipeline.Options{Out: f.path("shares")})
	if got := f.outputs("shares")["large_lines.csv"]; err != nil || got != want {
		t.Errorf("shares give %q, %v", got, err)
	}

	f.plant("pass.yaml", strings.Replace(closePass, "[record_number, id,", "[units, id,", 1))
	f.plant("journal-1.txt", "00007A01900000?\n")
	if report := f.done(pipeline.Run(t.Context(), f.pass(), pipeline.Options{Out: f.path("late"), MaxRejects: 1})); report.Rejected() != 1 {
		t.Errorf("of a record that only stage 2 cannot read, %d were rejected", report.Rejected())
	}
}

const twoFiles = `
files:
  a: {paths: a.csv, fields: [key, {name: n, type: number}]}
  b: {paths: b.csv, fields: [key, {name: n, type: number}]}
`

func TestWhatReadersOfViewsSee(t *testing.T) {
	for name, c := range map[string]struct{ pass, want string }{
		"files and pipes come first, and then other views by id": {`
views:
  late:  {id: 9, source: a, columns: [{name: key, sort: desc}, n]}
  early: {id: 2, source: b, columns: [{name: key, sort: desc}, n]}
  onward: {id: 5, source: late, where: n = 1, columns: [key, {name: n, value: n * 100}]}
  pipe:  {id: 7, source: a, columns: [key, {name: n, value: -n}]}
  result: {id: 1, source: [late, onward, early, b, pipe], columns: all}`,
			"key,n x,-1 y,-2 z,-3 x,10 w,20 x,10 w,20 x,100 z,3 y,2 x,1"},
		"a pipe passes on the place of its record, even when its rows are kept": {`
lookups: {total: {file: sum}}
views:
  sum: {source: b, columns: [{name: n, aggregate: sum}]}
  pipe: {source: a, where: n > 1, columns: [key]}
  result: {source: pipe, columns: [source_file, record_number, {name: t, value: total.n}]}`,
			"source_file,record_number,t a.csv,2,30 a.csv,3,30"},
		"any other view numbers its rows, and PRIOR sees the one before": {`
views:
  sorted: {source: a, columns: [{name: n, sort: desc}]}
  result: {source: sorted, columns: [source_file, record_number, {name: before, value: PRIOR(n)}]}`,
			"source_file,record_number,before sorted,1,3 sorted,2,3 sorted,3,2"},
		"two views with like columns keep their own dictionaries": {`
lookups:
  in_a: {file: a, match: {n: n}}
  in_b: {file: b, match: {n: n}}
views:
  one: {source: a, columns: [{name: k, value: in_a.key, sort: asc}]}
  two: {source: b, columns: [{name: k, value: in_b.key, sort: asc}]}
  result: {source: [one, two], where: k <> "x", columns: [k]}`,
			"k y z w"},
		"the unmatched rows of a view": {`
lookups: {known: {file: sums, match: {key: key}}}
views:
  sums: {source: a, columns: [{name: key, sort: desc}, {name: n, aggregate: sum}]}
  found: {source: b, where: ISFOUND(known), columns: all}
  result: {source: {unmatched: known}, columns: all}`,
			"key,n z,3 y,2"},
		"a merge of two sorted views": {`
lookups: {other: {file: right, match: {key: key}, merge: true}}
views:
  left: {source: a, columns: [{name: key, sort: asc}, n]}
  right: {source: b, columns: [{name: key, sort: asc}, n]}
  result: {source: left, columns: [key, {name: theirs, value: other.n, default: 0}]}`,
			"key,theirs x,10 y,0 z,0"},
		"a file that is a source, and later a reference": {`
lookups: {original: {file: a, match: {key: key}}}
views:
  sums: {source: [a, b], columns: [{name: key, sort: asc}, {name: n, aggregate: sum}]}
  result: {source: sums, columns: [key, {name: added, value: n - original.n, default: -1}]}`,
			"key,added w,-1 x,10 y,0 z,0"},
	} {
		for _, batchSize := range []int{0, 1} {
			files := map[string]string{"pass.yaml": twoFiles + c.pass, "a.csv": "key,n\nx,1\ny,2\nz,3\n", "b.csv": "key,n\nx,10\nw,20\n"}
			outputs, _, err := staged(t, files, pipeline.Options{BatchSize: batchSize})
			if got := strings.Join(strings.Fields(outputs["result.csv"]), " "); err != nil || got != c.want {
				t.Errorf("%s: got %s, want %s: %v", name, got, c.want, err)
			}
		}
	}
}

func TestSortKeysInEBCDICReachTheNextStageInTheirOwnCodePage(t *testing.T) {
	outputs, _, err := staged(t, map[string]string{"a.dat": "\xc2\x51\xc1\x40\xc2\x51", "pass.yaml": `
files:
  a: {paths: a.dat, encoding: cp037, fields: [{name: key, length: 2}]}
views:
  counts: {source: a, columns: [{name: key, sort: asc}, {name: n, aggregate: count}]}
  result: {source: counts, where: key = "Bé", columns: all}`}, pipeline.Options{})
	if got := outputs["result.csv"]; err != nil || got != "key,n\nBé,2\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestACircleThroughUnmatchedRecordsIsRefused(t *testing.T) {
	_, _, err := staged(t, map[string]string{"pass.yaml": twoFiles + `
lookups: {known: {file: b, match: {key: key}}}
views:
  spare: {source: {unmatched: known}, columns: [{name: key, sort: asc}]}
  again: {source: spare, where: ISFOUND(known), columns: all}`}, pipeline.Options{})
	if pipeline.ExitCode(err) != pipeline.ExitRefused || !strings.Contains(err.Error(), "circle: spare needs spare") {
		t.Errorf("the error is %v", err)
	}
}

func TestDrillListsTheRecordsOfEachViewThatReadsAFile(t *testing.T) {
	f := fixture{t, t.TempDir()}
	f.plant("a.csv", "key,n\nx,1\ny,2\nx,\nx,7\n")
	f.plant("b.csv", "key,n\nx,10\nw,20\n")
	f.plant("pass.yaml", twoFiles+`
views:
  counts: {source: a, columns: [{name: n, sort: asc}, {name: key, aggregate: first}, {name: lines, aggregate: count}]}
  lowest: {source: counts, columns: [{name: n, sort: asc}, key, lines], limit: 3}
  result: {source: [b, lowest], columns: [{name: key, sort: asc}, {name: rows, aggregate: count}]}`)
	pass := f.pass()
	pass.Views = []string{"result"}
	var listed strings.Builder
	drilled, err := pipeline.Drill(t.Context(), pass, map[string]string{"key": "x"}, &listed, pipeline.Options{})
	want := "source_file,record_number,key,rows\nb.csv,1,x,1\n\nsource_file,record_number,n,key,lines\na.csv,1,1,x,1\na.csv,3,,x,1\n"
	if err != nil || listed.String() != want || drilled.Records != 3 {
		t.Errorf("got %q, %+v, %v", listed.String(), drilled, err)
	}
}

func TestStagesMustHaveReadTheSameFiles(t *testing.T) {
	f := fixture{t, t.TempDir()}
	f.plant("pass.yaml", twoFiles+`
lookups: {known: {file: b, match: {key: key}}, grand: {file: total}}
views:
  total: {source: [a, b], columns: [{name: n, value: n * known.n, aggregate: sum}]}
  lines: {source: a, columns: [{name: n, value: n * known.n}, {name: total, value: grand.n}]}`)
	for name, content := range map[string]string{"a.csv": "x,1", "copy.csv": "x,1", "more.csv": "x,2", "b.csv": "x,3", "newer.csv": "x,4"} {
		f.plant(name, "key,n\n"+content+"\n")
	}
	extract := func(stage int, rows []string, a []string, b string) {
		pass := f.pass()
		pass.Bindings = []pipeline.Binding{{Name: "b", Path: f.path(b)}}
		for _, path := range f.paths(a...) {
			pass.Bindings = append(pass.Bindings, pipeline.Binding{Name: "a", Path: path})
		}
		f.done(pipeline.Extract(t.Context(), pass, pipeline.ExtractOptions{Options: f.options(fmt.Sprint("stage", stage)), Stage: stage, Rows: rows}))
	}
	extract(1, nil, []string{"a.csv", "more.csv"}, "b.csv")
	f.done(pipeline.Format(t.Context(), pipeline.Extracts{Paths: f.paths("stage1"), Rows: true}, f.options("rows")))
	second := func(b string, a ...string) error {
		extract(2, f.paths("rows"), a, b)
		_, err := f.format("out", "stage1", "stage2")
		return err
	}
	f.fails(second("b.csv", "a.csv"), pipeline.ExitFailed, "both read a, and their inputs differ")
	f.fails(second("b.csv", "more.csv", "a.csv"), pipeline.ExitFailed, "both read a, and their inputs differ")
	f.fails(second("newer.csv", "a.csv", "more.csv"), pipeline.ExitFailed, "both read b, and their reference data differ")
	if err := second("b.csv", "copy.csv", "more.csv"); err != nil || f.outputs("out")["lines.csv"] != "n,total\n3,18\n6,18\n" {
		t.Errorf("a copy of an input gives %q, %v", f.outputs("out"), err)
	}
}

func TestAFileMayBeReadAgainBesideAnotherReferenceOfItsName(t *testing.T) {
	f := fixture{t, t.TempDir()}
	f.plant("a.csv", "key,n\nx,1\n")
	f.plant("b.csv", "key,n\nx,2\ny,3\n")
	f.plant("pass.yaml", twoFiles+`
lookups: {known: {file: a, match: {key: key}}, first: {file: one}, second: {file: two}}
views:
  one: {source: a, columns: [{name: n, value: known.n, aggregate: sum}]}
  unused: {source: {unmatched: known}, columns: [key]}
  two: {source: a, columns: [{name: n, value: n + first.n, aggregate: sum}]}
  three: {source: a, columns: [{name: n, value: n + second.n}]}`)
	pass := f.pass()
	pass.ReferenceBindings = []pipeline.Binding{{Name: "a", Path: f.path("b.csv")}}
	f.done(pipeline.Run(t.Context(), pass, f.options("out")))
	if got := f.outputs("out"); got["three.csv"]+got["unused.csv"] != "n\n4\nkey\ny\n" {
		t.Errorf("the outputs are %q", got)
	}
}

func TestExtractPublishesNothingFromAViewThatFailsItsCheck(t *testing.T) {
	f := fixture{t, t.TempDir()}
	f.plant("a.csv", "key,n\nx,1\ny,2\n")
	for check, fails := range map[string]string{"assert: n = 0": "assert n = 0 fails", "exceptions: fail": "should have no rows", "assert: n = 3": "", "exceptions: warn": ""} {
		f.plant("pass.yaml", twoFiles+`
views:
  total: {source: a, columns: [{name: n, aggregate: sum}], `+check+`}
  posting: {source: total, columns: all}`)
		out := filepath.Base(t.TempDir())
		_, err := pipeline.Extract(t.Context(), f.pass(), pipeline.ExtractOptions{Options: f.options(out)})
		want := "n\n3\n"
		if fails != "" {
			f.fails(err, pipeline.ExitFailed, fails)
			want = ""
		}
		if got := f.tree(out)["posting.csv"]; got != want {
			t.Errorf("with %s, extract publishes %q: %v", check, got, err)
		}
	}
}

func TestLookedUpTextCanBeChosenOnFinishedRowsAndInALaterStage(t *testing.T) {
	outputs, report, err := staged(t, map[string]string{
		"pass.yaml": `
files:
  in: {paths: in.csv, fields: [code]}
  names: {paths: names.csv, fields: [code, name]}
lookups:
  named: {file: names, match: {code: code}}
views:
  first:
    source: in
    columns: [{name: code, sort: asc}, {name: name, value: named.name}, {name: chosen, calculate: 'CASE WHEN code = "a" THEN name ELSE "other" END'}]
  second:
    source: first
    columns: [{name: chosen, value: 'CASE WHEN code = "b" THEN name ELSE "other" END'}]
`,
		"in.csv":    "code\nb\na\n",
		"names.csv": "code,name\na,Alder\nb,Birch\n",
	}, pipeline.Options{})
	if err != nil || !report.InBalance || outputs["first.csv"] != "code,name,chosen\na,Alder,Alder\nb,Birch,other\n" || outputs["second.csv"] != "chosen\nother\nBirch\n" {
		t.Errorf("got %q and %v", outputs, err)
	}
}

func TestMissedAmountsAreGivenForEachSource(t *testing.T) {
	f := fixture{t, t.TempDir()}
	f.plant("sales.csv", "currency,amount\nEUR,1.00\nXXX,30.00\n")
	f.plant("rates.csv", "currency,rate\nEUR,2\n")
	f.plant("pass.yaml", `
files:
  sales: {paths: sales.csv, fields: [currency, {name: amount, type: number, decimals: 2}]}
  rates: {paths: rates.csv, fields: [currency, {name: rate, type: number}]}
lookups: {fx: {file: rates, match: {currency: currency}, optional: true}}
views:
  copy: {source: sales, columns: all}
  early: {source: sales, columns: [{name: usd, value: amount * fx.rate, aggregate: sum}]}
  late: {source: copy, columns: [{name: usd, value: amount * fx.rate, aggregate: sum}]}`)
	cautions := strings.Join(f.done(pipeline.Run(t.Context(), f.pass(), f.options("out"))).Cautions(), " ")
	if !strings.Contains(cautions, "amount 30.00 in sales; amount 30.00 in copy.") {
		t.Error(cautions)
	}
}
