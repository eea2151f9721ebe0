package pipeline_test

import (
	"path/filepath"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
)

func TestAFailedDraftKeepsItsRejects(t *testing.T) {
	dir := t.TempDir()
	storetest.Plant(t, dir, map[string]string{
		"pass.yaml": "files: {feed: {paths: feed.csv, fields: [{name: amount, type: number}]}}\n" +
			"views: {total: {source: feed, columns: [{name: amount, aggregate: sum}], assert: amount = 12}}",
		"feed.csv":             "amount\n5\nseven\n",
		"out/rejects/feed.csv": "half corrected",
	})
	pass, draft, out := pipeline.Pass{Definitions: []string{filepath.Join(dir, "pass.yaml")}}, filepath.Join(dir, "draft"), filepath.Join(dir, "out")
	_, err := pipeline.Run(t.Context(), pass, pipeline.Options{Out: draft, MaxRejects: 1, Storage: pipeline.Drafts(pipeline.LocalStorage())})
	if pipeline.ExitCode(err) != pipeline.ExitFailed {
		t.Fatal(err)
	}
	report, err := pipeline.Assemble(t.Context(), pass, []string{draft}, pipeline.Options{Out: out})
	if pipeline.ExitCode(err) != pipeline.ExitFailed || len(report.Outputs) != 2 || report.Outputs[0].Path != "rejects/2-feed.csv" {
		t.Fatalf("%v, with %+v", err, report.Outputs)
	}
	if files := storetest.Tree(t, out); files["rejects/feed.csv"] != "half corrected" || files["rejects/2-feed.csv"] != "amount\nseven\n" {
		t.Error(files)
	}
}
