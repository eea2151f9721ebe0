package extract_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

// folder writes files into a new folder, and returns it with the pass whose file is pass.yaml there.
func folder(t *testing.T, files map[string]string) (dir string, pass pipeline.Pass) {
	t.Helper()
	dir = t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir, pipeline.Pass{Definitions: []string{filepath.Join(dir, "pass.yaml")}}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
