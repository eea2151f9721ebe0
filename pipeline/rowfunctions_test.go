package pipeline_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

// rowsPass has groups that span many units, and that do not fit the least memory.
const rowsPass = `
files:
  moves:
    paths: moves-*.csv
    fields: [region, {name: shop, type: number}, customer, {name: amount, type: number}]
views:
  statement:
    source: moves
    columns:
      - {name: region, sort: asc}
      - amount
      - {name: n, calculate: ROW(), within: region}
      - {name: balance, calculate: RUNNING(amount), within: region}
      - {name: all, calculate: TOTAL(amount), within: region}
      - {name: before, calculate: PREVIOUS(customer), within: region}
      - {name: after, calculate: NEXT(customer), within: region}
      - {name: part, calculate: 'ALLOCATE(1000003, shop)', within: region}
      - {name: shop, hidden: true}
      - {name: customer, hidden: true}
  leaders:
    source: moves
    columns: [region, customer, amount, {name: place, calculate: RANK(), within: region}, {name: all, calculate: TOTAL(amount)}]
    order: [region, amount desc]
    having: place <= 7
  least:
    source: moves
    columns: [{name: amount, sort: asc}, customer]
    limit: 30
  shops:
    source: moves
    columns:
      - {name: region, sort: asc}
      - {name: shop, sort: asc}
      - {name: customers, value: customer, aggregate: count_distinct}
      - {name: middle, value: amount, aggregate: median}
      - {name: latest, value: customer, aggregate: last}
    having: shop <> 3
    output: [csv, report]
  overall:
    source: moves
    columns: [{name: customers, value: customer, aggregate: count_distinct}, {name: middle, value: amount, aggregate: median}]
`

type move struct {
	region, customer string
	shop, amount     int
}

func newMoves(t *testing.T, count int) (fixture, []move) {
	f, random := fixture{t, t.TempDir()}, rand.New(rand.NewPCG(7, 0))
	f.plant("pass.yaml", rowsPass)
	var moves []move
	for part := range 2 {
		lines := []string{"region,shop,customer,amount"}
		for range count / 2 {
			m := move{[]string{"North", "North", "North", "South", "West"}[random.IntN(5)], fmt.Sprint("C", random.IntN(count/4)), 1 + random.IntN(5), random.IntN(20_000) - 5_000}
			moves, lines = append(moves, m), append(lines, fmt.Sprintf("%s,%d,%s,%d", m.region, m.shop, m.customer, m.amount))
		}
		f.plant(fmt.Sprint("moves-", part, ".csv"), strings.Join(lines, "\n")+"\n")
	}
	return f, moves
}

func sumOf(moves []move, of func(move) int) (sum int) {
	for _, m := range moves {
		sum += of(m)
	}
	return sum
}

func amountOf(m move) int { return m.amount }

func only(moves []move, keep func(move) bool) []move {
	return slices.DeleteFunc(slices.Clone(moves), func(m move) bool { return !keep(m) })
}

// statisticsOf gives the distinct customers and the median amount.
func statisticsOf(moves []move) (int, string) {
	customers := map[string]bool{}
	var amounts []int
	for _, m := range moves {
		customers[m.customer], amounts = true, append(amounts, m.amount)
	}
	slices.Sort(amounts)
	return len(customers), fmt.Sprintf("%.1f", float64(amounts[(len(amounts)-1)/2]+amounts[len(amounts)/2])/2)
}

func statementOf(moves []move) (lines []string) {
	const pool = 1000003
	weights, all := sumOf(moves, func(m move) int { return m.shop }), sumOf(moves, amountOf)
	parts, places, left := make([]int, len(moves)), make([]int, len(moves)), pool
	for i, m := range moves {
		parts[i], places[i] = pool*m.shop/weights, i
		left -= parts[i]
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(pool*moves[b].shop%weights, pool*moves[a].shop%weights) })
	for _, i := range places[:left] {
		parts[i]++
	}
	padded, balance := slices.Concat([]move{{}}, moves, []move{{}}), 0
	for i, m := range moves {
		balance += m.amount
		lines = append(lines, fmt.Sprintf("%s,%d,%d,%d,%d,%s,%s,%d", m.region, m.amount, i+1, balance, all, padded[i].customer, padded[i+2].customer, parts[i]))
	}
	return lines
}

// rowsWanted works out the CSV outputs of rowsPass the plain way.
func rowsWanted(moves []move) map[string]string {
	statement, leaders := []string{"region,amount,n,balance,all,before,after,part"}, []string{"region,customer,amount,place,all"}
	least, shops := []string{"amount,customer"}, []string{"region,shop,customers,middle,latest"}
	for _, region := range []string{"North", "South", "West"} {
		own := only(moves, func(m move) bool { return m.region == region })
		statement = append(statement, statementOf(own)...)
		for _, shop := range []int{1, 2, 4, 5} {
			some := only(own, func(m move) bool { return m.shop == shop })
			customers, middle := statisticsOf(some)
			shops = append(shops, fmt.Sprintf("%s,%d,%d,%s,%s", region, shop, customers, middle, some[len(some)-1].customer))
		}
		slices.SortStableFunc(own, func(a, b move) int { return cmp.Compare(b.amount, a.amount) })
		for _, m := range only(own, func(m move) bool { return m.amount >= own[6].amount }) {
			place := 1 + slices.IndexFunc(own, func(other move) bool { return other.amount == m.amount })
			leaders = append(leaders, fmt.Sprintf("%s,%s,%d,%d,%d", region, m.customer, m.amount, place, sumOf(moves, amountOf)))
		}
	}
	for _, m := range slices.SortedStableFunc(slices.Values(moves), func(a, b move) int { return cmp.Compare(a.amount, b.amount) })[:30] {
		least = append(least, fmt.Sprintf("%d,%s", m.amount, m.customer))
	}
	customers, middle := statisticsOf(moves)
	files := map[string]string{"overall.csv": fmt.Sprintf("customers,middle\n%d,%s\n", customers, middle)}
	for name, lines := range map[string][]string{"statement": statement, "leaders": leaders, "least": least, "shops": shops} {
		files[name+".csv"] = strings.Join(lines, "\n") + "\n"
	}
	return files
}

