package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestManualRecipes runs docs/recipes.md and wants each command's output to be exactly what the page shows.
// TestManualExamples only looks for the lines shown, so it would miss an extra row or a wrong order.
func TestManualRecipes(t *testing.T) {
	path := filepath.Join(projectRoot, "docs", "recipes.md")
	page := &pageScript{T: t, path: path}
	results := 0
	for _, block := range codeBlock.FindAllStringSubmatch(manualPages(t)[path], -1) {
		if block[1] == "yaml" {
			page.addYAML(block[2])
			continue
		}
		for _, step := range strings.Split("\n"+block[2], "\n$ ")[1:] {
			command, shown, _ := strings.Cut(step, "\n")
			page.addCommands("$ " + command)
			if shown != "" {
				results++
				page.files += fmt.Sprintf("-- result%d --\n%s\n", results, strings.TrimSuffix(shown, "\n"))
				page.add("cmp stdout $WORK/result%d", results)
			}
		}
	}
	if page.blocks == 0 || results < page.blocks {
		t.Fatalf("%s has %d recipes and shows %d results", path, page.blocks, results)
	}
	script := filepath.Join(t.TempDir(), "recipes.txtar")
	if err := os.WriteFile(script, []byte(page.commands+page.files), 0o600); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{Files: []string{script}, Cmds: scriptCommands, Setup: func(env *testscript.Env) error {
		return os.CopyFS(filepath.Join(env.WorkDir, "testdata", "recipes"), os.DirFS(filepath.Join(projectRoot, "testdata", "recipes")))
	}})
}
