package csv

import (
	"bytes"
	stdcsv "encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/tests/outputtest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

const empty = outputtest.Empty

func check(t *testing.T, table *outputtest.Table, want string) {
	t.Helper()
	if got := string(table.Bytes(t, Open)); got != want {
		t.Errorf("got\n%q, want\n%q", got, want)
	}
}

func TestStandardReaderFindsTheValues(t *testing.T) {
	for seed, delimiter := range []rune{',', ';', '\t', ' ', '¬', '.', '-'} {
		table := outputtest.Random("a.csv", uint64(seed), 2500)
		table.Delimiter = delimiter
		reader := stdcsv.NewReader(bytes.NewReader(table.Bytes(t, Open)))
		reader.Comma = delimiter
		records, err := reader.ReadAll()
		if err != nil || len(records) != 1+len(table.Lines) {
			t.Fatalf("delimiter %q: %d records, %v", delimiter, len(records), err)
		}
		for i, line := range table.Lines {
			if !slices.EqualFunc(records[i+1], line, func(got, want string) bool { return got == strings.TrimPrefix(want, empty) }) {
				t.Fatalf("delimiter %q, row %d: got %q, want %q", delimiter, i, records[i+1], line)
			}
		}
	}
}

func TestDuckDBFindsTheValues(t *testing.T) {
	table := outputtest.Random("a.csv", 1, 1500)
	table.CheckWithDuckDB(t, table.Bytes(t, Open), "read_csv('a.csv', all_varchar = true)", nil)
}

func TestLooksAndTrailer(t *testing.T) {
	columns := []output.Column{
		outputtest.Text("name", value.CP037), outputtest.Number("amount", 9, 2), outputtest.Number("masked", 9, 2),
		outputtest.Date("stored", value.Day), outputtest.Date("spelled", value.Day), outputtest.Date("month", value.Month), outputtest.Number("secret", 3, 0),
	}
	columns[0].Heading, columns[2].Format.Mask, columns[6].Hidden = "Name, in full", "LY12Y", true
	columns[3].Format.Date, columns[4].DateLook = "CCYYMMDD", "DD/MM/CCYY"
	table := outputtest.New("a.csv", columns,
		[]string{" say \"hi\"", "-0.50", "1234.50", "0001-01-31", "2026-01-31", "2026-01", "7"},
		[]string{"a\rb", empty, empty, empty, empty, empty, "8"},
	)
	table.Trailer = []views.TrailerItem{{Aggregate: views.Count}, {Aggregate: views.Sum, Column: 1}, {Aggregate: views.Sum, Column: 6}}
	check(t, table, "\"Name, in full\",amount,masked,stored,spelled,month\n"+
		"\" say \"\"hi\"\"\",-0.50,\"1,234.50\",0001-01-31,31/01/2026,2026-01\n\"a\rb\",,,,,\nTRAILER,2,-0.50,15\n")
}

func TestLoneEmptyCellKeepsItsRow(t *testing.T) {
	check(t, outputtest.New("a.csv", []output.Column{outputtest.Text("a", value.UTF8)}, []string{""}, []string{"x"}, []string{empty}), "a\n\"\"\nx\n\"\"\n")
	check(t, outputtest.New("a.csv", []output.Column{outputtest.Number("a", 3, 0)}, []string{empty}, []string{"0"}), "a\n\"\"\n0\n")
}

func TestFormulas(t *testing.T) {
	guarded := []string{"=1+1", "=", "@SUM(A1)", "+HYPERLINK(B1)", "-2+3+cmd|' /C calc'!A0", "+Sheet2!A1", "-http://example.com", "+LOG10(5)"}
	kept := []string{"-12 units", "+44 (0)20 7946 0000", "+1(555)0100", "@home", "-", "- refund (part)", "-sold out!", "a=b", "x(y)"}
	for _, charset := range []value.Charset{value.UTF8, value.CP037} {
		table := outputtest.New("a.csv", []output.Column{outputtest.Text("=head", charset)})
		want, plain := "'=head\n", "=head\n"
		// Enough rows for a dictionary to be printed ahead.
		const repeats = 40
		for range repeats {
			for i, text := range slices.Concat(guarded, kept) {
				table.Lines = append(table.Lines, []string{text})
				if i < len(guarded) {
					want += "'"
				}
				want, plain = want+text+"\n", plain+text+"\n"
			}
		}
		check(t, table, want)
		for _, feed := range outputtest.Feeds {
			_, result, err := table.Send(t, Open, feed)
			if err != nil || len(result.Events) != 1 || result.Events[0].Count != int64(repeats*len(guarded)+1) {
				t.Errorf("%+v: events %+v, %v", feed, result.Events, err)
			}
		}
		table.KeepFormulas = true
		check(t, table, plain)
	}
}

func TestEncoding(t *testing.T) {
	table := outputtest.New("a.csv", []output.Column{outputtest.Text("a", value.UTF8), outputtest.Number("b", 1, 0)}, []string{"é", "1"})
	table.Charset = value.Latin1
	check(t, table, "a,b\n\xe9,1\n")
	table.Charset = value.CP037
	check(t, table, "\x81\x6b\x82\x25\x51\x6b\xf1\x25")
	table.Lines[0][0] = "5 €"
	table.Fails(t, Open, "has no character '€'")
	table.Charset = value.ASCII
	table.Fails(t, Open, "ascii has no character '€'")
	table.Lines[0][0] = "5 $"
	check(t, table, "a,b\n5 $,1\n")
}
