package records

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// ledger frames a CSV whose second column, memo, is not declared.
func ledger() Framing {
	return Framing{Kind: CSV, Fields: []Field{
		{Header: "name"}, {Header: "units", Format: value.Format{Usage: value.Numeral}}, {Header: "net", Format: money}, {Header: "tax", Format: money},
	}}
}

const (
	ledgerHeader = "name,memo,units,net,tax\n"
	// ledgerRows come to 7, 30.75 and 3.10.
	ledgerRows = "A,x,2,10.25,1.00\nB,y,5,20.50,2.10\n"
)

var advisedPattern = regexp.MustCompile("`skip: \\['(.+?)'\\]`")

func TestTotalsStopTheScanUntilTheAdviceIsTaken(t *testing.T) {
	const more = "C,z,9,1.11,0.10\n"
	for _, c := range []struct{ total, after, sign string }{
		{"Total,,1,1.00,1.00", more, "leave column 2 blank"},
		{`"** Grand total: ", ,1,1.00,1.00`, more, "label"},
		{"East Total,,1,1.00,1.00", more + "West Total,,9,1.11,0.10\n", "label"},
		{"Total for East,x,1,1.00,", more, "leave column 5 blank"},
		{"Total,x,7,1.00,1.00", more, "its units is the sum"},
		{"East,Subtotal,1,30.75,1.00", more, "its net is the sum"},
		{"Total East,x,1,30.75,1.00", more, "its net is the sum"},
		{"Σύνολο,,1,30.75,1.00", more, "its net is the sum"},
		{"Σύνολο,y,,30.75,1.00", more, "its net is the sum"},
		{"Alle,Alle,,30.75,1.00", more, "its net is the sum"},
		{"Σύνολο,**,,30.75,1.00", more, "its net is the sum"},
		{"Σύνολο,z,,30.75,1.00", "", "its net is the sum"},
		{",,,30.75,", "", "its net is the sum"},
		{"All,x,1,30.75,3.10", "", "its tax is the sum"},
		{"Total (2 rows),x,7,1.00,1.00", "", "its units is the sum"},
		{"Total,30.75", more, "label"},
		{"Total,x,1,30.76,1.00", "", "its net is the sum of those above, but for rounding"},
		{"Grand Total,x,1,1.00,1.00", "", "it is the last row"},
		{"TRAILER,2,30.75", "", "a trailer"},
		{"TRAILER", "", "a trailer"},
		{"TRAILER  count 2  sum(net) 30.75,,,,", "", "a trailer"},
		{"合計,x,7,1.00,1.00", "", "its units is the sum"},
		{",,1,30.76,1.00", "", "its net is the sum"},
		{",,7,1.00,1.00", "", "its units is the sum"},
	} {
		content := ledgerHeader + ledgerRows + c.total + "\n" + c.after
		o := scanEveryWay(t, content, ledger())
		if wantError(t, o.err, c.sign); o.err == nil {
			continue
		}
		wantError(t, o.err, "record 3: ")
		f := ledger()
		f.Skip = skipOf(advisedPattern.FindStringSubmatch(o.err.Error())[1])
		want := []string{"A|2|10.25|1.00", "B|5|20.50|2.10", "C|9|1.11|0.10"}[:2+min(len(c.after), 1)]
		if skipped := scanEveryWay(t, content, f); skipped.err != nil || !slices.Equal(skipped.rows(), want) {
			t.Errorf("after %v\ngot %q, %v", o.err, skipped.rows(), skipped.err)
		}
		f.Skip = skipOf()
		if o := scanOne("f", content, f, Options{}); o.err != nil || o.records[2].raw != c.total {
			t.Errorf("%q without totals: got %q, %v", c.total, o.raws(), o.err)
		}
	}
}

