package pipeline_test

import (
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

// newLedger has a pass with some views over three lines, of which one has an account that is blocked.
func newLedger(t *testing.T, views string) fixture {
	f := fixture{t, t.TempDir()}
	f.plant("lines.csv", "account,amount\nA,1\nA,2\nB,4\n")
	f.plant("blocked.csv", "account,why\nB,fraud\n")
	f.plant("pass.yaml", `
files:
  lines: {paths: lines.csv, fields: [account, {name: amount, type: number}]}
  blocked: {paths: blocked.csv, fields: [account, why]}
lookups: {block: {file: blocked, match: {account: account}}}
views:
`+views)
	return f
}

func TestALookupThatIsOnlyTestedIsNoCaution(t *testing.T) {
	const tested = "  open: {source: lines, where: NOT ISFOUND(block), columns: [{name: amount, sort: asc}]}\n"
	for views, cautions := range map[string]int{tested: 0, tested + "  why: {source: lines, where: ISFOUND(block), columns: [{name: why, value: block.why}]}\n": 1} {
		f := newLedger(t, views)
		f.extract("work-1", f.pass(), pipeline.Share{Part: 1, Parts: 2})
		f.extract("work-2", f.pass(), pipeline.Share{Part: 2, Parts: 2})
		for _, report := range []*pipeline.Report{f.run("out"), f.done(f.format("formatted", "work-1", "work-2"))} {
			if len(report.Cautions()) != cautions || report.Lookups[0].NotFound != 2 {
				t.Errorf("%s%s: %q, %+v", views, report.Command, report.Cautions(), report.Lookups)
			}
		}
	}
}

func TestAFailedAssertShowsOnlyItsFalseTests(t *testing.T) {
	f := newLedger(t, "  tie: {source: lines, columns: [{name: n, aggregate: count}, {name: amount, aggregate: sum}], assert: n + 1 = 4 AND amount * 2 = 15}\n")
	_, err := pipeline.Run(t.Context(), f.pass(), f.options("out"))
	f.fails(err, pipeline.ExitFailed, "fails: amount is 7, the left side is 14, the right side is 15")
}

func TestTheAdviceForAnEmptySumWorks(t *testing.T) {
	const views = "  none: {source: lines, where: amount > 9, columns: [{name: amount, aggregate: sum}]}\n  next: {source: none, columns: [{name: n, value: 'amount + 1'}]}\n"
	f := newLedger(t, views)
	_, err := pipeline.Run(t.Context(), f.pass(), f.options("out"))
	f.fails(err, pipeline.ExitFailed, "COALESCE(column, 0)")
	f = newLedger(t, strings.Replace(views, "amount + 1", "COALESCE(amount, 0) + 1", 1))
	if f.run("out"); f.outputs("out")["next.csv"] != "n\n1\n" {
		t.Error(f.outputs("out"))
	}
}

func TestATotalLineWithNoFigureIsLeftOut(t *testing.T) {
	f := newLedger(t, `  statement:
    source: lines
    columns: [{name: account, sort: asc}, amount, {name: balance, calculate: RUNNING(amount), within: account}]
    output: [report, html, xlsx]
`)
	f.run("out")
	outputs := f.outputs("out")
	if text := outputs["statement.txt"]; strings.Contains(text, "Grand total") || !strings.Contains(text, "Total B") || strings.Contains(outputs["statement.html"], `<tr data-level="0"`) {
		t.Error(text)
	}
}

func TestAMistakeInTheDefinitionsOutdatesTheirOutputs(t *testing.T) {
	f := newLedger(t, "  copy: {source: lines, columns: all}\n")
	good := f.tree(".")["pass.yaml"]
	f.run("out")
	f.plant("next.yaml", "files: {copy: {paths: out/copy.csv, fields: [account]}}\nviews: {again: {source: copy, columns: all}}\n")
	run := func(definition, out string, views ...string) error {
		_, err := pipeline.Run(t.Context(), pipeline.Pass{Definitions: f.paths(definition), Views: views}, f.options(out))
		return err
	}
	f.plant("other.yaml", good+"  bad: {source: nothing}\n")
	f.fails(run("other.yaml", "out"), pipeline.ExitRefused, "nothing")
	f.fails(run("pass.yaml", "out", "mistyped"), pipeline.ExitRefused, "mistyped")
	f.must(run("next.yaml", "next"))

	f.plant("pass.yaml", good+"  bad: {source: nothing}\n")
	f.fails(run("pass.yaml", "out"), pipeline.ExitRefused, "nothing")
	f.fails(run("next.yaml", "next"), pipeline.ExitFailed, "a later run there failed")
	if text := f.tree("out")["control-report.failed.txt"]; !strings.Contains(text, "Nothing ran") {
		t.Error(text)
	}
	f.plant("pass.yaml", good)
	f.run("out")
	f.must(run("next.yaml", "next"))
}
