package definition

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/views"
)

func TestAFolderStandsForItsDefinitions(t *testing.T) {
	dir := t.TempDir()
	storetest.Plant(t, dir, map[string]string{"a.YML": "", "b.yaml": "", ".#b.yaml": "", "data.csv": "", "old.yaml/c.yaml": ""})
	documents, err := Documents([]string{filepath.Join(dir, "b.yaml"), dir})
	var names []string
	for _, document := range documents {
		names = append(names, filepath.Base(document.Path))
	}
	if err != nil || !slices.Equal(names, []string{"b.yaml", "a.YML"}) {
		t.Errorf("got %v, %v", names, err)
	}
}

func TestExportsMayKeepTheirHostNames(t *testing.T) {
	dir, files := t.TempDir(), map[string]string{}
	for _, name := range []string{"GVB.PROD.SALES", "LEDGER", "LEDGER.BAK", "RISK.XML", "RISK.OLD", "stock.bak"} {
		files[name] = "<?xml version=\"1.0\"?>\n<safrxml></safrxml>"
	}
	storetest.Plant(t, dir, files)
	documents, err := Documents([]string{dir})
	var names []string
	for _, document := range documents {
		names = append(names, filepath.Base(document.Path))
	}
	if err != nil || !slices.Equal(names, []string{"GVB.PROD.SALES", "LEDGER", "RISK.XML"}) {
		t.Errorf("got %v, %v", names, err)
	}
}

func TestRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	storetest.Plant(t, ".", map[string]string{"pass.yaml": "", "WBXML": "\uFEFF\n<?xml version='1.0'?>", "data/sales.csv": ""})
	for paths, want := range map[string]string{"": "name a pass file", "pass.yaml WBXML": "cannot make one pass", "data": "holds no pass file"} {
		if _, err := Read(strings.Fields(paths), views.Settings{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", paths, err, want)
		}
	}
}
