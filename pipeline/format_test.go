package pipeline_test

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/onepass/onepass/extractfile"
	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
)

// essentials is what a report must say alike, however the pass was run.
func essentials(report *pipeline.Report) (facts []any) {
	for _, view := range report.Views {
		facts = append(facts, view.Extracted, view.RowsWritten, view.Totals)
	}
	return append(facts, report.Sources, report.References, report.Lookups, report.Fingerprint, report.InBalance)
}

func TestExtractAndFormatGiveWhatRunGives(t *testing.T) {
	f := newFixture(t, 20_000)
	ran := f.run("run")
	for _, compression := range []string{"", "s2", "zstd"} {
		f.done(pipeline.Extract(t.Context(), f.pass(), pipeline.ExtractOptions{Options: f.options("work"), Compression: compression}))
		formatted := f.done(f.format("out", "work"))
		got := f.outputs("out")
		got["copy.csv"] = f.tree("work")["copy.csv"]
		f.sameOutputs(got, f.outputs("run"))
		if got, want := essentials(formatted), essentials(ran); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}

func TestRunCountsTheExtractFilesThatItDoesNotWrite(t *testing.T) {
	f := newFixture(t, 10)
	ran, extracted := f.run("run"), f.extract("work", f.pass(), pipeline.Share{})
	const records, headers, control = 30, 3, 1
	for _, report := range []*pipeline.Report{ran, extracted} {
		if file := report.ExtractFiles[1]; file.Name != "EXTR002" || file.Records != records+headers+control || report.Views[1].HeaderRecords != headers {
			t.Errorf("%s: %+v", report.Command, report.ExtractFiles)
		}
	}
}

func TestSharesJoinInOrder(t *testing.T) {
	f := newFixture(t, 20_000)
	ran := f.run("run")
	for _, parts := range []int{1, 2, 5} {
		var folders []string
		for part := parts; part > 0; part-- {
			folders = append(folders, fmt.Sprint("share", part))
			f.extract(folders[len(folders)-1], f.pass(), pipeline.Share{Part: part, Parts: parts})
		}
		formatted := f.done(f.format("out", folders...))
		f.sameOutputs(f.outputs("out"), f.outputs("run"))
		if got, want := essentials(formatted), essentials(ran); !reflect.DeepEqual(got, want) {
			t.Errorf("%d shares:\ngot  %+v\nwant %+v", parts, got, want)
		}
	}
}

func TestFormattingSomeViews(t *testing.T) {
	f := newFixture(t, 10)
	f.run("run")
	f.extract("work", f.pass(), pipeline.Share{Part: 1, Parts: 1})
	extracts := pipeline.Extracts{Paths: f.paths("work"), Views: []string{"copy"}, Bindings: []pipeline.Binding{{Name: "copy", Path: f.path("out/sent.csv")}}}
	f.done(pipeline.Format(t.Context(), extracts, f.options("out")))
	f.sameOutputs(f.outputs("out"), map[string]string{"sent.csv": f.tree("run")["copy.csv"]})
	extracts.Views = []string{"by_twon"}
	_, err := pipeline.Format(t.Context(), extracts, f.options("out"))
	f.fails(err, pipeline.ExitRefused, "did you mean by_town?")
}

func TestSitesFollowInTheOrderGiven(t *testing.T) {
	f := newFixture(t, 10)
	f.plant("returns.txt", "")
	for _, site := range []string{"1", "2"} {
		pass := f.pass()
		pass.Bindings = []pipeline.Binding{{Name: "sales", Path: f.path("sales-" + site + ".txt")}}
		f.extract("whole"+site, pass, pipeline.Share{})
		pass.Parms = []string{"RUN_DATE=2026013" + map[string]string{"2": "1", "1": "0"}[site]}
		f.extract("a"+site, pass, pipeline.Share{Part: 1, Parts: 2})
		f.extract("b"+site, pass, pipeline.Share{Part: 2, Parts: 2})
	}
	pass := f.pass()
	pass.Bindings = []pipeline.Binding{{Name: "sales", Path: f.path("sales-2.txt")}, {Name: "sales", Path: f.path("sales-1.txt")}}
	f.done(pipeline.Run(t.Context(), pass, f.options("run")))
	want := f.outputs("run")

	f.done(pipeline.Format(t.Context(), pipeline.Extracts{Sites: [][]string{f.paths("b2", "a2"), f.paths("a1", "b1")}}, f.options("sites")))
	f.sameOutputs(f.outputs("sites"), want)
	f.done(f.format("wholes", "whole2", "whole1"))
	delete(want, "copy.csv")
	f.sameOutputs(f.outputs("wholes"), want)
}

func TestExtractsThatAreRefused(t *testing.T) {
	second := pipeline.Share{Part: 2, Parts: 2}
	again := func(f fixture) { f.extract("2", f.pass(), second) }
	edit := func(f fixture, name string, change func(string) string) {
		f.plant("2/"+name, change(f.tree("2")[name]))
	}
	flip := func(content string) string {
		middle := len(content) / 2
		return content[:middle] + string([]byte{content[middle] ^ 1}) + content[middle+1:]
	}
	const manifest = "EXTR002" + extractfile.ManifestSuffix
	for name, c := range map[string]struct {
		harm  func(f fixture)
		given string
		words string
	}{
		"missing share": {given: "2", words: "share 1/2 is missing"},
		"same folder":   {given: "1 2 1", words: "given twice"},
		"same file":     {given: "1 2 2/EXTR001", words: "given twice"},
		"some files":    {given: "1 2/EXTR001", words: "a file is missing"},
		"no extract":    {given: "1 nowhere", words: "nowhere"},
		"copy":          {func(f fixture) { storetest.Plant(f, f.path("3"), f.tree("2")) }, "1 2 3", "given twice"},
		"share again":   {func(f fixture) { f.extract("3", f.pass(), second) }, "1 2 3", "share 2/2 is given twice"},
		"other count":   {func(f fixture) { f.extract("2", f.pass(), pipeline.Share{Part: 2, Parts: 3}) }, "1 2", "shares of 2 and of 3"},
		"whole again": {func(f fixture) {
			f.extract("3", f.pass(), pipeline.Share{})
			f.extract("4", f.pass(), pipeline.Share{})
		}, "3 4", "would count twice"},
		"definitions": {func(f fixture) { f.plant("pass.yaml", strings.Replace(salesPass, "> floor", "< floor", 1)); again(f) }, "1 2", "definitions differ"},
		"references":  {func(f fixture) { f.plant("shops.csv", "id,town\nS0,Leeds\nS1,Hull\n"); again(f) }, "1 2", "reference data differ"},
		"input":       {func(f fixture) { f.plant("sales-2.txt", sales(9, 50)); again(f) }, "1 2", "inputs differ"},
		"input list":  {func(f fixture) { f.plant("sales-3.txt", ""); again(f) }, "1 2", "inputs differ"},
		"parameters": {func(f fixture) {
			pass := f.pass()
			pass.Params = map[string]string{"floor": "1"}
			f.extract("2", pass, second)
		}, "1 2", "parameters differ: floor"},
		"run date": {func(f fixture) {
			pass := f.pass()
			pass.Parms = []string{"RUN_DATE=20260201"}
			f.extract("2", pass, second)
		}, "1 2", "run dates differ"},
		"cut":              {func(f fixture) { edit(f, "EXTR002", func(s string) string { return s[:len(s)-44] }) }, "1 2", "EXTR002"},
		"flipped":          {func(f fixture) { edit(f, "EXTR002", flip) }, "1 2", "EXTR002"},
		"flipped manifest": {func(f fixture) { edit(f, manifest, flip) }, "1 2", "EXTR002"},
		"newer version": {func(f fixture) {
			edit(f, manifest, func(s string) string { return regexp.MustCompile(`(?i)"version": ?`).ReplaceAllString(s, "${0}9") })
		}, "1 2", "version"},
		"lost file":     {func(f fixture) { f.must(os.Remove(f.path("2/EXTR002"))) }, "1 2", "EXTR002"},
		"lost manifest": {func(f fixture) { f.must(os.Remove(f.path("2/" + manifest))) }, "1 2", "EXTR002"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 50)
			f.extract("1", f.pass(), pipeline.Share{Part: 1, Parts: 2})
			again(f)
			if c.harm != nil {
				c.harm(f)
			}
			report, err := f.format("out", strings.Fields(c.given)...)
			f.fails(err, pipeline.ExitFailed, c.words)
			f.sameOutputs(f.outputs("out"), nil)
			if report.InBalance || f.tree("out")["control-report.failed.json"] == "" {
				t.Error("the failure has no report")
			}
		})
	}
}

