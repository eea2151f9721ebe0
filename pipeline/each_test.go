package pipeline_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

// wovenPass has a view that gets rows from a record itself, from its entries, and from the records that those find.
const wovenPass = `
files:
  orders: {paths: orders.txt, format: lines, copybook: orders.cpy}
  parts: {paths: parts.csv, fields: [kit, part]}
lookups:
  content: {file: parts, match: {kit: what}, duplicates: all}
views:
  lines: {source: orders, each: line, columns: [id, {name: what, value: kit}, units]}
  heads: {source: orders, columns: [id, {name: what, value: '"head"'}, {name: units, value: 0}]}
  contents: {source: lines, each: content, where: ISFOUND(content), columns: [id, {name: what, value: content.part}, units]}
  all: {source: [heads, lines, contents], columns: [id, what, units]}
  steps: {source: all, columns: [what, {name: before, value: PRIOR(what)}]}
  last: {source: [heads, contents], columns: [{name: id, sort: asc}, {name: what, aggregate: last}, {name: units, aggregate: sum}]}
`

const ordersCopybook = `01 ORDER.
 05 ID PIC 999.
 05 LINES PIC 9999.
 05 LINE OCCURS 0 TO 9999 DEPENDING ON LINES.
  10 KIT PIC X.
  10 UNITS PIC 9.
`

// newWovenFixture plants orders, of which the spoilt ones have a bad last entry, and returns the rows that the others give to the view all.
func newWovenFixture(t *testing.T, pass string, spoilt ...int) (f fixture, rows [][3]string) {
	f = fixture{t, t.TempDir()}
	kits, parts := map[byte]int{'A': 1, 'B': 3, 'Z': 2500}, "kit,part\n"
	for kit, size := range kits {
		for i := range size {
			parts += fmt.Sprintf("%c,%c%d\n", kit, kit, i)
		}
	}
	var orders strings.Builder
	for id := 1; id <= 40; id++ {
		entries := strings.Repeat("A1B2C3", id%4)
		switch id {
		case 7:
			entries = "B4Z5A6"
		case 9, 22:
			entries = strings.Repeat("A7C8", 1100)
		}
		if slices.Contains(spoilt, id) {
			fmt.Fprintf(&orders, "%03d%04d%sA?\n", id, len(entries)/2+1, entries)
			continue
		}
		fmt.Fprintf(&orders, "%03d%04d%s\n", id, len(entries)/2, entries)
		for ; entries != ""; entries = entries[2:] {
			for i := range kits[entries[0]] {
				rows = append(rows, [3]string{fmt.Sprint(id), fmt.Sprint(entries[:1], i), entries[1:2]})
			}
			// The reader contents has a lower id than all, and so has each line first.
			rows = append(rows, [3]string{fmt.Sprint(id), entries[:1], entries[1:2]})
		}
		rows = append(rows, [3]string{fmt.Sprint(id), "head", "0"})
	}
	f.plant("pass.yaml", pass)
	f.plant("orders.cpy", ordersCopybook)
	f.plant("orders.txt", orders.String())
	f.plant("parts.csv", parts)
	return f, rows
}

func TestRowsOfSeveralFansKeepTheirOrder(t *testing.T) {
	// Without the view that looks back, batches hold many records.
	for _, pass := range []string{wovenPass, strings.Replace(wovenPass, "PRIOR(what)", "what", 1)} {
		for _, spoilt := range [][]int{nil, {3, 22}} {
			f, rows := newWovenFixture(t, pass, spoilt...)
			var all, steps strings.Builder
			for i, row := range rows {
				fmt.Fprintln(&all, strings.Join(row[:], ","))
				if pass == wovenPass {
					i = max(i-1, 0)
				}
				fmt.Fprintf(&steps, "%s,%s\n", row[1], rows[i][1])
			}
			for _, size := range []int{3, 0} {
				out := fmt.Sprint("out", size)
				options := f.options(out)
				options.BatchSize, options.MaxRejects = size, int64(len(spoilt))
				if report, err := pipeline.Run(t.Context(), f.pass(), options); err != nil || !report.InBalance || len(report.Rejects) != len(spoilt) {
					t.Fatalf("%v: %+v", err, report)
				}
				if got := f.outputs(out); got["all.csv"] != "id,what,units\n"+all.String() || got["steps.csv"] != "what,before\n"+steps.String() ||
					!strings.Contains(got["last.csv"], "\n7,head,12518\n") {
					t.Errorf("batches of %d, with %v spoilt: the rows differ", size, spoilt)
				}
			}
		}
	}
}

func TestTheFirstFaultOfAnyFanStopsTheRun(t *testing.T) {
	// The first fan fails only at a later record than the second does, and the record's own logic later still.
	f, _ := newWovenFixture(t, `
files:
  orders: {paths: orders.txt, format: lines, copybook: orders.cpy}
  parts: {paths: parts.csv, fields: [kit, part]}
lookups:
  content: {file: parts, match: {kit: '"Z"'}, duplicates: all}
views:
  a: {source: orders, each: content, columns: [{name: x, value: 1 / (id - 30), decimals: 1}]}
  b: {source: orders, each: line, columns: [units]}
  c: {source: orders, columns: [{name: x, value: 1 / (id - 35), decimals: 1}]}
`, 22)
	for _, size := range []int{1, 32, 0} {
		options := f.options("out")
		options.BatchSize = size
		_, err := pipeline.Run(t.Context(), f.pass(), options)
		if fault, _ := errors.AsType[*pipeline.DataError](err); fault == nil || fault.Record != 22 || fault.Field != "units(2201)" {
			t.Errorf("batches of %d: %v", size, err)
		}
	}
}