func TestRowsWithOneSignOfATotalAreRecords(t *testing.T) {
	for _, rows := range []string{
		ledgerRows + "Total,x,1,1.00,1.00\n",
		ledgerRows + "Total,x,1,30.77,1.00\n",
		ledgerRows + "C,x,1,30.76,3.11\n",
		ledgerRows + "C,Subtotal,1,1.00,1.00\n",
		ledgerRows + "C,,1,1.00,\n",
		ledgerRows + "C,x,1,30.75,1.00\n",
		ledgerRows + "C,,7,1.00,1.00\n",
		ledgerRows + "C,x,1,30.75,3.10\nD,x,1,1.00,1.00\n",
		ledgerRows + "Total Energies,,1,1.00,1.00\n",
		ledgerRows + "Total Energies,x,7,1.00,1.00\nD,x,1,1.00,1.00\n",
		ledgerRows + "C,Invoice total,1,1.00,\n",
		ledgerRows + "TRAILER HITCH,x,1,1.00,1.00\n",
		ledgerRows + "TRAILER,x,1,1.00,1.00\nD,x,1,1.00,1.00\n",
		"Z,,1,1.00,1.00\n" + ledgerRows + "Total,,1,1.00,1.00\n",
		"Z,\"\",1,1.00,1.00\n" + ledgerRows + "Total,,1,1.00,1.00\n",
		"Z,  ,1,1.00,1.00\n" + ledgerRows + "Total,,1,1.00,1.00\n",
		ledgerRows + "C,2026-01-31,,30.75,1.00\nD,x,1,1.00,1.00\n",
		"A,x,2,10.25,1.00\nB,,2,10.25,1.00\n",
		"A,x,1,5.00,0\nB,x,3,-5.00,0\nTotal,x,1,0.00,0\n",
	} {
		o := scanEveryWay(t, ledgerHeader+rows, ledger())
		if o.err != nil || len(o.records) != strings.Count(rows, "\n") || slices.ContainsFunc(o.records, func(r seen) bool { return r.reason != "" }) {
			t.Errorf("%q: got %q, %v", rows, o.rows(), o.err)
		}
	}
}

func TestNoSubtotalIsSummedOnceTheFirstIsSkipped(t *testing.T) {
	for _, label := range []string{"%s Total", "Total for %s", "Total %s", "Subtotal%.0s", "%s,Subtotal", "%s,Total", "%s,Subtotal 2"} {
		rows := "name,memo,units,net,tax\nZ,,0,0,0\n"
		for _, group := range []string{"East", "North West", "South"} {
			rows += ledgerRows + fmt.Sprintf(label, group) + strings.Repeat(",", 2-strings.Count(label, ",")) + "7,30.75,3.10\n"
		}
		f, patterns := ledger(), []string(nil)
		o := scanEveryWay(t, rows+"Total,,21,92.25,9.30\n", f)
		for ; o.err != nil && len(patterns) < 4; o = scanEveryWay(t, rows+"Total,,21,92.25,9.30\n", f) {
			patterns = append(patterns, advisedPattern.FindStringSubmatch(o.err.Error())[1])
			f.Skip = skipOf(patterns...)
		}
		if o.err != nil || len(o.records) != 7 {
			t.Errorf("%s, with %q: got %q, %v", label, patterns, o.rows(), o.err)
		}
	}
	f := ledger()
	f.Skip = skipOf(`^\w+ Total,`)
	if o := scanEveryWay(t, ledgerHeader+ledgerRows+"Total,x,1,1.00,1.00\nTotal Energies,Invoice Total,1,2.00,2.00\n", f); o.err != nil || len(o.records) != 4 {
		t.Errorf("customers called Total: got %q, %v", o.rows(), o.err)
	}
}

func TestAnEmptyLineStartsAGroupWhateverTheLineEnds(t *testing.T) {
	f := ledger()
	f.Skip = skipOf("^East Total,")
	for _, end := range []string{"\n", "\r\n", "\r"} {
		scan := func(rows string) error {
			return scanEveryWay(t, strings.ReplaceAll(ledgerHeader+"Z,x,9,9.00,9.00\n"+rows+"West Total,x,1,30.75,1.00\nC,x,1,1.00,1.00\n", "\n", end), f).err
		}
		wantError(t, scan("\n"+ledgerRows), "the sum of its group")
		if err := scan(ledgerRows); err != nil {
			t.Errorf("%q: %v", end, err)
		}
	}
	if o := scanEveryWay(t, ledgerHeader+ledgerRows+"East Total,x,7,30.75,3.10\nC,x,1,5.00,1.10\nTotal Energies,x,1,6.00,1.20\n", f); o.err != nil {
		t.Errorf("a quantity that repeats: %v", o.err)
	}
}

func TestASumOfFloatsIsATotal(t *testing.T) {
	f := Framing{Kind: CSV, Fields: []Field{{Header: "usd", Format: value.Format{Usage: value.Numeral, Decimals: 13}}}}
	const rows = "name,usd\nA,92.3687367352588\nB,2307.14219802528\nC,34.6036726031189\nTotal USD,2434.11460736366\n"
	wantError(t, scanEveryWay(t, rows, f).err, "record 4: this row looks like a total")
}

func TestATotalAboveItsRowsStopsTheScan(t *testing.T) {
	wantError(t, scanEveryWay(t, ledgerHeader+"Total,x,1,30.75,1.00\n"+ledgerRows, ledger()).err, "record 1: this row looks like a total")
	if o := scanEveryWay(t, ledgerHeader+"Total,x,1,30.74,1.00\n"+ledgerRows, ledger()); o.err != nil {
		t.Error(o.err)
	}
}