func TestSharesThatDifferInTheMiddleOfAFile(t *testing.T) {
	f := newFixture(t, 20_000)
	f.extract("1", f.pass(), pipeline.Share{Part: 1, Parts: 2})
	content := sales(1, 20_000)
	f.plant("sales-1.txt", content[:160_000]+"S1change0000001\n"+content[160_016:])
	f.extract("2", f.pass(), pipeline.Share{Part: 2, Parts: 2})
	_, err := f.format("out", "1", "2")
	f.fails(err, pipeline.ExitFailed, "inputs differ, in sales (sales-1.txt)")
}

func TestAssemblingDraftsGivesWhatRunGives(t *testing.T) {
	f := newFixture(t, 50)
	ran := f.run("run")
	f.extract("1", f.pass(), pipeline.Share{Part: 1, Parts: 2})
	f.extract("2", f.pass(), pipeline.Share{Part: 2, Parts: 2})
	outline, err := pipeline.Survey(f.pass())
	f.must(err)
	var drafts []string
	for _, group := range outline.Groups {
		options := f.options("draft-" + group[0])
		options.Storage = pipeline.Drafts(options.Storage)
		f.done(pipeline.Format(t.Context(), pipeline.Extracts{Paths: f.paths("1", "2"), Views: group}, options))
		drafts = append(drafts, options.Out)
	}
	_, err = pipeline.Assemble(t.Context(), f.pass(), drafts[1:], f.options("out"))
	f.fails(err, pipeline.ExitFailed, "view by_town was never formatted")

	assembled := f.done(pipeline.Assemble(t.Context(), f.pass(), drafts, f.options("out")))
	f.sameOutputs(f.outputs("out"), f.outputs("run"))
	if got, want := append(essentials(assembled), assembled.Outputs), append(essentials(ran), ran.Outputs); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}
