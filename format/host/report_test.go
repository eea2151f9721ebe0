package host_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onepass/onepass/format/host"
	"github.com/onepass/onepass/internal/tests/formattest"
	"github.com/onepass/onepass/internal/tests/golden"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

func bins() builder {
	b := newView(views.Summary, views.HostReport)
	b.key("Zone", text(1), views.HostKey{Label: "Zone", SubtotalLabel: "Sum", Subtotal: true})
	b.key("Bin", text(3), views.HostKey{AsData: true})
	b.number("Qty", masked(6, "LN10N"), views.HostSum)
	return b
}

var binRows = []string{"E|A01|7", "E|A01|5", "E|A02|5", "W|B07|3"}

func TestSummaryReport(t *testing.T) { golden.Check(t, "summary.txt", bins().both(t, binRows...)) }

func TestEmptyReport(t *testing.T) { golden.Check(t, "empty.txt", bins().both(t)) }

func TestFilterAndZeroSuppression(t *testing.T) {
	b := bins()
	b.Host.ZeroSuppress, b.Host.Filter = true, views.Compare(col(3), views.Less, views.Integer(100))
	golden.Check(t, "suppressed.txt", b.both(t, "E|A01|7", "E|A01|-7", "E|A02|5", "E|A03|500", "N|C01|200", "S|D01|4", "S|D02|-4", "W|B07|3"))
}

func TestPagesWithHeaderAndFooter(t *testing.T) {
	b := newView(views.Detail, views.HostReport)
	b.key("", text(2), views.HostKey{Label: "Depot", SubtotalLabel: "Total", Subtotal: true})
	b.key("", masked(6, "LY10N"), views.HostKey{Label: "Rack", Subtotal: true, Format: value.Format{Usage: value.SortablePacked, Length: 3}})
	b.data("Item", text(6)).Headings[1] = "code"
	b.number("Cost", masked(10, "PY12Y"), views.HostSum).HeadingJustify = value.Centre
	b.title(0, 7)
	b.Host.PageSize = 16
	b.Host.Header = []views.HostItem{
		{Function: "PGNUM", Row: 1, Order: 4, Justify: value.Right}, {Function: "CONAM", Row: 1, Order: 1},
		{Function: "VWNAM", Row: 1, Order: 2, Justify: value.Centre}, {Function: "TEXT", Row: 1, Order: 3, Justify: value.Right, Text: "Page", Length: 5},
		{Function: "VWID", Row: 2, Justify: value.Centre}, {Function: "RDATE", Row: 2, Order: 1, Justify: value.Right},
	}
	b.Host.Footer = []views.HostItem{{Function: "VWOWN", Row: 1}, {Function: "PTIME", Row: 1, Order: 1}, {Function: "FDATE", Row: 1, Order: 2, Justify: value.Right}}
	var rows []string
	for i := range 12 {
		rows = append(rows, fmt.Sprintf("N%d|X'F0%d200'|I%03d|%d.125|Leeds %d", i/9, 1+i/6, i, 300*i-600, i/9))
	}
	golden.Check(t, "pages.txt", b.both(t, rows...))
}

func TestPromotedKey(t *testing.T) {
	b := bins()
	b.title(0, 5)
	b.Host.Header = []views.HostItem{{Function: "S01LB", Row: 2}, {Function: "S01VL", Row: 2, Order: 1}, {Function: "S01TT", Row: 2, Order: 2, Justify: value.Right}}
	golden.Check(t, "promoted.txt", b.both(t, "E|A01|7|East", "W|B07|3|West"))
}

func TestKeysAsData(t *testing.T) {
	b := newView(views.Detail, views.HostReport)
	b.key("Zone", text(4), views.HostKey{AsData: true, Subtotal: true})
	b.key("Bin", text(3), views.HostKey{AsData: true, Subtotal: true})
	b.data("Item", text(4))
	b.number("Qty", masked(6, "LN10N"), views.HostSum)
	golden.Check(t, "as-data.txt", b.both(t, "E|A01|nut|7", "E|A01|bolt|5", "E|A02|pin|5", "W|B07|cog|3"))
}

