package report_test

import (
	"slices"

	"bytes"
	"fmt"
	"strings"
	"testing"

	. "github.com/onepass/onepass/internal/tests/formattest"
	"github.com/onepass/onepass/internal/tests/golden"
	"github.com/onepass/onepass/views"
)

func checkReport(t *testing.T, name string, view *views.View, lines ...string) {
	t.Helper()
	got := RunLines(t, view, lines...)
	if got.Err != nil {
		t.Fatal(got.Err)
	}
	golden.Check(t, name+".txt", got.Files["report"])
}

func trialBalance() *views.View {
	view := NewView(views.Summary, []views.Column{
		Key("entity", Text), Key("account", Text), Aggregated("balance", Money, views.Sum), Aggregated("lines", Whole, views.Count),
		Calculated("average", Quotient(Read(2, Money), Read(3, Whole))),
	}, views.Report)
	view.Title = "Trial balance"
	return view
}

var balances = []string{
	"North,Cash,1234567.89,1200", "North,Fees,-20,1", "North,Rent,-999.5,0", "South,Cash,0.05,3", "South,Receivables,-1233548.44,17",
}

func TestSummaryReport(t *testing.T) { checkReport(t, "summary", trialBalance(), balances...) }

func TestReportWithoutRows(t *testing.T) { checkReport(t, "no-rows", trialBalance()) }

func TestDetailReport(t *testing.T) {
	view := NewView(views.Detail, []views.Column{
		Key("region", Text), Key("account", Whole), Plain("posted", Date), Plain("journal", Whole),
		Subtotalled("amount", Money), Subtotalled("tax", Money), Plain("memo", Text),
	}, views.Report)
	view.Keys[0].PageBreak = true
	view.Columns[2].Heading, view.Columns[2].DateLook = "Date\nposted", "DD/MM/CCYY"
	view.Columns[4].Format.Mask = "PY12Y"
	view.Columns[5].Width = 12
	view.Outputs[0].Trailer = []views.TrailerItem{{Aggregate: views.Sum, Column: 4}}
	checkReport(t, "detail", view,
		Empty+",400100,20260105,100001,12,"+Empty+",Unassigned",
		"Europe,400100,20260105,100002,1500,300,Opening float", "Europe,400100,20260131,100003,-2750.25,-550.05,Refund",
		"Europe,510000,20260201,100004,99.99,20,")
}

func TestLabelsGetRoomOfTheirOwn(t *testing.T) {
	view := NewView(views.Detail, []views.Column{
		Subtotalled("amount", Money), Key("customer", Text), Key("order", Whole),
	}, views.Report)
	view.Columns[2].Hidden = true
	checkReport(t, "labels", view, "1,Amalgamated Holdings,1", "2,Amalgamated Holdings,1", "3,Bo,2")
}

func TestOddTextKeepsTheLayout(t *testing.T) {
	view := NewView(views.Detail, []views.Column{Key("name", Text), Plain("memo", Text), Subtotalled("amount", Money)}, views.Report)
	view.Title = "Two\nlines\f"
	checkReport(t, "odd-text", view,
		"Zürich,tab\there\r\nand\fmore,1", "Zürich,\x1b[2J\x01\x7f\u202eevil\xff,2", "東京,e\u0301 and 日本語,3")
}

func TestALongValueWidensOnlyItsOwnLine(t *testing.T) {
	view := NewView(views.ExtractOnly, []views.Column{Plain("memo", Text), Plain("amount", Money)}, views.Report)
	long := strings.Repeat("x", 400)
	lines := strings.Split(string(RunLines(t, view, long+",1", "short,2").Files["report"]), "\n")
	if lines[4] != long+"  1.00" || lines[5] != fmt.Sprintf("%-252s  2.00", "short") {
		t.Errorf("got %q", lines[4:6])
	}
}

func TestPages(t *testing.T) {
	for _, length := range []int{1, 8, 9, 13, 0} {
		view := trialBalance()
		view.Outputs[0].PageLength = length
		var rows []string
		for i := range 3000 {
			rows = append(rows, fmt.Sprintf("E%04d,A%04d,1,1", i*i/9000, i))
		}
		report := RunLines(t, view, rows...).Files["report"]
		pages, most := bytes.Split(report, []byte("\f")), map[int]int{1: 7, 0: 60}[length]
		for i, page := range pages {
			title, _, _ := strings.Cut(string(page), "\n")
			if !strings.HasSuffix(title, fmt.Sprintf("Page %d of %d", i+1, len(pages))) || bytes.Count(page, []byte("\n")) > max(length, most) {
				t.Fatalf("length %d, page %d of %d:\n%s", length, i+1, len(pages), page)
			}
		}
		if got := bytes.Count(report, []byte("\nE")); got != len(rows)+1 {
			t.Errorf("length %d: %d rows and endings", length, got)
		}
	}
}

func TestAReportOfSeveralTemporaryFiles(t *testing.T) {
	view := NewView(views.ExtractOnly, []views.Column{Plain("line", Whole), Plain("memo", Text)}, views.Report)
	in, memo := Input{View: view}, strings.Repeat("x", 4000)
	for i := range 9000 {
		in.Rows = append(in.Rows, []string{fmt.Sprint(1000 + i), memo})
	}
	rest := string(Feed{Threads: 2, Unit: 100, Batch: 20}.Run(t, in).Files["report"])
	for _, row := range in.Rows {
		var found bool
		if _, rest, found = strings.Cut(rest, "\n"+row[0]+"  "+memo); !found {
			t.Fatalf("line %s is missing or out of order", row[0])
		}
	}
}

func TestTooManyLevelsAreRefused(t *testing.T) {
	columns := append(slices.Repeat([]views.Column{Key("key", Whole)}, 254), Subtotalled("amount", Money))
	if err := Feeds[0].Run(t, Input{View: NewView(views.Detail, columns, views.Report)}).Err; err == nil || !strings.Contains(err.Error(), "at most 253 sort keys") {
		t.Errorf("got %v", err)
	}
}
