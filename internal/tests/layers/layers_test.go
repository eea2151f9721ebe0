package layers

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/onepass/onepass/"

// layers lists folders from the top. A package imports only from its own folder and from lower layers.
var layers = [][]string{
	{"internal/tests"}, // helpers of tests, which may use any package, and which no other package imports
	{"bench"},
	{"cmd"},
	{"ops"},
	{"pipeline"},
	{"extract", "sortphase", "format"},
	{"logictable", "compute", "extractfile"},
	{"views"},
	{"control", "records"},
	{"codec", "store", "exit"},
	{"vector"},
	{"value"},
	{"internal"},
}

// place returns the layer and the folder that a package is in.
func place(t *testing.T, path string) (layer int, folder string) {
	for i, folders := range layers {
		for _, f := range folders {
			if (path == f || strings.HasPrefix(path, f+"/")) && len(f) > len(folder) {
				layer, folder = i, f
			}
		}
	}
	if folder == "" {
		t.Errorf("%s is in no layer", path)
	}
	return layer, folder
}

// list returns, for each package of the module, a list that go list knows.
func list(t *testing.T, field string) map[string][]string {
	t.Helper()
	output, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	lists := map[string][]string{}
	for line := range strings.Lines(string(output)) {
		words := strings.Fields(line)
		lists[strings.TrimPrefix(words[0], module)] = words[1:]
	}
	return lists
}

func TestImportsRunDown(t *testing.T) {
	for path, imports := range list(t, "Imports") {
		layer, folder := place(t, path)
		for _, imported := range imports {
			if imported, ours := strings.CutPrefix(imported, module); ours {
				if other, otherFolder := place(t, imported); otherFolder != folder && other <= layer {
					t.Errorf("%s imports %s, which is not beneath it", path, imported)
				}
			}
		}
	}
}

func TestBatchCommandsNeedNoServer(t *testing.T) {
	dependencies := list(t, "Deps")
	for _, path := range []string{"cmd/gvbmr95", "cmd/format", "pipeline"} {
		if len(dependencies[path]) == 0 || slices.ContainsFunc(dependencies[path], func(dependency string) bool {
			return strings.HasPrefix(dependency, "github.com/nats-io/") || strings.HasPrefix(dependency, "github.com/aws/")
		}) {
			t.Errorf("%s is missing, or depends on NATS or the AWS SDK", path)
		}
	}
}
