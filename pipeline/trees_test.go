package pipeline_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/onepass/onepass/pipeline"
)

func newTreeFixture(t *testing.T) fixture {
	f := fixture{t, t.TempDir()}
	f.plant("chart.csv", "id,name,above\n3,<Pay>,2\n1,Profit,\n2,Costs,1\n4,Sales,1\n")
	f.plant("journal.csv", "id,month,amount\n3,Jan,-5\n4,Feb,20\n2,Jan,-1\n9,Feb,100\n3,Feb,-7\n")
	f.plant("pass.yaml", `
files:
  chart: {paths: chart.csv, fields: [id, name, above]}
  journal: {paths: journal.csv, fields: [id, month, {name: amount, type: number}]}
lookups:
  node: {file: chart, match: {id: id}, parent: above}
views:
  balances: {source: journal, columns: [{name: id, sort: asc}, {name: month, sort: asc}, {name: amount, aggregate: sum}]}
  results:
    source: balances
    each: node
    columns:
      - {name: line, value: node.name, default: Other, sort: tree}
      - {name: month, sort: desc}
      - {name: amount, aggregate: sum}
      - {name: so_far, calculate: RUNNING(amount), within: line, hidden: true}
    output: [{format: xlsx, across: month}, {format: html, across: month}, report]
  later: {source: results, columns: [line, so_far]}
`)
	return f
}

func TestATreeIsIndentedAndFolds(t *testing.T) {
	f := newTreeFixture(t)
	f.run("out")
	outputs := f.outputs("out")
	book, err := excelize.OpenReader(strings.NewReader(outputs["results.xlsx"]))
	f.must(err)
	rows, err := book.GetRows("results")
	f.must(err)
	var got []string
	for i, row := range rows[1:] {
		id, _ := book.GetCellStyle("results", fmt.Sprint("A", i+2))
		style, err := book.GetStyle(id)
		f.must(err)
		outline, err := book.GetRowOutlineLevel("results", i+2)
		f.must(err)
		got = append(got, fmt.Sprint(row, style.Alignment.Indent, outline))
	}
	if want := "[[Profit -6 13 7] 0 0 [Costs -6 -7 -13] 1 1 [<Pay> -5 -7 -12] 2 2 [Sales  20 20] 1 1 [Other  100 100] 0 0 [Grand total -6 113 107] 0 0]"; fmt.Sprint(got) != want {
		t.Errorf("the workbook has %v", got)
	}
	if !strings.Contains(outputs["results.html"], `<tr data-steps="2"><td class="node" style="--steps: 2">&lt;Pay&gt;</td>`) {
		t.Error(outputs["results.html"])
	}
	// Without across, each node has a total of its months.
	if !regexp.MustCompile(`(?s)\n    <Pay> +Feb +-7\n.*Total <Pay> +-12\n.*Grand total +107\n`).MatchString(outputs["results.txt"]) {
		t.Error(outputs["results.txt"])
	}
	if want := "line,so_far\nProfit,-6\nProfit,7\nCosts,-6\nCosts,-13\n<Pay>,-5\n<Pay>,-12\nSales,20\nOther,100\n"; outputs["later.csv"] != want {
		t.Error(outputs["later.csv"])
	}
}

func TestDrillFollowsANodeToTheRecordsBeneathIt(t *testing.T) {
	f := newTreeFixture(t)
	pass := f.pass()
	pass.Views = []string{"results"}
	var listing strings.Builder
	found, err := pipeline.Drill(t.Context(), pass, map[string]string{"line": "Costs"}, &listing, f.options("unused"))
	f.must(err)
	if want := "[[journal.csv 1 3 Jan -5] [journal.csv 3 2 Jan -1] [journal.csv 5 3 Feb -7]]"; fmt.Sprint(f.table(listing.String())) != want || found.Totals[0].AtExtract != "-13" {
		t.Errorf("%s%+v", &listing, found)
	}
}