func TestRowFunctionsAndStatisticsHoweverTheyAreRun(t *testing.T) {
	f, moves := newMoves(t, 50_000)
	want := rowsWanted(moves)
	customers, middle := statisticsOf(only(moves, func(m move) bool { return m.shop != 3 }))
	check := func(folders ...string) {
		t.Helper()
		got := map[string]string{}
		for _, folder := range folders {
			maps.Copy(got, f.outputs(folder))
		}
		report := strings.Join(strings.Fields(strings.ReplaceAll(got["shops.txt"], ",", "")), " ")
		if total := fmt.Sprint("Grand total ", customers, " ", middle, " "); !strings.Contains(report, total) {
			t.Errorf("%v: the report lacks %q:\n%s", folders, total, got["shops.txt"])
		}
		delete(got, "shops.txt")
		f.sameOutputs(got, want)
	}
	for i, o := range []pipeline.Options{{Threads: 1}, {Threads: 4, BatchSize: 700}, {Threads: 3, BatchSize: 100, Memory: 2 << 20}} {
		folder := fmt.Sprint("run", i)
		o.Out, o.Temp = f.path(folder), f.path("temp")
		f.done(pipeline.Run(t.Context(), f.pass(), o))
		check(folder)
	}
	f.extract("a", f.pass(), pipeline.Share{Part: 1, Parts: 2})
	f.extract("b", f.pass(), pipeline.Share{Part: 2, Parts: 2})
	f.done(f.format("shared", "b", "a"))
	check("shared")
}

// runRows runs one view of some rows of g, a and b, which have 38 digits.
func runRows(t *testing.T, view string, rows ...string) (string, error) {
	t.Helper()
	outputs, _, err := staged(t, map[string]string{
		"pass.yaml": "files:\n  in: {paths: in.csv, skip: [], fields: [g, {name: a, type: number}, {name: b, type: number}]}\nviews:\n  v: {source: in, " + view + "}\n",
		"in.csv":    "g,a,b\n" + strings.Join(rows, "\n") + "\n",
	}, pipeline.Options{})
	_, body, _ := strings.Cut(outputs["v.csv"], "\n")
	return strings.Join(strings.Fields(body), " "), err
}

func TestRowFunctionsAtTheirEdges(t *testing.T) {
	const big, most = "9000000000000000000", "99999999999999999999999999999999999999"
	const allocate = "columns: [{name: a, hidden: true}, {name: b, hidden: true}, {name: part, calculate: 'ALLOCATE(a, b)'}]"
	const running = "columns: [{name: a, hidden: true}, {name: sum, calculate: RUNNING(a)}]"
	for _, c := range []struct{ view, rows, want, failure string }{
		{view: running, rows: "x," + big + ", x," + big + ", x,-1,", want: big + " 18000000000000000000 17999999999999999999"},
		{view: running, rows: "x," + most + ", x,1,", failure: "more than 38 digits"},
		{view: allocate, rows: "x,100000000000000000000,100000000000000000000 x,100000000000000000000,200000000000000000000", want: "33333333333333333333 66666666666666666667"},
		{view: allocate, rows: "x,,1 x,,2", want: `"" ""`},
		{view: allocate, rows: "x,5,1 x,5,", failure: "the weight is empty"},
		{view: allocate, rows: "x,5,1 x,5,-1", failure: "the weight -1 is negative"},
		{view: allocate, rows: "x,5,1 x,,1", failure: "the amount is empty, but 5"},
		{view: allocate, rows: "x,5,0", failure: "all the weights are 0"},
		{view: "columns: [a, {name: third, calculate: RUNNING(a / 3), decimals: 2}]", rows: "x,1, x,1, x,1,", want: "1,0.33 1,0.67 1,1.00"},
		{view: "columns: [a, {name: third, calculate: RUNNING(a / 3)}]", failure: "third needs decimals"},
		{view: "columns: [a, {name: n, calculate: RANK()}]", failure: "RANK needs an order"},
		{view: "columns: [a], having: ROW() < 3", failure: "ROW belongs in a column's calculate"},
		{view: "columns: [{name: g, sort: asc}, {name: a, within: g}]", failure: "within is only for"},
		{view: "columns: [a, {name: n, calculate: PREVIOUS(n)}]", failure: "depends on itself"},
		{view: "columns: [{name: g, sort: asc, page_break: true}, a], order: a", failure: "cannot have a page of their own"},
		{view: "columns: [{name: g, aggregate: median}]", failure: "has no median"},
		{view: "columns: [{name: m, value: a / b, aggregate: median}]", failure: "m needs decimals"},
		{view: "columns: [{name: m, value: a / b, aggregate: average, decimals: 3}]", rows: "x,1,3 x,1,6", want: "0.250"},
		{view: "columns: [{name: a, aggregate: average, decimals: 1, default: 10}]", rows: "x,1, x,,", want: "5.5"},
		{view: "columns: [{name: n, aggregate: count}, {name: r, calculate: ROW()}], where: a > 9, order: n", rows: "x,1,", want: "0,1"},
	} {
		got, err := runRows(t, c.view, strings.Fields(cmp.Or(c.rows, "x,1,1"))...)
		if got != c.want || (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%s of %s: got %q and %v; want %q and %q", c.view, c.rows, got, err, c.want, c.failure)
		}
	}
}
