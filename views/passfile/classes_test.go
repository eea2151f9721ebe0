package passfile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

func TestALookupIsMadeOnceThoughItsKeyIsUsedBeforeItsClassTest(t *testing.T) {
	const files = `
files:
  events: {paths: events.txt, format: lines, fields: [{name: id, length: 1}], derived: {town: {value: branch.town}}}
  accounts: {paths: accounts.txt, format: lines, fields: [{name: id, length: 1}, {name: branch, type: zoned, length: 2}]}
  branches: {paths: branches.txt, format: lines, fields: [{name: number, type: zoned, length: 2}, {name: town, length: 5}]}
lookups:
  account: {file: accounts, match: {id: id}}
  branch: {file: branches, match: {number: account.branch}}
  towns: {file: branches, match: {number: 1}, duplicates: all}
views:
`
	const view = "  v: {source: events, each: towns, where: 'ISNUMERIC(account.branch)', columns: [town, {name: again, value: branch.town}]}"
	dir := t.TempDir()
	for name, content := range map[string]string{"pass.yaml": files + view, "events.txt": "A\nB\nA\n", "accounts.txt": "A01\nB02\n", "branches.txt": "01LEEDS\n02YORK \n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	report, err := pipeline.Run(t.Context(), pipeline.Pass{Definitions: []string{filepath.Join(dir, "pass.yaml")}}, pipeline.Options{Out: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	for _, lookup := range report.Lookups {
		if lookup.Found != 3 {
			t.Errorf("%s found %d records for 3 events", lookup.Name, lookup.Found)
		}
	}
}
