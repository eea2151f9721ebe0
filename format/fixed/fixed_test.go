package fixed

import (
	"strings"
	"testing"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/tests/outputtest"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

func oneCell(c output.Column, format value.Format, charset value.Charset, text string) *outputtest.Table {
	c.Format = format
	table := outputtest.New("a.dat", []output.Column{c}, []string{text})
	table.Charset = charset
	return table
}

var (
	amount = outputtest.Number("amount", 5, 2)
	name   = outputtest.Text("name", value.CP037)
	day    = outputtest.Date("day", value.Day)
	float  = output.Column{Type: value.Type{Kind: value.KindReal}}
)

func TestCells(t *testing.T) {
	for _, test := range []struct {
		column     output.Column
		format     value.Format
		charset    value.Charset
		text, want string
	}{
		{amount, value.Format{Usage: value.Packed, Length: 4, Decimals: 2, Signed: true}, value.CP037, "-123.45", "\x00\x12\x34\x5d"},
		{amount, value.Format{Usage: value.Packed}, value.CP037, "123.45", "\x12\x34\x5c"},
		{amount, value.Format{Usage: value.Zoned}, value.CP037, "-1.05", "\xf0\xf0\xf1\xf0\xd5"},
		{amount, value.Format{Usage: value.Binary}, value.UTF8, "-0.01", "\xff\xff\xff\xff"},
		{amount, value.Format{}, value.UTF8, "-1.50", "  -1.50"},
		{amount, value.Format{Length: 5}, value.UTF8, "1.50", " 1.50"},
		{amount, value.Format{Usage: value.Numeral, Decimals: 2, Point: ','}, value.UTF8, "-999.99", "-999.99"},
		{amount, value.Format{Usage: value.Packed}, value.CP037, outputtest.Empty, "\x40\x40\x40"},
		{outputtest.Number("sum", 38, 0), value.Format{Usage: value.Packed}, value.UTF8, "1", strings.Repeat("\x00", 15) + "\x1c"},
		{name, value.Format{Length: 3}, value.CP037, "Aé", "\xc1\x51\x40"},
		{name, value.Format{Length: 4, Justify: value.Right}, value.UTF8, "Aé", " Aé"},
		{name, value.Format{}, value.Latin1, "é", "\xe9" + strings.Repeat(" ", 255)},
		{name, value.Format{Usage: value.National, Length: 4}, value.CP037, "é", "\x00\xe9\x00 "},
		{day, value.Format{}, value.UTF8, "2026-01-31", "2026-01-31"},
		{day, value.Format{Usage: value.Packed, Date: "CCYYDDD"}, value.UTF8, "2026-02-01", "\x20\x26\x03\x2f"},
		{day, value.Format{Usage: value.Calendar, Date: "DD/MM/CCYY"}, value.UTF8, "2026-01-31", "2026-01-31"},
		{float, value.Format{Usage: value.IEEEFloat, Length: 4}, value.UTF8, "0.1", "\x3d\xcc\xcc\xcd"},
		{float, value.Format{Usage: value.HexFloat, Length: 4}, value.UTF8, "-118.625", "\xc2\x76\xa0\x00"},
		{float, value.Format{Usage: value.HexFloat, Length: 8}, value.UTF8, "0.1", "\x40\x19\x99\x99\x99\x99\x99\x9a"},
		{float, value.Format{Usage: value.HexFloat, Length: 4}, value.UTF8, "0.99999999", "\x41\x10\x00\x00"},
	} {
		if got := string(oneCell(test.column, test.format, test.charset, test.text).Bytes(t, Open)); got != test.want {
			t.Errorf("%q as %+v: got %q, want %q", test.text, test.format, got, test.want)
		}
	}
}

func TestWhatDoesNotFit(t *testing.T) {
	oneCell(amount, value.Format{Usage: value.Packed, Length: 2, Decimals: 2}, value.UTF8, "10.00").Fails(t, Open, "column amount: 10.00 does not fit")
	oneCell(amount, value.Format{Usage: value.Zoned, Length: 5, Decimals: 2}, value.UTF8, "-1.00").Fails(t, Open, "no sign")
	oneCell(name, value.Format{Length: 2}, value.UTF8, "Aé").Fails(t, Open, "takes 3 bytes")
	oneCell(outputtest.Text("name", value.UTF8), value.Format{Length: 9}, value.CP037, "日").Fails(t, Open, "has no character")
	for _, from := range []value.Charset{value.UTF8, value.Latin1, value.CP037} {
		oneCell(outputtest.Text("name", from), value.Format{Length: 9}, value.ASCII, "Aé").Fails(t, Open, "ascii has no character 'é'")
	}
}

func TestRecordsAndTrailer(t *testing.T) {
	table := outputtest.New("a.dat", []output.Column{day, amount, name}, []string{"2026-01-31", "1.25", "ab"}, []string{"2026-02-01", "-3.00", "c"})
	table.Columns[2].Width = 2
	table.Trailer = []views.TrailerItem{{Aggregate: views.Count}, {Aggregate: views.Sum, Column: 1}}
	const want = "2026-01-31   1.25ab" + "2026-02-01  -3.00c " + "TRAILER     2 -1.75"
	if got := string(table.Bytes(t, Open)); got != want {
		t.Errorf("got %q", got)
	}
	table.Lines[1][1] = "-30.00"
	if got := string(table.Bytes(t, Open)); !strings.HasSuffix(got, "c TRAILER 2 -28.75   ") {
		t.Errorf("with a total that is wider than its share, got %q", got)
	}
	table.Framing = records.Variable
	const rdw = "\x00\x17\x00\x00"
	if got := string(table.Bytes(t, Open)); got != rdw+"2026-01-31   1.25ab"+rdw+"2026-02-01 -30.00c "+rdw+"TRAILER 2 -28.75   " {
		t.Errorf("with RDWs, got %q", got)
	}
	table.Trailer = append(table.Trailer, table.Trailer[1])
	table.Fails(t, Open, `the trailer "TRAILER 2 -28.75 -28.75" does not fit 19 bytes`)
	table.Columns[0].Hidden = true
	table.Fails(t, Open, "no room for the trailer")
}
