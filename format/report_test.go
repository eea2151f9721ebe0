package format_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/onepass/onepass/format/formattest"
	"github.com/onepass/onepass/internal/golden"
	"github.com/onepass/onepass/views"
)

func checkReport(t *testing.T, name string, view *views.View, lines ...string) {
	t.Helper()
	got := run(t, view, lines...)
	if got.Err != nil {
		t.Fatal(got.Err)
	}
	golden.Check(t, name+".txt", got.Files["report"])
}

func trialBalance() *views.View {
	view := newView(views.Summary, []views.Column{
		key("entity", textType), key("account", textType), aggregated("balance", moneyType, views.Sum), aggregated("lines", wholeType, views.Count),
		calculated("average", quotient(read(2, moneyType), read(3, wholeType))),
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
	view := newView(views.Detail, []views.Column{
		key("region", textType), key("account", wholeType), plain("posted", dateType), plain("journal", wholeType),
		subtotalled("amount", moneyType), subtotalled("tax", moneyType), plain("memo", textType),
	}, views.Report)
	view.Keys[0].PageBreak = true
	view.Columns[2].Heading, view.Columns[2].DateLook = "Date\nposted", "DD/MM/CCYY"
	view.Columns[4].Format.Mask = "PY12Y"
	view.Columns[5].Width = 12
	view.Outputs[0].Trailer = []views.TrailerItem{{Aggregate: views.Sum, Column: 4}}
	checkReport(t, "detail", view,
		empty+",400100,20260105,100001,12,"+empty+",Unassigned",
		"Europe,400100,20260105,100002,1500,300,Opening float", "Europe,400100,20260131,100003,-2750.25,-550.05,Refund",
		"Europe,510000,20260201,100004,99.99,20,")
}

func TestLabelsGetRoomOfTheirOwn(t *testing.T) {
	view := newView(views.Detail, []views.Column{
		subtotalled("amount", moneyType), key("customer", textType), key("order", wholeType),
	}, views.Report)
	view.Columns[2].Hidden = true
	checkReport(t, "labels", view, "1,Amalgamated Holdings,1", "2,Amalgamated Holdings,1", "3,Bo,2")
}

func TestOddTextKeepsTheLayout(t *testing.T) {
	view := newView(views.Detail, []views.Column{key("name", textType), plain("memo", textType), subtotalled("amount", moneyType)}, views.Report)
	view.Title = "Two\nlines\f"
	checkReport(t, "odd-text", view,
		"Zürich,tab\there\r\nand\fmore,1", "Zürich,\x1b[2J\x01\x7f\u202eevil\xff,2", "東京,e\u0301 and 日本語,3")
}

func TestALongValueWidensOnlyItsOwnLine(t *testing.T) {
	view := newView(views.ExtractOnly, []views.Column{plain("memo", textType), plain("amount", moneyType)}, views.Report)
	long := strings.Repeat("x", 400)
	lines := strings.Split(string(run(t, view, long+",1", "short,2").Files["report"]), "\n")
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
		report := formattest.Run(t, formattest.Input{View: view, Rows: rowsOf(rows...)}).Files["report"]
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
	view := newView(views.ExtractOnly, []views.Column{plain("line", wholeType), plain("memo", textType)}, views.Report)
	in, memo := formattest.Input{View: view}, strings.Repeat("x", 4000)
	for i := range 9000 {
		in.Rows = append(in.Rows, []string{fmt.Sprint(1000 + i), memo})
	}
	rest := string(formattest.Feed{Threads: 2, Unit: 100, Batch: 20}.Run(t, in).Files["report"])
	for _, row := range in.Rows {
		var found bool
		if _, rest, found = strings.Cut(rest, "\n"+row[0]+"  "+memo); !found {
			t.Fatalf("line %s is missing or out of order", row[0])
		}
	}
}
