package logictable_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/golden"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/passfile"
)

func compile(t *testing.T, text string) *logictable.Program {
	t.Helper()
	pass, err := passfile.Read([]views.Document{{Path: "pass.yaml", Content: []byte(text)}}, views.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	program, err := logictable.Compile(pass)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func everyFunction(t *testing.T) *logictable.Program {
	t.Helper()
	text, err := os.ReadFile("testdata/every-function.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return compile(t, string(text))
}

func TestListing(t *testing.T) {
	var listing bytes.Buffer
	if err := everyFunction(t).List(&listing); err != nil {
		t.Fatal(err)
	}
	golden.Check(t, "every-function.txt", listing.Bytes())
}

func TestEveryBranchGoesForward(t *testing.T) {
	program := everyFunction(t)
	for _, set := range slices.Concat(program.Sets, program.Pipes) {
		for i, row := range set.Rows {
			if row.Function.Effect.Branches() && (row.True <= i || row.False <= i) {
				t.Errorf("row %d (%s) branches back", row.Number, row.Code())
			}
		}
	}
}

func TestViewsShareEqualWork(t *testing.T) {
	expressions := func(views int) (int, int) {
		text := `
files:
  sales: {paths: sales.csv, format: csv, fields: [{name: item, type: text}, {name: quantity, type: number}]}
  items: {paths: items.csv, format: csv, fields: [{name: id, type: text}, {name: price, type: number, decimals: 3}]}
lookups:
  item: {file: items, match: {id: item}}
views:
`
		for i := range views {
			text += fmt.Sprintf("  v%d: {source: sales, where: quantity > 0, columns: [{name: c%d, value: quantity * item.price, decimals: 2}]}\n", i, i)
		}
		program := compile(t, text)
		return len(program.Sets[0].Expressions()), len(program.Joins)
	}
	one, _ := expressions(1)
	if many, joins := expressions(20); many != one || joins != 1 {
		t.Errorf("20 equal views have %d expressions and %d joins; one view has %d and 1", many, joins, one)
	}
}

// The manual's table of functions is the catalogue; -update writes it afresh.
func TestManualListsTheCatalogue(t *testing.T) {
	const page, heading = "../../docs/logic-table.md", "| code | what the row does |\n| --- | --- |\n"
	text, err := os.ReadFile("testdata/" + page)
	if err != nil {
		t.Fatal(err)
	}
	want, _, _ := strings.Cut(string(text), heading)
	want += heading
	for _, f := range logictable.Catalogue() {
		if f.Does == "" {
			t.Errorf("%s has no description", f.Stem)
		}
		want += fmt.Sprintf("| `%s%s` | %s |\n", f.Stem, "xy"[:f.Operands], f.Does)
	}
	golden.Check(t, page, []byte(want))
}

func TestSortKeysAreTracedToTheirTable(t *testing.T) {
	program := compile(t, `
files:
  sales: {paths: sales.csv, fields: [item]}
  items: {paths: items.csv, fields: [id, note, town]}
lookups: {item: {file: items, match: {id: item}}}
views: {v: {source: sales, columns: [item.note, {name: town, value: UPPER(item.town), default: none, sort: asc}]}}`)
	table := program.Tables[0]
	if keys := program.SortKeysFrom(table); len(keys) != 1 || table.Values[keys[0]].Name != "town" {
		t.Errorf("the keys are the values %v", keys)
	}
}
