package split

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/format/csv"
	"github.com/onepass/onepass/format/html"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/tests/outputtest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

func TestFilesAreThoseOfTheirRows(t *testing.T) {
	table := outputtest.Random("a.csv", 2, 6000)
	table.Trailer = []views.TrailerItem{{Aggregate: views.Count}, {Aggregate: views.Sum, Column: 8}}
	want := map[string][]byte{}
	for text, label := range map[string]string{"EUR": "EUR", "a,b": "a%2Cb", "Zürich": "Zürich", "": "(blank)", outputtest.Empty: "(empty)"} {
		part := *table
		part.Lines = slices.DeleteFunc(slices.Clone(table.Lines), func(line []string) bool { return line[2] != text })
		want["a-"+label+".csv"] = part.Bytes(t, csv.Open)
	}
	table.SplitBy = new(2)
	for _, feed := range outputtest.Feeds {
		stage, result, err := table.Send(t, Opener(csv.Open), feed)
		if err != nil || result.Rows != 6000 || len(stage.Files) != len(want) || stage.MostOpen > feed.Threads {
			t.Fatalf("%+v: %d rows in %d files, %d open at once: %v", feed, result.Rows, len(stage.Files), stage.MostOpen, err)
		}
		for name, file := range stage.Files {
			if set := stage.Finished[name].Target.Set; !bytes.Equal(file, want[name]) || set != "a.csv" {
				t.Errorf("%+v: %s, of set %q, is not its rows", feed, name, set)
			}
		}
	}
}

func TestNames(t *testing.T) {
	long := strings.Repeat("x", 300)
	labels := map[string]string{
		"../../up": "%2E.%2F%2E.%2Fup", "C:\\x": "C%3A%5Cx", "end.": "end%2E", "New York": "New York", "1.5": "1.5", "a\x00*": "a%00%2A",
		"USD": "USD", "usd": "usd~2", "usd~2": "usd%7E2", "(empty)": "%28empty%29", "\u00c5": "\u00c5", "\u212b": "\u212b~2",
		long: long[:100], long + "y": long[:100] + "~2", "=1": "%3D1",
	}
	table := outputtest.New("sub/a.csv.gz", []output.Column{outputtest.Text("key", value.UTF8)})
	table.SplitBy = new(0)
	var want []string
	for text, label := range labels {
		table.Lines = append(table.Lines, []string{text})
		want = append(want, "sub/a-"+label+".csv.gz")
	}
	stage, result, err := table.Send(t, Opener(csv.Open), outputtest.Feeds[0])
	slices.Sort(want)
	if err != nil || !slices.Equal(slices.Sorted(maps.Keys(stage.Files)), want) {
		t.Errorf("got %q, want %q: %v", slices.Sorted(maps.Keys(stage.Files)), want, err)
	}
	if len(result.Events) != 1 || result.Events[0].Subject != table.Name || result.Events[0].Count != 1 {
		t.Errorf("events %+v", result.Events)
	}
}

func TestKeepsOnlyTotalsOfOneValue(t *testing.T) {
	for column, want := range map[int]map[string][3]int{
		0: {"a-North.html": {0, 1, 2}, "a-South.html": {0, 1, 1}},
		1: {"a-Cash.html": {0, 0, 2}, "a-Fees.html": {0, 0, 1}},
		2: {"a-2026-01-05.html": {}, "a-2026-01-31.html": {}, "a-2026-02-01.html": {}, "a-2026-03-15.html": {}},
	} {
		table := outputtest.Ledger("a.html")
		table.SplitBy = &column
		stage, _, err := table.Send(t, Opener(html.Open), outputtest.Feeds[1])
		got := map[string][3]int{}
		for name, file := range stage.Files {
			var totals [3]int
			for level := range totals {
				totals[level] = bytes.Count(file, fmt.Appendf(nil, "<tr data-level=\"%d\">", level))
			}
			got[name] = totals
		}
		if err != nil || !maps.Equal(got, want) {
			t.Errorf("split by column %d: totals by level %v, want %v: %v", column, got, want, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	table := outputtest.New("a.csv", []output.Column{outputtest.Number("id", 9, 0)})
	table.SplitBy = new(0)
	for id := range maxFiles + 1 {
		table.Lines = append(table.Lines, []string{fmt.Sprint(id)})
	}
	table.Fails(t, Opener(csv.Open), "more than 100000 values")
	table.Path = "-"
	table.Fails(t, Opener(csv.Open), "standard output")
}