func TestSubtotalTypes(t *testing.T) {
	for name, shape := range map[string]builder{
		"summary-file": newView(views.Summary, views.HostFile), "summary-report": newView(views.Summary, views.HostReport),
		"detail-report": newView(views.Detail, views.HostReport),
	} {
		b := shape
		b.Host.LineSize = 100
		b.key("", text(1), views.HostKey{Label: "Zone", Subtotal: true})
		b.key("Bin", text(3), views.HostKey{AsData: true, Subtotal: true})
		types := []views.HostSubtotal{"", "SUM", "MAX", "MIN", "FIRST", "LAST", "DMAX", "DMIN", "DFRST", "DLAST", "DCALC", "BCALC", "RCALC"}
		for _, subtotal := range types {
			if c := b.number(string(subtotal), masked(5, "LN10N"), subtotal); strings.HasSuffix(string(subtotal), "CALC") {
				c.Calculate = apply(col(4), views.OpMultiply, col(4))
			}
		}
		var rows []string
		for _, row := range [][2]string{{"E|A01", "2"}, {"E|A01", "9"}, {"E|A01", "4"}, {"E|A02", "10"}, {"W|B07", "-3"}, {"W|B07", "-1"}} {
			rows = append(rows, row[0]+strings.Repeat("|"+row[1], len(types)))
		}
		golden.Check(t, name+"-types.txt", b.both(t, rows...))
	}
}

func TestReportLimitCountsEveryLine(t *testing.T) {
	b := bins()
	b.Host.Limit = 7
	golden.Check(t, "limit.txt", b.both(t, binRows...))
}

func TestFixedReportIsPaddedWithBlanks(t *testing.T) {
	b := bins()
	b.Outputs[0].Framing, b.Outputs[0].Charset = records.Fixed, value.CP1047
	got := formattest.Run(t, b.input(false, binRows...))
	text := string(value.CP1047.AppendUTF8(nil, got.Files["OUT"]))
	if len(text) != 16*61 || text[0] != '1' || text[15*61:] != fmt.Sprintf("%-61s", " GRAND TOTALS          20") || got.Counts[0].RowsWritten != 3 {
		t.Errorf("got %+v and %q", got.Counts, text)
	}
}

func TestRefusals(t *testing.T) {
	for want, spoil := range map[string]func(builder){
		"the headings and footer alone take 7": func(b builder) { b.Host.PageSize = 6 },
		"needs a page size and a line size":    func(b builder) { b.Host.LineSize = 0 },
		"312 characters wide":                  func(b builder) { b.data("", text(300)) },
		"which comes after it":                 func(b builder) { b.Host.Columns[2].Calculate = col(4) },
		"not in the calculated area":           func(b builder) { b.data("", text(1)).Subtotal = views.HostSum },
		"S03VL names a sort key":               func(b builder) { b.Host.Header = []views.HostItem{{Function: "S03VL", Row: 1}} },
		`"NOPE" is not`:                        func(b builder) { b.Host.Footer = []views.HostItem{{Function: "NOPE", Row: 1}} },
		"the view needs 60":                    func(b builder) { b.Outputs[0].Framing, b.Outputs[0].RecordLength = records.Fixed, 59 },
	} {
		b := bins()
		spoil(b)
		if err := host.Check(b.View); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDifferences(t *testing.T) {
	b := bins()
	if got := host.Differences(b.View); got != nil {
		t.Errorf("got %q", got)
	}
	b.Host.Columns[2].Subtotal = views.HostMax
	if got := host.Differences(b.View); len(got) != 1 || !strings.Contains(got[0], "MAX") || host.Differences(b.input(true).View) != nil {
		t.Errorf("got %q", got)
	}
}
