package examples

import (
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
)

func TestRunningBalance(t *testing.T) {
	for _, language := range []string{"python", "cobol", "go"} {
		t.Run(language, func(t *testing.T) {
			running := pipeline.Exit{Name: "running", Command: exitCommand(t, language, "balance"), Dir: exitsFolder}
			pass, out := pipeline.Pass{Definitions: []string{exitsFolder + "/statement.yaml"}, Exits: []pipeline.Exit{running}}, t.TempDir()
			_, err := pipeline.Run(t.Context(), pass, pipeline.Options{Out: out})
			if got := storetest.Tree(t, out)["statement.csv"]; err != nil || got != storetest.Tree(t, exitsFolder)["statement.want"] {
				t.Errorf("got %v and\n%s", err, got)
			}
		})
	}
}
