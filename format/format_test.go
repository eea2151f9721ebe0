package format_test

import (
	"fmt"

	"errors"

	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/control"
	. "github.com/onepass/onepass/internal/tests/formattest"
	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

func wantError(t *testing.T, got Result, want string) {
	t.Helper()
	if got.Err == nil || got.Err.Error() != want {
		t.Errorf("got error: %v\nwant:      %s", got.Err, want)
	}
}

func TestCalculationsMayComeInAnyOrder(t *testing.T) {
	double := views.Arithmetic(views.OpAdd, Read(2, Money), Read(2, Money), value.Exact)
	hidden := Aggregated("amount", Money, views.Sum)
	hidden.Hidden = true
	view := NewView(views.Summary, []views.Column{
		Calculated("half", Quotient(Read(1, double.Type), views.Integer(4))), Calculated("double", double), hidden,
	}, views.CSV)
	if got := string(RunLines(t, view, "1.00", "2.01").Files["csv"]); got != "half,double\n1.51,6.02\n" {
		t.Errorf("got %q", got)
	}
}

func TestDivisionsByZeroAreCounted(t *testing.T) {
	view := NewView(views.Summary, []views.Column{
		Key("entity", Text), Key("account", Text), Aggregated("amount", Money, views.Sum), Aggregated("units", Whole, views.Sum),
		Calculated("price", Quotient(Read(2, Money), Read(3, Whole))),
	}, views.CSV, views.Report)
	got := RunLines(t, view, "A,1,5,2", "B,1,5,0", "B,2,5,0", "C,1,5,"+Empty)
	if want := "entity,account,amount,units,price\nA,1,5.00,2,2.50\nB,1,5.00,0,\nB,2,5.00,0,\nC,1,5.00,,\n"; string(got.Files["csv"]) != want {
		t.Errorf("got %q", got.Files["csv"])
	}
	const subject = "view ledger, column price"
	want := []control.Event{
		{Kind: control.DividedByZero, Subject: subject, What: "a division by zero left the value empty", Count: 2, First: `the row for entity "B", account "1"`},
		{Kind: control.DividedByZero, Subject: subject, What: "a division by zero left a total empty", Count: 1, First: `the total for entity "B"`},
	}
	if !reflect.DeepEqual(got.Counts[0].Events, want) {
		t.Errorf("got %+v", got.Counts[0].Events)
	}
}

func TestAssert(t *testing.T) {
	lines, stated := Read(1, Whole), Read(2, Whole)
	tie := func(text string, condition *views.Expr) *views.View {
		view := NewView(views.Summary, []views.Column{
			Key("batch", Whole), Aggregated("lines", Whole, views.Count), Aggregated("stated", Whole, views.Max),
		}, views.CSV)
		view.Asserts = []views.Assert{{Text: text, Condition: condition}}
		return view
	}
	equal := tie("lines = stated", views.Compare(lines, views.Equal, stated))

	got := RunLines(t, equal, "1,1,2", "1,1,2", "2,1,1")
	want := []control.Asserted{{Text: "lines = stated", Holds: true, Rows: 2}}
	if got.Err != nil || !reflect.DeepEqual(got.Counts[0].Asserts, want) {
		t.Errorf("got %+v and %v", got.Counts, got.Err)
	}
	wantError(t, RunLines(t, equal), "view ledger: assert lines = stated fails because the view has no rows")
	wantError(t, RunLines(t, equal, "1,1,"+Empty), "view ledger: assert lines = stated fails: lines is 1, stated is empty on the row for batch 1")
	wantError(t, RunLines(t, equal, "1,1,1", "2,1,1", "3,1,7", "4,1,1", "5,1,9", "6,1,8"),
		"view ledger: assert lines = stated fails on 3 of 6 rows; on the first, lines is 1, stated is 7 on the row for batch 3")

	sum := tie("lines + 2 = stated", views.Compare(views.Arithmetic(views.OpAdd, lines, views.Integer(2), value.Exact), views.Equal, stated))
	wantError(t, RunLines(t, sum, "1,1,4"),
		"view ledger: assert lines + 2 = stated fails: lines is 1, stated is 4, the left side is 3, the right side is 4 on the row for batch 1")
}

func TestSumsMustFit(t *testing.T) {
	amount := Aggregated("amount", Money, views.Sum)
	columns := func() []views.Column { return []views.Column{Key("entity", Text), amount} }
	huge := strings.Repeat("9", 29)
	wantError(t, RunLines(t, NewView(views.Summary, columns(), views.CSV), "A,"+huge, "A,1"),
		`view ledger: column amount, on the row for entity "A": the sum 100000000000000000000000000000.00 has more than 31 digits: give the column fewer decimals`)
	wantError(t, RunLines(t, NewView(views.Summary, columns(), views.Report), "A,"+huge, "B,1"),
		`view ledger: column amount, on the grand total: the sum 100000000000000000000000000000.00 has more than 31 digits: give the column fewer decimals`)
	if got := RunLines(t, NewView(views.Summary, columns(), views.CSV), "A,"+huge, "B,1"); got.Err != nil {
		t.Errorf("a total that nothing shows: %v", got.Err)
	}

	amount.Format = value.Format{Usage: value.Packed, Length: 3, Decimals: 2, Signed: true}
	if got := RunLines(t, NewView(views.Summary, columns(), views.Report), "A,-999.99", "B,-999.99"); got.Err != nil {
		t.Errorf("a total need not fit a stated length: %v", got.Err)
	}
	wantError(t, RunLines(t, NewView(views.Summary, columns(), views.CSV), "A,1", "B,-999.99", "B,-0.01"),
		`view ledger: column amount, on the row for entity "B": the sum -1000.00 does not fit the column's type and length of 3: change them, or leave the length out`)
}

// TestAFailureLeavesNoThreadWaiting feeds the units as the sort does, which cancels nothing.
func TestAFailureLeavesNoThreadWaiting(t *testing.T) {
	view := NewView(views.Detail, []views.Column{Key("entity", Text), Subtotalled("amount", Money)}, views.Report, views.CSV)
	rows := slices.Concat(slices.Repeat([]string{"A," + strings.Repeat("9", 28)}, 50), slices.Repeat([]string{"B,1"}, 500))
	if got := RunLines(t, view, rows...); got.Err == nil || !strings.Contains(got.Err.Error(), "more than 31 digits") {
		t.Errorf("got %v", got.Err)
	}
}

func TestEveryFailureOfTheStoreSurfaces(t *testing.T) {
	var rows [][]string
	for i := range 1500 {
		rows = append(rows, []string{fmt.Sprint(i / 800), strings.Repeat(fmt.Sprint(i*i), 8), "1"})
	}
	broken := errors.New("the disk is full")
	for _, o := range []views.Output{
		{Format: views.CSV, Name: "a.csv.gz"},
		{Format: views.CSV, Name: "a.csv", SplitBy: new(0)},
		{Format: views.Fixed, Name: "a.dat", Trailer: []views.TrailerItem{{Aggregate: views.Count}}},
		{Format: views.HTML, Name: "a.html.zst"},
		{Format: views.JSONL, Name: "a.jsonl", Trailer: []views.TrailerItem{{Aggregate: views.Count}}},
		{Format: views.Parquet, Name: "a.parquet"},
		{Format: views.Report, Name: "a.txt"},
		{Format: views.XLSX, Name: "a.xlsx"},
	} {
		view := NewView(views.Detail, []views.Column{Key("batch", Whole), Plain("memo", Text), Subtotalled("amount", Money)})
		view.Outputs = []views.Output{o}
		for failing, reached := 1, true; reached; failing++ {
			operations := 0
			feed := Feed{Threads: 1, Unit: 1500, Batch: vector.Size, Memory: 1 << 12, Before: func(storetest.Operation) error {
				operations++
				if operations == failing {
					return broken
				}
				return nil
			}}
			err := feed.Run(t, Input{View: view, Rows: rows}).Err
			reached = operations >= failing
			if reached && !errors.Is(err, broken) || !reached && err != nil {
				t.Fatalf("%s, with operation %d of %d failing: %v", o.Name, failing, operations, err)
			}
		}
	}
}
