package pipeline_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/store"
)

const (
	feedHeader = "item,amount\n"
	feedRows   = feedHeader + "Desk,10.25\nLamp,19.50\n"
	// feedPass takes more keys for its file.
	feedPass = `
files:
  feed: {format: csv, paths: feed.csv, fields: [item, {name: amount, type: number, decimals: 2}]%s}
views:
  items: {source: feed, columns: [{name: item, sort: asc}, {name: amount, aggregate: sum}], output: {format: csv, path: sub/items.csv}}
`
)

func newFeed(t *testing.T) fixture {
	f := fixture{t, t.TempDir()}
	f.plant("pass.yaml", fmt.Sprintf(feedPass, ""))
	f.plant("feed.csv", feedRows)
	return f
}

// feeding is a pass whose feed is those files.
func (f fixture) feeding(definition string, names ...string) pipeline.Pass {
	pass := pipeline.Pass{Definitions: f.paths(definition), Parms: []string{"RUN_DATE=20260131"}}
	for _, path := range f.paths(names...) {
		pass.Bindings = append(pass.Bindings, pipeline.Binding{Name: "feed", Path: path})
	}
	return pass
}

func (f fixture) try(pass pipeline.Pass, out string) (*pipeline.Report, error) {
	return pipeline.Run(f.Context(), pass, f.options(out))
}

func gzipped(text string, level int) string {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, level)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return b.String()
}

func TestAFileReachedTwice(t *testing.T) {
	f := newFeed(t)
	long := feedRows + strings.Repeat("Bulb,1.00\n", 10_000)
	for name, content := range map[string]string{
		"copy.csv": feedRows, "fast.csv.gz": gzipped(feedRows, gzip.NoCompression), "small.csv.gz": gzipped(feedRows, gzip.BestCompression),
		"other.csv": strings.Replace(feedRows, "10.25", "10.26", 1), "none-1.csv": feedHeader, "none-2.csv": feedHeader,
		"long.csv": long + "Rug,1.00\n", "longer.csv.gz": gzipped(long+"Rug,2.00\n", 1), "allow.yaml": fmt.Sprintf(feedPass, ", copies: allow"),
	} {
		f.plant(name, content)
	}
	for _, twice := range [][]string{{"feed.csv", "feed.csv"}, {"feed.csv", "other.csv", "copy.csv"}, {"feed.csv", "small.csv.gz"}, {"fast.csv.gz", "small.csv.gz"}} {
		_, err := f.try(f.feeding("pass.yaml", twice...), "out")
		f.fails(err, pipeline.ExitFailed, "copies: allow")
		_, err = pipeline.Extract(t.Context(), f.feeding("pass.yaml", twice...), pipeline.ExtractOptions{Options: f.options("out"), Share: pipeline.Share{Part: 2, Parts: 2}})
		f.fails(err, pipeline.ExitFailed, "copies: allow")
		f.done(f.try(f.feeding("allow.yaml", twice...), "out"))
	}
	f.done(f.try(f.feeding("pass.yaml", "feed.csv", "other.csv", "none-1.csv", "none-2.csv", "long.csv", "longer.csv.gz"), "out"))
}

func TestEveryWayOfReadingGivesOneChecksum(t *testing.T) {
	f := newFeed(t)
	content := feedRows + strings.Repeat("Bulb,1.00\n", 70_000)
	f.plant("feed.csv", content)
	want, _ := store.SumBlocks(t.Context(), strings.NewReader(content))

	sample, piped, fromPipe := f.pass(), f.pass(), f.options("out")
	sample.Parms = []string{"SOURCE_RECORD_LIMIT=1"}
	piped.Bindings = []pipeline.Binding{{Name: "feed", Path: "-"}}
	fromPipe.Storage.(*store.Local).Stdin = strings.NewReader(content)
	f.extract("1", f.pass(), pipeline.Share{Part: 1, Parts: 2})
	f.extract("2", f.pass(), pipeline.Share{Part: 2, Parts: 2})
	for way, report := range map[string]*pipeline.Report{
		"whole": f.run("out"), "sample": f.done(f.try(sample, "out")),
		"stream": f.done(pipeline.Run(t.Context(), piped, fromPipe)), "shares": f.done(f.format("out", "2", "1")),
	} {
		if got := report.Sources[0].Checksum; got != want {
			t.Errorf("%s: the checksum is %q, want %s", way, got, want)
		}
	}
}

