package pipeline_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
)

const version1Folder = "testdata/version1"

func TestVersion1ExtractsFormatAsTheyDid(t *testing.T) {
	for formatted, extracts := range map[string][]string{
		"pass-formatted": {"pass"}, "shares-formatted": {"share2", "share1"}, "export-formatted": {"export"},
	} {
		f := fixture{t, t.TempDir()}
		storetest.Plant(t, f.dir, storetest.Tree(t, version1Folder))
		report := f.done(f.format("out", extracts...))
		got := f.outputs("out")
		maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasPrefix(name, ".") })
		f.sameOutputs(got, f.outputs(formatted))

		was, now := jsonOf(t, f.tree(formatted)["control-report.json"]), reportAsJSON(t, report)
		for _, key := range []string{"fingerprint", "run_date", "parameters", "sources", "references", "views", "lookups"} {
			checkKept(t, formatted+" "+key, was[key], now[key])
		}
	}
}

func TestVersion1ReportsOpenWhole(t *testing.T) {
	for _, name := range []string{"pass", "pass-formatted", "share1", "share2", "shares-formatted", "export", "export-formatted"} {
		f := fixture{t, t.TempDir()}
		storetest.Plant(t, f.dir, storetest.Tree(t, filepath.Join(version1Folder, name)))
		report := f.done(pipeline.Verify(t.Context(), nil, f.dir))
		was := jsonOf(t, f.tree("")["control-report.json"])
		delete(was, "version")
		checkKept(t, name, was, reportAsJSON(t, report))
	}
}

func jsonOf(t *testing.T, text string) (object map[string]any) {
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func reportAsJSON(t *testing.T, report *control.Report) map[string]any {
	text, err := report.JSON()
	if err != nil {
		t.Fatal(err)
	}
	return jsonOf(t, string(text))
}

// checkKept reports any JSON value that has changed or gone. Objects may have gained keys.
func checkKept(t *testing.T, path string, was, now any) {
	switch was := was.(type) {
	case map[string]any:
		now, _ := now.(map[string]any)
		for key := range was {
			checkKept(t, path+"."+key, was[key], now[key])
		}
	case []any:
		now, _ := now.([]any)
		if len(now) != len(was) {
			t.Errorf("%s had %d entries, and has %d", path, len(was), len(now))
			return
		}
		for i := range was {
			checkKept(t, fmt.Sprintf("%s[%d]", path, i), was[i], now[i])
		}
	default:
		if was != now {
			t.Errorf("%s was %v, and is %v", path, was, now)
		}
	}
}
