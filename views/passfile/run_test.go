package passfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/onepass/onepass/pipeline"
)

// TestRuns runs each archive's pass.yaml. Its files under out/ are the outputs
// to expect; or else each line of its file `error` is a part of the message.
func TestRuns(t *testing.T) {
	paths, _ := filepath.Glob("testdata/runs/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			dir, out := t.TempDir(), t.TempDir()
			if err := txtar.Write(archive, dir); err != nil {
				t.Fatal(err)
			}
			pass := pipeline.Pass{Definitions: []string{filepath.Join(dir, "pass.yaml")}, Parms: []string{"RUN_DATE=20260331"}}
			_, failure := pipeline.Run(t.Context(), pass, pipeline.Options{Out: out})
			for _, file := range archive.Files {
				if name, isOutput := strings.CutPrefix(file.Name, "out/"); isOutput {
					if failure != nil {
						t.Fatal(failure)
					}
					if got, _ := os.ReadFile(filepath.Join(out, name)); string(got) != string(file.Data) {
						t.Errorf("%s is\n%s\nwant\n%s", name, got, file.Data)
					}
				}
				for part := range strings.Lines(string(file.Data)) {
					if part = strings.TrimSpace(part); file.Name == "error" && (failure == nil || !strings.Contains(failure.Error(), part)) {
						t.Errorf("the error is %v, want %q in it", failure, part)
					}
				}
			}
		})
	}
}
