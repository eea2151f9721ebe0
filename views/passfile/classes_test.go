package passfile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

func TestALookupIsMadeOnceWhereverItsKeyIsClassTested(t *testing.T) {
	const files = `
files:
  events: {paths: events.txt, format: lines, fields: [{name: id, length: 1}]}
  accounts: {paths: accounts.txt, format: lines, fields: [{name: id, length: 1}, {name: branch, type: zoned, length: 2}]}
  branches: {paths: branches.txt, format: lines, fields: [{name: number, type: zoned, length: 2}, {name: town, length: 5}]}
lookups:
  account: {file: accounts, match: {id: id}}
  branch: {file: branches, match: {number: account.branch}}
views:
`
	const uses, tests = ": {source: events, columns: [branch.town]}\n", ": {source: events, where: ISNUMERIC(account.branch), columns: [branch.town]}\n"
	for _, views := range []string{"  a" + uses + "  b" + tests, "  a" + tests + "  b" + uses} {
		dir := t.TempDir()
		for name, content := range map[string]string{"pass.yaml": files + views, "events.txt": "A\nB\nA\n", "accounts.txt": "A01\nB02\n", "branches.txt": "01LEEDS\n02YORK \n"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		report, err := pipeline.Run(t.Context(), pipeline.Pass{Definitions: []string{filepath.Join(dir, "pass.yaml")}}, pipeline.Options{Out: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		if len(report.Lookups) != 2 || report.Lookups[0].Found != 3 || report.Lookups[1].Found != 3 {
			t.Errorf("with\n%sthe lookups are %+v, want two that each find 3", views, report.Lookups)
		}
	}
}
