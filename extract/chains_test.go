package extract_test

import (
	"fmt"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

func TestAChainOfLookupsCountsEachJoinOnceForAView(t *testing.T) {
	// Each step follows a link, or stays where it is if there is none. Key 1 leads to 2 and then to 3, where the links end.
	const steps = 30
	derived, lookups := "d0: {value: k}", ""
	for i := 1; i <= steps; i++ {
		derived += fmt.Sprintf(`, d%d: {value: "COALESCE(l%[1]d.next, d%d)"}`, i, i-1)
		lookups += fmt.Sprintf("  l%d: {file: links, match: {k: d%d}}\n", i, i-1)
	}
	dir, pass := folder(t, map[string]string{"starts.csv": lines("k 1 7"), "links.csv": lines("k,next 1,2 2,3"), "pass.yaml": fmt.Sprintf(`
files:
  starts: {paths: starts.csv, fields: [{name: k, type: number}], derived: {%s}}
  links: {paths: links.csv, fields: [{name: k, type: number}, {name: next, type: number}]}
lookups:
%s
views:
  some: {source: starts, where: k = 1, columns: [{name: last, value: d%d}]}
  all: {source: starts, columns: [{name: last, value: d%[3]d}]}
`, derived, lookups, steps)})
	report, err := pipeline.Run(t.Context(), pass, pipeline.Options{Out: dir})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := read(t, dir, "some.csv")+read(t, dir, "all.csv"), lines("last 3 last 3 7"); got != want {
		t.Errorf("the rows are %q, want %q", got, want)
	}
	// For key 1, the second view reuses the joins from the last back to l2, which is the first of them to have a record.
	for i, reused := range []int64{0, steps - 1} {
		if v := report.Views[i]; v.LookupsPerformed != steps || v.LookupsReused != reused {
			t.Errorf("view %s performed %d joins and reused %d, want %d and %d", v.Name, v.LookupsPerformed, v.LookupsReused, steps, reused)
		}
	}
}