func TestReviewingAChangedInput(t *testing.T) {
	f := newFeed(t)
	report := f.run("before")
	if checked, err := pipeline.VerifyInputs(t.Context(), nil, report); checked != 1 || err != nil {
		t.Fatal(checked, err)
	}
	// The totals stay as they were.
	f.plant("feed.csv", feedHeader+"Lamp,19.50\nDesk,10.25\n")
	_, err := pipeline.VerifyInputs(t.Context(), nil, report)
	f.fails(err, pipeline.ExitFailed, "feed.csv has changed")
	f.run("after")
	changes, err := pipeline.Compare(t.Context(), nil, f.path("before"), f.path("after"))
	if err != nil || len(changes) != 1 || !strings.Contains(string(changes.Text()), "feed.csv") {
		t.Errorf("%v: %s", err, changes.Text())
	}
}

func TestVerifyingNamesThatAreNotUTF8(t *testing.T) {
	f := newFeed(t)
	if os.WriteFile(f.path("b\xfccher.csv"), []byte(feedRows), 0o600) != nil {
		t.Skip("this file system takes only UTF-8 names")
	}
	pass := f.feeding("pass.yaml", "b\xfccher.csv")
	pass.Bindings = append(pass.Bindings, pipeline.Binding{Name: "items", Path: f.path("out/ums\xe4tze.csv")})
	f.done(f.try(pass, "out"))
	_, err := pipeline.VerifyInputs(t.Context(), nil, f.done(pipeline.Verify(t.Context(), nil, f.path("out"))))
	f.must(err)
	f.plant("out/ums\xe4tze.csv", "other")
	_, err = pipeline.Verify(t.Context(), nil, f.path("out"))
	f.fails(err, pipeline.ExitFailed, "has changed")
}

func TestReadingAnEarlierRunsOutput(t *testing.T) {
	f := newFeed(t)
	const output = "close/sub/items.csv"
	f.plant("next.yaml", fmt.Sprintf(feedPass, ", invalid: stop"))
	f.plant("cut.csv", feedRows+"Ru")
	next := func() (*pipeline.Report, error) { return f.try(f.feeding("next.yaml", output), "next") }
	closed := f.run("close")
	if by := f.done(next()).Sources[0].OutputOf; by.Fingerprint != closed.Fingerprint || !strings.Contains(f.tree("next")["control-report.txt"], by.Started) {
		t.Errorf("the report names the run %+v", by)
	}

	// The failure of another pass in that folder says nothing of this output.
	_, err := f.try(f.feeding("next.yaml", "cut.csv"), "close")
	f.fails(err, pipeline.ExitFailed, "cut.csv")
	f.done(next())

	f.plant("pass.yaml", fmt.Sprintf(feedPass, "")+"# edited\n")
	_, err = f.try(f.feeding("pass.yaml", "cut.csv"), "close")
	f.fails(err, pipeline.ExitFailed, "cut.csv")
	_, err = next()
	f.fails(err, pipeline.ExitFailed, "a later run there failed")

	f.run("close")
	f.plant(output, strings.Replace(feedRows, "10.25", "99.25", 1))
	_, err = next()
	f.fails(err, pipeline.ExitFailed, "has changed since the run")
}

func TestSharesHaveOneBatchDate(t *testing.T) {
	f := newFeed(t)
	shareOn := func(part int, day string) {
		pass := f.pass()
		pass.Parms = append(pass.Parms, "BATCH_DATE="+day)
		f.extract(fmt.Sprint(part), pass, pipeline.Share{Part: part, Parts: 2})
	}
	shareOn(1, "20260131")
	shareOn(2, "20260201")
	f.done(f.format("out", "1", "2")) // The pass does not use the date.

	f.plant("pass.yaml", fmt.Sprintf(feedPass, "")+"  dated: {source: feed, columns: [{name: day, value: BATCHDATE()}]}\n")
	shareOn(1, "20260131")
	shareOn(2, "20260201")
	_, err := f.format("out", "1", "2")
	f.fails(err, pipeline.ExitFailed, "BATCH_DATE=")
	shareOn(2, "20260131")
	f.done(f.format("out", "1", "2"))
	if got := f.tree("out")["dated.csv"]; strings.Count(got, "2026-01-31") != 2 {
		t.Errorf("got %q", got)
	}
}
