package oracle

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
)

// These are small cases of what random passes seldom reach.

func runExample(t *testing.T, files map[string]string) *pipeline.Report {
	t.Helper()
	dir := t.TempDir()
	storetest.Plant(t, dir, files)
	pass := pipeline.Pass{Definitions: []string{filepath.Join(dir, "pass.yaml")}}
	report, err := pipeline.Run(t.Context(), pass, pipeline.Options{Out: filepath.Join(dir, "out")})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestAKeyThatIsCommonestOnlyOverAllSources(t *testing.T) {
	keys := func(often string) string {
		return "id\n" + strings.Join(strings.Split(strings.Repeat(often, 3)+"zz", ""), "\n") + "\n"
	}
	report := runExample(t, map[string]string{
		"east.csv": keys("abcdefghij"), "west.csv": keys("klmnopqrst"), "known.csv": "id\ny\n",
		"pass.yaml": `
files:
  east:  {paths: east.csv, fields: [id]}
  west:  {paths: west.csv, fields: [id]}
  known: {paths: known.csv, fields: [id]}
lookups:
  entry: {file: known, match: {id: id}}
views:
  strays: {source: [east, west], where: ISNOTFOUND(entry), columns: [id]}
`})
	if got := report.Lookups[0].Missing; len(got) != 10 || got[0] != (pipeline.ReportMissingKey{Key: "z", Count: 4, Quoted: `"z"`}) {
		t.Errorf("got %v, want ten keys, of which z is first with 4", got)
	}
}