func TestStrayQuotesSwallowNoRowsUnseen(t *testing.T) {
	for content, swallows := range map[string]bool{
		"account\tmemo\tamount\nA\t\"\t6.00\nB\t\"\t7.00\n":                          true,
		"account,memo,amount\r\nA,\"A frame,5.00\r\nB,x,6.00\r\nC,disk 5\",7.00\r\n": true,
		"account,memo,amount\nA,\"Flat 1, High St\nLeeds, UK\",5.00\n":               false,
		"account,amount,memo\nA,5.00,\"Paid in two parts\nInvoices 1, two, 3\"\n":    false,
		"account\tmemo\tamount\nA\t\"two\nlines\"\t5.00\n":                           false,
	} {
		o := scanEveryWay(t, content, Framing{Kind: CSV, Fields: []Field{{Header: "account"}, {Header: "amount", Format: money}}})
		if o.err != nil || len(o.records) != 1 || strings.Contains(o.records[0].reason, "quotes join several lines") != swallows {
			t.Errorf("%q: got %q, %v", content, o.rows(), o.err)
		}
	}
}

func TestPatternsCanBeSaidToMatchAllTotals(t *testing.T) {
	content, f := ledgerHeader+ledgerRows+"C,,1,30.75,1.00\nTotal,,8,61.50,4.10\n", ledger()
	f.Skip = skipOf("^Total,")
	wantError(t, scanEveryWay(t, content, f).err, "`other_totals: false`")
	f.Skip.Complete = true
	if o := scanEveryWay(t, content, f); o.err != nil || len(o.records) != 3 {
		t.Errorf("got %q, %v", o.rows(), o.err)
	}
}

func TestOnlyFieldsThatAreReadAreSummed(t *testing.T) {
	content := ledgerHeader + ledgerRows + "C,,1,30.75,1.00\n"
	if o := scanOne("f", content, ledger(), Options{Needed: []bool{false, true, true, false, true}}); o.err != nil {
		t.Error(o.err)
	}
}

func TestATotalIsFoundBelowManyBatches(t *testing.T) {
	var rows strings.Builder
	count, net := 70*vector.Size+5, 0
	for i := range count {
		fmt.Fprintf(&rows, "A,x,,%d,1\n", i%7-2)
		net += i%7 - 2
	}
	content := fmt.Sprintf("%s%sΣύνολο,,,%d,1\nB,x,,1,1\n", ledgerHeader, &rows, net)
	for _, options := range []Options{{BlockSize: len(content)}, {Threads: 3, BlockSize: 50_000}, {Part: 9, Parts: 9}} {
		scan, err := NewScan(t.Context(), storetest.OneFile("f", []byte(content)), []Partition{{Path: "f", Framing: ledger()}}, options)
		if err != nil {
			t.Fatal(err)
		}
		wantError(t, vector.Copy(t.Context(), discard{}, scan, max(options.Threads, 1)), fmt.Sprintf("record %d: this row looks like a total", count+1))
		scan.Close()
	}
}

type discard struct{}

func (discard) Writer() vector.Writer     { return discard{} }
func (discard) Begin(vector.Unit) error   { return nil }
func (discard) Write(*vector.Batch) error { return nil }
func (discard) End() error                { return nil }

func TestClosingNotesAreBadRecords(t *testing.T) {
	const data, note = "A,2026-01-02,1.50\nB,,2.50\n", "a note under the data"
	// A want is part of a row's cells or of its reason.
	for rows, want := range map[string][]string{
		data + "\n,,\nSource: ledger,,\nEnd":        {"A", "B", note, "has 1 cell"},
		data + "All amounts are in dollars,,\n\x1A": {"A", "B", note},
		data + "Mary Ann Smith,,\n":                 {"A", "B", "Mary Ann Smith|"},
		"Source: ledger,,\n" + data:                 {"Source: ledger|", "A", "B"},
		data + strings.Repeat("Re: rent,,\n", 20):   append([]string{"A", "B"}, slices.Repeat([]string{"Re: rent|"}, 20)...),
	} {
		o := scanEveryWay(t, "account,posted,amount\n"+rows, csvOf("account", "amount"))
		if o.err != nil || !slices.EqualFunc(o.rows(), want, strings.Contains) {
			t.Errorf("%q: got %q, %v", rows, o.rows(), o.err)
		}
	}
	wantError(t, scanEveryWay(t, ledgerHeader+ledgerRows+"All,x,1,30.75,3.10\nSource: ledger,,,,\n", ledger()).err, "record 3: this row looks like a total")
}
