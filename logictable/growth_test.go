package logictable_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/passfile"
)

func TestAChainOfLookupsTakesRowsInProportion(t *testing.T) {
	const steps, rowsPerStep = 300, 80
	for name, chain := range map[string]struct{ derived, column string }{
		"with fallbacks":     {derived: "COALESCE(l%[1]d.k, d%[2]d)"},
		"with a column each": {derived: "l%[1]d.k", column: "{name: c%[1]d, value: l%[1]d.k, default: 0}, "},
		"with both":          {derived: "COALESCE(l%[1]d.k, d%[2]d)", column: "d%d, "},
	} {
		derived, lookups, columns := "d0: {value: k}", "", ""
		for i := 1; i <= steps; i++ {
			derived += fmt.Sprintf(", d%d: {value: %q}", i, fmt.Sprintf(chain.derived, i, i-1))
			lookups += fmt.Sprintf("  l%d: {file: links, match: {k: d%d}}\n", i, i-1)
			if chain.column != "" {
				columns += fmt.Sprintf(chain.column, i)
			}
		}
		program := compile(t, fmt.Sprintf(`
files:
  starts: {paths: starts.csv, fields: [{name: k, type: number}], derived: {%s}}
  links: {paths: links.csv, fields: [{name: k, type: number}]}
lookups:
%s
views: {v: {source: starts, columns: [%s{name: last, value: d%d, default: 0}]}}`, derived, lookups, columns, steps))
		if rows := len(program.Sets[0].Rows); rows > steps*rowsPerStep {
			t.Errorf("a chain of %d lookups %s takes %d rows", steps, name, rows)
		}
	}
}

// listsPass returns a pass that has a view for each IN list.
func listsPass(field string, lists ...string) string {
	text := "files: {f: {paths: f.csv, fields: [code, {name: amount, type: number, decimals: 2}]}}\nviews:\n"
	for i, list := range lists {
		text += fmt.Sprintf("  v%d: {source: f, where: '%s IN (%s)', columns: [code]}\n", i, field, list)
	}
	return text
}

func TestOnlyEqualListsAreShared(t *testing.T) {
	for field, lists := range map[string][]string{
		"code":   {`"a", "b", "cd", "e"`, `"a", "bc", "d", "e"`, `"a", "b", "cd", "f"`},
		"amount": {"1, 2, 3, 45", "1, 2, 3, 4.5", "1, 2, 3, -45"},
	} {
		probes := 0
		for _, e := range compile(t, listsPass(field, append(lists, lists...)...)).Sets[0].Expressions() {
			if e.Function == "IN" {
				probes++
			}
		}
		if probes != len(lists) {
			t.Errorf("%d lists for %s, each used twice, make %d probes", len(lists), field, probes)
		}
	}
}

func TestCompilingAListDoesNotCopyItsConstants(t *testing.T) {
	const constants, bytesEach = 10_000, 200
	list := make([]string, constants)
	for i := range list {
		list[i] = fmt.Sprintf(`"a%d"`, i)
	}
	pass, err := passfile.Read([]views.Document{{Path: "pass.yaml", Content: []byte(listsPass("code", strings.Join(list, ",")))}}, views.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if _, err := logictable.Compile(pass); err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	if each := (after.TotalAlloc - before.TotalAlloc) / constants; each > bytesEach {
		t.Errorf("compiling allocates %d bytes for each constant", each)
	}
}
